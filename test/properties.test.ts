import fc from 'fast-check';
import { expect, test } from 'vitest';
import { isoDay } from './support/naive-evaluator.js';
import { built, cubeFile, duckdb, isClose } from './support/projects.js';
import { anyDay, anyProject, GRAINS, SLICINGS } from './support/random-projects.js';

// For a longer search: SEED=7 RUNS=500 npx vitest run properties
const settings = { seed: Number(process.env.SEED ?? 1), numRuns: Number(process.env.RUNS ?? 20), endOnFailure: true };

const anyQuestion = fc.record({
  picks: fc.array(fc.nat(), { minLength: 1, maxLength: 6 }),
  grain: fc.constantFrom(...GRAINS),
  by: fc.constantFrom(...SLICINGS),
  range: fc.option(fc.tuple(anyDay, anyDay), { freq: 2 }),
});

const keyOf = ({ metric, slice }) => metric + JSON.stringify(slice);

/** A difference of quotients is floating point, so it need only be near 0. The tests of money check exact zeros. */
const agrees = (got, wanted) => isClose(got, wanted) || (wanted === 0 && got !== null && Math.abs(got) < 1e-9);

function expectSame(got, wanted, question) {
  expect([got.dates, got.partial], JSON.stringify(question)).toEqual([wanted.dates, wanted.partial]);
  expect(got.series.map(keyOf).sort()).toEqual(wanted.series.map(keyOf).sort());
  for (const series of wanted.series) {
    const { values } = got.series.find((it) => keyOf(it) === keyOf(series));
    const wrong = series.values.findIndex((value, at) => !agrees(values[at], value));
    const detail = `${keyOf(series)} on ${wanted.dates[wrong]} is ${values[wrong]}, not ${series.values[wrong]}`;
    expect(wrong, `${detail}, asked ${JSON.stringify(question)}`).toBe(-1);
  }
}

test('random projects and questions agree with a row-by-row evaluator', {
  timeout: settings.numRuns * 10_000,
}, async () => {
  const questions = fc.array(anyQuestion, { minLength: 10, maxLength: 10 });
  const property = fc.asyncProperty(anyProject, questions, async ({ files, naive, names }, asked) => {
    const project = await built(files);
    for (const { picks, grain, by, range } of asked) {
      const metrics = [...new Set(picks.map((pick) => names[pick % names.length]))];
      const [from, to] = range?.toSorted((a, b) => a - b).map(isoDay) ?? [];
      const question = { metrics, grain, by, from, to };
      if (metrics.every((name) => naive.hasGrain(name, grain)))
        expectSame(await project.query(question), naive.answer(question), question);
      else await expect(project.query(question)).rejects.toMatchObject({ code: 'INVALID_GRAIN' });
    }

    // The published table has every cell but those it may leave out, and paging gives the same rows.
    const [{ by }] = asked;
    for (const { name, builtGrains } of await project.metrics()) {
      const grain = builtGrains.at(-2);
      if (!grain) continue;
      const { dates, series } = naive.answer({ metrics: [name], grain, by });
      const rows = (await project.cube({ metrics: [name], grain, by, first: 100_000 })).edges.map(({ node }) => node);
      const cells = new Map(rows.map((row) => [JSON.stringify(row.slice_object) + row.anchor_date, row.metric_value]));
      for (const { slice, values } of series) {
        for (const [at, value] of values.entries()) {
          const key = JSON.stringify(slice) + dates[at];
          expect(cells.has(key) ? agrees(cells.get(key), value) : !value, `${name} ${key} is ${value}`).toBe(true);
          cells.delete(key);
        }
      }
      expect([...cells.keys()]).toEqual([]);
      if (name !== names.at(-1)) continue;
      const where = `metric_model = '${name}' and date_grain = '${grain}' and slice_dimension = '${by.join(' x ') || 'total'}'`;
      const table = await duckdb(`from metrics_cube where ${where}`, cubeFile(project));
      expect(table.map((row) => ({ ...row, slice_object: JSON.parse(row.slice_object) }))).toEqual(
        expect.arrayContaining(rows),
      );
      expect(table).toHaveLength(rows.length);
    }
    await project.close();
  });
  await fc.assert(property, settings);
});
