import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { built, problemsOf } from './support/projects.js';

// Few customers and moments, so that ties are common.
const stream = fc.array(
  fc.record({
    customer: fc.constantFrom('a', 'a', 'b', null),
    activity: fc.constantFrom('visit', 'order', "it's"),
    ts: fc.option(fc.integer({ min: 1, max: 6 }), { freq: 12 }),
    amount: fc.integer({ min: 1, max: 9 }),
  }),
  { minLength: 1, maxLength: 30, size: 'max' },
);
const PICKS = ['first', 'last'].flatMap((pick) =>
  ['ever', 'before', 'after', 'in_between'].map((when) => [pick, when]),
);
const SUMS = ['before', 'in_between'];

/** The columns that the specification's words give for one visit. */
function appended(rows, visit) {
  const own = (activity) =>
    rows
      .filter(
        (row) =>
          row.activity === activity && row.ts !== null && row.customer !== null && row.customer === visit.customer,
      )
      .sort((a, b) => a.ts - b.ts || a.id - b.id);
  const place = own('visit').indexOf(visit);
  const next = place === -1 ? undefined : own('visit')[place + 1];
  const orders = own('order').filter((row) => row.amount > 1);
  const isAfter = (row) => visit.ts !== null && row.ts > visit.ts;
  const within = {
    ever: orders,
    before: orders.filter((row) => visit.ts !== null && row.ts < visit.ts),
    after: orders.filter(isAfter),
    in_between: orders.filter((row) => isAfter(row) && (!next || row.ts <= next.ts)),
  };
  return [
    visit.id,
    place === -1 ? null : place + 1,
    next?.ts ?? null,
    ...PICKS.map(([pick, when]) => within[when].at(pick === 'first' ? 0 : -1)?.id ?? null),
    ...SUMS.flatMap((when) => [within[when].length, within[when].reduce((sum, row) => (sum ?? 0) + row.amount, null)]),
  ];
}

test('occurrence columns and every temporal join agree with a walk over the rows', async () => {
  const joins = [
    ...PICKS.map(
      ([pick, when]) =>
        `activity_schema.${pick}_${when}('order', {'${pick}_${when}': 'activity_id'}, where='amount > 1')`,
    ),
    ...SUMS.map(
      (when) =>
        `activity_schema.aggregate_${when}(['order', 'none'], {'n_${when}': 'count(*)', 'sum_${when}': 'sum(amount)'}, 'amount > 1')`,
    ),
  ];
  const dataset = (more = '') =>
    `select * exclude (customer, activity, ts, amount) from ({{ activity_schema.dataset(ref('stream'), 'visit', [${joins}]${more}) }}) order by 1`;
  const property = fc.asyncProperty(stream, async (drawn) => {
    const rows = drawn.map((row, id) => ({ ...row, id }));
    const project = await built({
      'seeds/raw.csv': `activity_id,customer,activity,ts,amount\n${rows.map((it) => [it.id, it.customer, it.activity, it.ts, it.amount]).join('\n')}`,
      'seeds/raw.yml': { seeds: [{ name: 'raw', config: { column_types: { ts: 'integer' } } }] },
      'models/stream.sql': "select *, {{ activity_schema.occurrence_columns() }} from {{ ref('raw') }}",
      'models/every.sql': dataset(),
      'models/second.sql': dataset(', occurrence=2'),
      'models/latest.sql': dataset(", occurrence='last'"),
    });
    const expected = rows.filter((row) => row.activity === 'visit').map((visit) => appended(rows, visit));
    expect(
      await Promise.all(['every', 'second', 'latest'].map(async (name) => (await project.show(name)).rows)),
    ).toEqual([
      expected,
      expected.filter((row) => row[1] === 2),
      expected.filter((row) => row[1] !== null && row[2] === null),
    ]);
  });
  await fc.assert(property, { seed: Number(process.env.SEED ?? 1), numRuns: Number(process.env.RUNS ?? 12) });
});

test.each([
  ["[activity_schema.first_ever('order', 'ts')]", 'A join needs its columns by name'],
  ["occurrence='second'", '"occurrence" must be all, first, last or a number.'],
])('%s is refused', async (more, message) => {
  const files = {
    'seeds/s.csv': 'n\n1',
    'models/m.sql': `\n{{ activity_schema.dataset(ref('s'), 'visit', ${more}) }}`,
  };
  expect(await problemsOf(files)).toEqual([expect.stringContaining(`models/m.sql:2:4 ${message}`)]);
});
