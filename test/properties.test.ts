import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { dayOf, isoDay } from './support/naive-calendar.js';
import { built, cubeFile, duckdb, graphqlClient, isClose, sales } from './support/projects.js';
import { anyProject, anyQuestion, GRAINS, questionFor } from './support/random-projects.js';

// For a longer search: SEED=7 RUNS=200 npx vitest run properties
const [SEED, RUNS] = [Number(process.env.SEED ?? 1), Number(process.env.RUNS ?? 6)];
let seeds = 0;

/** Builds random projects, and gives `check` each with some random questions. Each property has projects of its own. */
function property(title, questionCount, check) {
  const seed = SEED * 100 + seeds++;
  test(title, { timeout: RUNS * 30_000 }, async () => {
    const questions = fc.array(anyQuestion, { minLength: questionCount, maxLength: questionCount });
    const holds = fc.asyncProperty(anyProject, questions, async (drawn, asked) => {
      const project = await built(drawn.files);
      await check(
        project,
        drawn,
        asked.map((it) => questionFor(drawn, it)),
      );
      await project.close();
    });
    await fc.assert(holds, { seed, numRuns: RUNS, endOnFailure: true, unbiased: true });
  });
}

const keyOf = ({ metric, slice }) => metric + JSON.stringify(slice);

/** A difference of quotients is floating point, so it need only be near 0. The tests of money check exact zeros. */
const agrees = (got, wanted) =>
  isClose(got, wanted) || (wanted !== null && got !== null && Math.abs(got - wanted) < 1e-9);

function expectValues(got, wanted, about) {
  const wrong = wanted.findIndex((value, at) => !agrees(got[at], value));
  expect([got.length, wrong], `${got[wrong]} is not ${wanted[wrong]}: ${JSON.stringify(about)}`).toEqual([
    wanted.length,
    -1,
  ]);
}

function expectSame(got, wanted, question) {
  expect([got.dates, got.partial], JSON.stringify(question)).toEqual([wanted.dates, wanted.partial]);
  expect(got.series.map(keyOf).sort(), JSON.stringify(question)).toEqual(wanted.series.map(keyOf).sort());
  expectWithin(wanted, got, question);
}

/** Every cell of `part` has the same value in `whole`. */
function expectWithin(part, whole, question) {
  const start = Math.max(0, whole.dates.indexOf(part.dates[0]));
  for (const series of part.series) {
    const { values } = whole.series.find((it) => keyOf(it) === keyOf(series));
    expectValues(values.slice(start, start + part.dates.length), series.values, [keyOf(series), question]);
  }
}

property('answers agree with a row-by-row evaluator', 12, async (project, { naive, names }, questions) => {
  for (const question of questions) expectSame(await project.query(question), naive.answer(question), question);
  for (const grain of GRAINS) {
    const misfit = names.find((name) => !naive.hasGrain(name, grain));
    if (misfit)
      await expect(project.query({ metrics: [misfit], grain })).rejects.toMatchObject({ code: 'INVALID_GRAIN' });
  }
});

property(
  'the published table and its pages have every cell but those they may leave out',
  1,
  async (project, { naive, slices }) => {
    const [by] = slices;
    const table = await duckdb(`from metrics_cube where slice_dimension = '${by.join(' x ')}'`, cubeFile(project));
    for (const [index, { name, builtGrains }] of (await project.metrics()).entries()) {
      const grain = builtGrains[index % builtGrains.length];
      if (!grain) continue;
      const { dates, series } = naive.answer({ metrics: [name], grain, by });
      const rows = (await project.cube({ metrics: [name], grain, by, first: 100_000 })).edges.map(({ node }) => node);
      const cells = new Map(rows.map((row) => [JSON.stringify(row.slice_object) + row.anchor_date, row.metric_value]));
      for (const { slice, values } of series) {
        for (const [at, value] of values.entries()) {
          const key = JSON.stringify(slice) + dates[at];
          if (cells.has(key) ? !agrees(cells.get(key), value) : !agrees(0, value ?? 0))
            expect.fail(`${name} ${grain} ${key} is ${value}, not ${cells.get(key)}`);
          cells.delete(key);
        }
      }
      expect([...cells.keys()]).toEqual([]);
      const published = table.filter((row) => row.metric_model === name && row.date_grain === grain);
      const lines = (list) => list.map((row) => `${row.slice_value} ${row.anchor_date} ${row.metric_value}`).sort();
      expect(lines(published)).toEqual(lines(rows));
    }
  },
);

property('the cube and the fact rows agree', 3, async (project, { unbuiltFiles, slices }, questions) => {
  const unbuilt = await built(unbuiltFiles);
  for (const drawn of questions) {
    const question = { ...drawn, by: slices[0], where: [] };
    const [fromCube, fromRows] = [await project.query(question), await unbuilt.query(question)];
    expect(fromRows.sources.map(({ source }) => source)).toEqual(question.metrics.map(() => 'fact_rows'));
    expectSame(fromRows, fromCube, question);
  }
  await unbuilt.close();
});

property('no range, neighbour or way of asking changes a value', 3, async (project, { textOf }, questions) => {
  const ask = await graphqlClient(project);
  for (const question of questions) {
    const together = await project.query(question);
    const [metric] = question.metrics;
    const alone = await project.query({ ...question, metrics: [metric] });
    // At the grain all, the one period is dated by the span of all that was asked.
    expectWithin(alone, question.grain === 'all' ? { ...together, dates: alone.dates } : together, question);
    if (question.grain !== 'all')
      expectWithin(together, await project.query({ ...question, from: null, to: null }), question);

    const adHoc = await project.query({
      ...question,
      metrics: [],
      formulas: [{ name: 'again', formula: textOf(metric) }],
    });
    expectSame({ ...adHoc, series: adHoc.series.map((it) => ({ ...it, metric })) }, alone, question);

    const { grain, ...rest } = question;
    const fields = '{ dates partial series { metric slice values } }';
    const literals = JSON.stringify(rest)
      .slice(1, -1)
      .replace(/"(\w+)":/g, '$1:');
    const byLiteral = await ask(`{ timeSeries(grain: ${grain.toUpperCase()}, ${literals}) ${fields} }`);
    const byVariable = await ask(
      `query($metrics: [String!]!, $grain: Grain!, $by: [String!], $where: [Filter!], $from: Date, $to: Date) {
        timeSeries(metrics: $metrics, grain: $grain, by: $by, where: $where, from: $from, to: $to) ${fields} }`,
      { ...rest, grain: grain.toUpperCase() },
    );
    expect(byVariable).toEqual(byLiteral);
    expectSame(byVariable.data.timeSeries, together, question);
  }
});

property(
  'the slices of a sum or count, null included, add up to its total',
  3,
  async (project, { naive, names }, questions) => {
    const isAdditive = ({ agg, retention }) => !retention && (agg === 'sum' || agg === 'count');
    for (const metric of names.filter((name) => isAdditive(naive.metrics[name]))) {
      for (const drawn of questions) {
        const question = { ...drawn, metrics: [metric], by: drawn.by.length > 0 ? drawn.by : ['region'] };
        const [sliced, total] = [await project.query(question), await project.query({ ...question, by: [] })];
        const sums = total.dates.map((_, at) => sliced.series.reduce((sum, { values }) => sum + values[at], 0));
        expectValues(
          sums,
          total.series[0].values.map((value) => value ?? 0),
          question,
        );
      }
    }
  },
);

property(
  'top slices, their "other" and comparisons agree with the evaluator',
  3,
  async (project, { naive }, questions) => {
    for (const drawn of questions) {
      const question = { ...drawn, by: drawn.by.length > 0 ? drawn.by : ['size'] };
      const [metric] = question.metrics;
      const { periods, series } = naive.answer(question);
      const got = await project.query({ ...question, top: 2, compare: 'previous_period' });
      const only = got.series.filter((it) => it.metric === metric && !it.isOther).map(({ slice }) => slice);
      const sliceCount = series.length / question.metrics.length;
      expect([only.length, got.series.some((it) => it.isOther)]).toEqual([Math.min(2, sliceCount), sliceCount > 2]);
      const chosen = sliceCount > 2 ? { ...question, only } : question;
      expectSame(got, naive.answer(chosen), question);
      const earlier = naive.answer({
        ...chosen,
        metrics: question.metrics.map((name) => ({ op: 'prior', operands: [{ op: 'metric', name }] })),
      });
      for (const [at, wanted] of naive.answer(chosen).series.entries()) {
        const { previous, change } = got.series.find((it) => keyOf(it) === keyOf(wanted));
        const before = earlier.series[at].values;
        expectValues(previous, before, question);
        expectValues(
          change,
          before.map((value, index) =>
            value === null || wanted.values[index] === null ? null : wanted.values[index] - value,
          ),
          question,
        );
      }

      if (periods.length === 0) continue;
      const shown = question.grain === 'all' ? {} : { from: isoDay(periods[0].first), to: isoDay(periods.at(-1).last) };
      const ranks = naive.answer({ ...question, ...shown, grain: 'all' }).series.filter((it) => it.metric === metric);
      const rankOf = (slice) => ranks.find((it) => keyOf(it) === keyOf({ metric, slice })).values[0];
      const best = ranks.map(({ values }) => values[0]).sort((a, b) => (b ?? -1e300) - (a ?? -1e300));
      expectValues(only.map(rankOf), best.slice(0, 2), question);
    }
  },
);

property(
  'cohort tables and drill-through agree with the evaluator',
  2,
  async (project, { naive, names }, questions) => {
    for (const metric of names.filter((name) => naive.metrics[name].op === 'base')) {
      const node = naive.metrics[metric];
      for (const drawn of questions) {
        const question = { ...drawn, metrics: [metric] };
        if (node.retention && question.grain !== 'all') {
          const cohorts = await project.cohorts({ ...question, metric, periods: 3 });
          const variant = (keys) =>
            naive.answer({ ...question, metrics: [{ ...node, retention: { ...node.retention, ...keys } }] });
          const [sizes, ages] = [variant({ value: 'cohort_size' }), [0, 1, 2, 3].map((after) => variant({ after }))];
          expect(cohorts).toHaveLength(sizes.series.length * sizes.dates.length);
          for (const { date, slice, size, values } of cohorts) {
            const cellOf = ({ series, dates }) =>
              series.find((it) => JSON.stringify(it.slice) === JSON.stringify(slice)).values[dates.indexOf(date)];
            expectValues([size, ...values], [sizes, ...ages.slice(0, values.length)].map(cellOf), [
              metric,
              date,
              slice,
              question,
            ]);
          }
        } else if (!node.retention) {
          const { periods, series } = naive.answer(question);
          const fullest = series.flatMap(({ slice }) =>
            periods.map((period) => ({ slice, period, rows: naive.rowsOf(metric, period, slice, question.where) })),
          );
          const [cell] = fullest.sort((a, b) => b.rows.length - a.rows.length);
          if (!cell) continue;
          const [{ columns, rows, totalCount }] = await project.factRows({
            ...question,
            metric,
            slice: cell.slice,
            date: isoDay(cell.period.last),
          });
          const shown = rows.map((row) =>
            ['anchor_date', 'plan', 'region', 'size'].map((name) => row[columns.indexOf(name)]).join(),
          );
          expect(shown.sort(), JSON.stringify(question)).toEqual(
            cell.rows.map((row) => [isoDay(row.day), row.plan, row.region, row.size].join()).sort(),
          );
          expect(totalCount).toBe(cell.rows.length);
        }
      }
    }
  },
);

// Random projects have few rows, so a day that was wrongly left unread would seldom hold one. Here every day does.
test('with a row on every day, a narrow range reads all the days that its windows reach', async () => {
  const first = dayOf('2022-01-01');
  const lines = Array.from({ length: 900 }, (_, at) => `${isoDay(first + at)},${at}`);
  const formulas = [
    'm',
    "rolling(m, '45 days')",
    "rolling(m, '2 months')",
    "to_date(m, 'quarter')",
    'cumulative(m)',
    'prior(prior(m))',
    'next(m)',
    "prior(rolling(m, '1 week'), '1 year')",
  ];
  const metrics = Object.fromEntries(
    ['days', 'total'].flatMap((base) => formulas.map((it, index) => [base + index, it.replace(/\bm\b/, base)])),
  );
  const bases = { days: { agg: 'count_distinct', expr: 'amount' }, total: { agg: 'sum', expr: 'amount' } };
  const project = await built(
    sales(`day,amount\n${lines.join('\n')}`, { ...bases, ...metrics }, { dimensions: { one: '1' }, slices: [] }),
  );
  const narrow = fc.record({
    grain: fc.constantFrom(...GRAINS),
    day: fc.integer({ min: first, max: first + 899 }).map(isoDay),
  });
  const holds = fc.asyncProperty(narrow, async ({ grain, day }) => {
    const whole = await project.query({ metrics: Object.keys(metrics), grain });
    for (const metric of Object.keys(metrics)) {
      // Each filter is new, since a second range of the same question would be cut from all time.
      const question = { metrics: [metric], grain, from: day, to: day, where: [{ dimension: 'one', in: ['1', day] }] };
      expectWithin(await project.query(question), whole, question);
    }
  });
  await fc.assert(holds, { seed: SEED, numRuns: RUNS * 2, endOnFailure: true, unbiased: true });
});
