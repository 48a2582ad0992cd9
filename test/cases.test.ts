// Each folder in cases/ is a small project whose answers were computed in exact fractions by a separate evaluator.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { copyOf, cubeFile, duckdb, graphqlClient, isClose, ROOT } from './support/projects.js';

const QUERY = `query($metrics: [String!]!, $grain: Grain!, $by: [String!], $where: [Filter!], $from: Date, $to: Date) {
  timeSeries(metrics: $metrics, grain: $grain, by: $by, where: $where, from: $from, to: $to) { dates partial series { metric slice values } } }`;
const CASES = join(ROOT, 'test/cases');
const keyOf = (metric, slice) => JSON.stringify([metric, Object.entries(slice).sort()]);

test.each(readdirSync(CASES))('%s', async (name) => {
  const expected = JSON.parse(readFileSync(join(CASES, name, 'expected.json'), 'utf8'));
  const project = copyOf(join(CASES, name));
  if (expected.buildErrorNames) {
    for (const word of expected.buildErrorNames) await expect(project.build()).rejects.toThrow(word);
    return;
  }
  await project.build();
  const ask = await graphqlClient(project);
  const rows = await duckdb('from metrics_cube', cubeFile(project));
  const cube = new Map(
    rows.map((row) => [
      keyOf(row.metric_model, JSON.parse(row.slice_object)) + row.date_grain + row.anchor_date,
      row.metric_value,
    ]),
  );
  expect(cube.size).toBe(rows.length);

  for (const query of expected.queries) {
    const { data, errors } = await ask(QUERY, query.args);
    if (query.errorNames) {
      for (const word of query.errorNames) expect(errors[0].message).toContain(word);
      continue;
    }
    expect(data.timeSeries).toMatchObject({ dates: query.dates, partial: query.partial });
    expect(data.timeSeries.series).toHaveLength(query.series.length);
    const answered = new Map(data.timeSeries.series.map((it) => [keyOf(it.metric, it.slice), it.values]));
    for (const { metric, slice, values } of query.series) {
      const key = keyOf(metric, slice);
      const whenLeftOut = (value) => (value === 0 && query.zeroWithNoRows.includes(metric) ? 0 : null);
      values.forEach((value, at) => {
        const stored = cube.get(key + query.args.grain.toLowerCase() + query.dates[at]) ?? whenLeftOut(value);
        expect(
          [answered.get(key)[at], ...(query.stored ? [stored] : [])],
          `${key} on ${query.dates[at]} is ${value}`,
        ).toSatisfy((found) => found.every((it) => isClose(it, value)));
      });
    }
  }
});
