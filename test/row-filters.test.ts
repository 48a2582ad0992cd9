import { join } from 'node:path';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { built, duckdb, isClose, quoted, sales, totals, write } from './support/projects.js';
import { anyProject, anyQuestion, questionFor } from './support/random-projects.js';
import { JWT, served, tokenOf } from './support/servers.js';

// For a longer search: SEED=7 RUNS=100 npx vitest run row-filters
const [SEED, RUNS] = [Number(process.env.SEED ?? 1), Number(process.env.RUNS ?? 8)];

const VALUES = { plan: ['team', 'Total', null], region: ['north', 'south', null], size: ['9', '10', '100', null] };
const someOf = (values) =>
  fc.oneof({ arbitrary: fc.subarray(values, { minLength: 1, maxLength: 2 }), weight: 9 }, fc.constant([]));
const anyClaims = fc
  .subarray(Object.keys(VALUES), { minLength: 1, maxLength: 2 })
  .chain((names) => fc.record(Object.fromEntries(names.map((name) => [name, someOf(VALUES[name])]))));

// Sums of doubles depend on their order.
expect.addEqualityTesters([
  (a, b) => (typeof a === 'number' && typeof b === 'number' ? isClose(a, b) || Math.abs(a - b) < 1e-9 : undefined),
]);

/** Everything that the library can be asked around one question. An error is an answer too. */
function everythingAbout(question, metrics) {
  const [metric] = question.metrics;
  const by = question.by.length > 0 ? question.by : ['size'];
  const series = async (asker, asked) => ({ ...(await asker.query(asked)), sources: undefined });
  const retention = metrics.find((it) => it.selection?.kind === 'retention')?.name ?? metric;
  return Object.entries({
    series: (asker) => series(asker, question),
    top: (asker) => series(asker, { ...question, by, top: 1, compare: 'previous_period' }),
    shares: (asker) => series(asker, { ...question, formulas: [{ name: 'all_of_it', formula: `total(${metric})` }] }),
    pages: async (asker) => (await asker.cube({ ...question, first: 50 })).edges.map(({ node }) => node),
    values: (asker) => asker.dimensionValues({ dimension: by[0], where: question.where }),
    cohorts: (asker) => asker.cohorts({ ...question, metric: retention, periods: 2 }),
    rows: (asker) => asker.factRows({ ...question, metric, date: question.to ?? '2024-02-20' }),
  }).map(([name, ask]) => [name, (asker) => ask(asker).catch(({ code, message }) => ({ code, message }))] as const);
}

async function exported(asker, path) {
  await asker.export(path);
  const rows = await duckdb(
    `from read_parquet(${quoted(path.replace(/[[]/g, '[[]'))}, hive_partitioning = false) order by all`,
  );
  // A difference that is 0 to the cent in one order of adding need not be in another, and then has a row.
  return rows.filter(({ metric_value }) => Math.abs(Number(metric_value)) > 1e-9);
}

test("a restricted caller's answers are those of a project with only their rows", {
  timeout: RUNS * 60_000,
}, async () => {
  const questions = fc.array(anyQuestion, { minLength: 3, maxLength: 3 });
  const holds = fc.asyncProperty(
    anyProject,
    anyClaims,
    questions,
    fc.boolean(),
    async (drawn, claims, asked, isLate) => {
      const names = Object.keys(claims);
      const access = { jwt: JWT, row_filters: Object.fromEntries(names.map((name) => [name, name])) };
      const settings = { 'metricube.yml': { ...drawn.files['metricube.yml'], access } };
      // Rules that come after a build hold for it too.
      const whole = write(await built({ ...drawn.files, ...(!isLate && settings) }), settings);
      const theirs = await built(drawn.filesWith((row) => names.every((name) => claims[name].includes(row[name]))));
      const [caller, neighbour] = [whole.as(claims), whole.as(VALUES)];

      const metrics = await whole.metrics();
      for (const question of asked.map((it) => questionFor(drawn, it))) {
        for (const [name, ask] of everythingAbout(question, metrics)) {
          // Others ask first, so that any cache that callers share would be full of their answers.
          if (name === 'series' || name === 'values') expect(await ask(neighbour)).toEqual(await ask(whole));
          expect(await ask(caller), JSON.stringify([name, claims, question])).toEqual(await ask(theirs));
        }
      }
      const path = join(whole.directory, 'export.parquet');
      expect(await exported(caller, path)).toEqual(await exported(theirs, path));

      const query = `{ metrics { name firstDate lastDate slices dimensions { name }
      series(by: "plan", grain: ALL) { dates partial series { slice values } } } }`;
      const [got, wanted] = await Promise.all(
        [whole, theirs].map(async (it) => (await served(it)).post(query, tokenOf(claims))),
      );
      expect([got.body.data.metrics.length, got.body]).toEqual([metrics.length, wanted.body]);
      await Promise.all([whole.close(), theirs.close()]);
    },
  );
  await fc.assert(holds, { seed: SEED, numRuns: RUNS, endOnFailure: true, unbiased: true });
});

const restricted = (csv, metrics, fact = {}) =>
  built({
    ...sales(csv, metrics, { dimensions: { team: 'team' }, ...fact }),
    'metricube.yml': { access: { jwt: JWT, row_filters: { team: 'teams' } } },
  });

test("spans, totals and snapshot dates are those of the caller's rows", async () => {
  const project = await restricted(
    'day,team,account,amount\n2024-01-05,b,1,1000\n2024-02-10,a,1,5\n2024-02-20,b,1,2000\n2024-03-01,b,2,4000',
    {
      revenue: { agg: 'sum', expr: 'amount' },
      balance: { agg: 'sum', expr: 'amount', snapshot: 'last' },
      by_account: { agg: 'sum', expr: 'amount', snapshot: 'last', snapshot_by: ['account'] },
      share: 'revenue / total(revenue)',
      before: 'prior(revenue)',
    },
  );
  const metrics = ['balance', 'by_account', 'share', 'before'];
  const { dates, partial, series } = await project.as({ teams: 'a' }).query({ metrics, by: ['team'] });
  expect([dates, partial, series.map(({ values }) => values)]).toEqual([
    ['2024-02-01'],
    [true],
    [[5], [5], [1], [null]],
  ]);
});

test.each([undefined, 'day < current_date'])(
  "another's event neither converts a caller's row nor takes its turn (%s)",
  async (where) => {
    const lines = ['01,a,1,visit', '02,b,1,buy', '03,a,2,visit', '04,b,2,visit', '05,a,2,buy'];
    const conversion = { entity: 'buyer', within: '9 days', steps: [{ where: "kind = 'buy'" }] };
    const project = await restricted(
      `day,team,buyer,kind\n${lines.map((line) => `2024-01-${line}`).join('\n')}`,
      { buyers: { agg: 'sum', expr: 'buyer', where: "kind = 'visit'", conversion } },
      { where },
    );
    // Among all rows, team a's visit by buyer 1 converts. Among its own, only that by buyer 2 does.
    expect(await totals(project, ['buyers'], { where: [{ dimension: 'team', in: ['a'] }] })).toEqual({ buyers: [1] });
    expect(await totals(project.as({ teams: 'a' }), ['buyers'])).toEqual({ buyers: [2] });
  },
);

test("a fact that no metric reads does not lengthen a caller's calendar", async () => {
  const project = write(await restricted('day,team,amount\n2024-01-05,a,1', undefined), {
    'metrics/spare.yml': {
      facts: [{ name: 'spare', model: 'sales', anchor_date: 'day + 99', dimensions: { team: 'team' } }],
    },
  });
  await project.build();
  const cell = { metric: 'revenue', date: '2024-03-01' };
  expect([await project.factRows(cell), await project.as({ teams: 'a' }).factRows(cell)]).toEqual([[], []]);
});

test('a claim is only ever a list of exact values', async () => {
  const teams = ['a', "o'x", '*', '7', '007', 'true', '', '9007199254740992'];
  const project = await restricted(
    `day,team,amount\n${teams.map((team, index) => `2024-01-01,${team},${2 ** index}`).join('\n')}`,
    undefined,
  );
  const seen = async (claim) =>
    (await totals(project.as({ teams: claim }), ['revenue'], { grain: 'all' })).revenue[0] ?? 0;
  const cases = [
    [undefined, 0],
    [null, 0],
    [[], 0],
    ['', 0],
    ['A', 0],
    ['a,7', 0],
    ["') or true or ('", 0],
    [{ a: true }, 0],
    [[['a']], 0],
    [2 ** 53, 0],
    ['a', 1],
    [['a', "o'x"], 3],
    ['*', 4],
    [7, 8],
    [true, 32],
    [[null], 64],
  ];
  for (const [claim, wanted] of cases) expect([claim, await seen(claim)]).toEqual([claim, wanted]);
});
