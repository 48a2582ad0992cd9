import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import {
  built,
  cli,
  dbt,
  problemsIn,
  problemsOf,
  projectWith,
  sales,
  source,
  totals,
  write,
} from './support/projects.js';

const SEEDS = {
  'seeds/t.csv': "id,kind,n,day\n1,a,1,2024-01-01\n2,o'k,2,2024-01-02\n2,,4,2024-01-04\n4, ,9,2024-01-05\n,a,,",
  'seeds/u.csv': 'id\n1\n2\n2',
};
const on = (column, ...tests) => ({
  'seeds/t.yml': { seeds: [{ name: 't', ...(column ? { columns: [{ name: column, tests }] } : { tests }) }] },
});

test('each built-in test counts what is wrong', async () => {
  // The column, the test, and its failures as counted in the seed above.
  const cases = [
    ['id', 'not_null', 1],
    ['id', 'unique', 1],
    ['n', 'unique', 0],
    ['kind', `accepted_values: { values: [a, "o'k"] }`, 1],
    ['kind', `accepted_values: { arguments: { values: ["o''k", ' '] } }`, 1],
    ['n', 'accepted_values: { values: [1, 2], quote: false }', 2],
    ['id', "relationships: { to: ref('u'), field: id }", 1],
    ['id', 'not_null: { where: n > 0 }', 0],
    ['id', "unique: { config: { where: \"kind = '{{ var('kind', 'a') }}'\" } }", 0],
    ['', 'dbt_utils.expression_is_true: { expression: n = id }', 2],
    ['n', "dbt_utils.expression_is_true: { expression: '< 9' }", 1],
    ['', 'dbt_utils.unique_combination_of_columns: { combination_of_columns: [id, kind] }', 0],
    ['', "dbt_utils.unique_combination_of_columns: { combination_of_columns: [kind, 'n is null or n = 1'] }", 1],
    ['n', 'dbt_utils.accepted_range: { min_value: 1, max_value: 4 }', 1],
    ['n', 'dbt_utils.accepted_range: { min_value: 1, max_value: 4, inclusive: false }', 3],
    [
      'n',
      'dbt_expectations.expect_column_values_to_be_between: { max_value: 2, strictly: true, row_condition: id = 2 }',
      2,
    ],
    ['kind', 'dbt_utils.not_accepted_values: { values: [a, b] }', 1],
    ['kind', 'dbt_utils.not_empty_string', 1],
    ['n', 'dbt_utils.at_least_one: { group_by_columns: [id] }', 1],
    ['n', 'dbt_utils.not_constant: { group_by_columns: [id] }', 2],
    ['n', 'dbt_utils.not_null_proportion: { at_least: 0.9 }', 1],
    ['id', "dbt_utils.relationships_where: { to: ref('u'), field: id, to_condition: id > 1 }", 2],
    ['', "dbt_utils.equal_rowcount: { compare_model: ref('u') }", 2],
    ['', "dbt_utils.fewer_rows_than: { compare_model: ref('u') }", 2],
    ['', "dbt_utils.equality: { compare_model: ref('u'), compare_columns: [id] }", 2],
    ['id', "dbt_utils.cardinality_equality: { to: ref('u'), field: id }", 2],
    ['', 'dbt_utils.recency: { field: day, datepart: day, interval: 7 }', 1],
    ['day', 'dbt_utils.sequential_values: { datepart: day }', 1],
    [
      '',
      'dbt_utils.mutually_exclusive_ranges: { lower_bound_column: id, upper_bound_column: n + 1, where: id > 0 }',
      2,
    ],
  ];
  const entries = cases.map(([column, text], index) => {
    const [name, keys] = text.includes(':') ? Object.entries(parse(text))[0] : [text, {}];
    return { [name]: { name: `case_${index}`, ...(column && { column_name: column }), ...keys } };
  });
  const { tests } = await projectWith({
    ...dbt({ data_tests: { '+severity': 'warn' } }),
    ...SEEDS,
    ...on('', ...entries),
  }).build();
  expect(tests.map(({ failures }, index) => [...cases[index].slice(0, 2), failures])).toEqual(cases);
});

test('a failing test shows rows and stops the publish, and "test" runs it on the files as they stand', async () => {
  const project = await built({
    ...sales('day,amount\n2024-01-01,5'),
    'tests/positive.sql': "from {{ ref('sales') }} where amount < 0;",
  });
  expect(cli(project, 'test')).toMatchObject({ status: 0, stdout: '1 of 1 test passed.\n' });
  write(project, { 'seeds/sales.csv': 'day,amount\n2024-01-01,-7\n2024-01-02,1' });
  for (const command of ['build', 'test']) {
    const { status, stderr } = cli(project, command);
    expect([status, stderr]).toEqual([
      1,
      expect.stringContaining(
        'tests/positive.sql:1:1: The test "positive" found 1 failure.\n  day         amount\n  2024-01-01  -7\n',
      ),
    ]);
  }
  expect(await totals(project, ['revenue'])).toEqual({ revenue: [5] });
});

test.each([
  [{ severity: 'WARN' }, 'warned'],
  [{ error_if: '> 3' }, 'warned'],
  [{ error_if: '> 3', warn_if: '> 3' }, 'done'],
  [{ error_if: '> 2' }, 'failed'],
  [{ error_if: '> 2', limit: 2 }, 'warned'],
  [{ fail_calc: 'sum(n) - 15' }, 'done'],
  [{ enabled: false }, undefined],
])('with %j, a custom test of three rows ends as %s', async (config, expected) => {
  const macro =
    "{% test at_most(model, column_name, most) %}{{ config(severity='error') }} from {{ model }} where {{ column_name }} > {{ most + 1 }}{% endtest %}";
  const states = [];
  const onProgress = ({ stage, state }) => stage === 'test' && states.push(state);
  const files = {
    ...SEEDS,
    'tests/generic/at_most.sql': macro,
    ...on('n', { at_most: { most: "{{ var('most') }}", config } }),
  };
  const isPublished = await projectWith(files)
    .build({ onProgress, vars: { most: 0 } })
    .then(Boolean, () => false);
  expect([states.at(-1), isPublished]).toEqual([expected, expected !== 'failed']);
});

test('sources and quoted columns are tested too', async () => {
  const columns = [{ name: 'Order Id', quote: true, data_tests: ['unique'] }];
  const problems = await problemsOf({
    ...dbt(),
    ...source({ name: 't', columns, meta: { external_location: 't.csv' } }),
    't.csv': 'Order Id\n7\n7',
  });
  expect(problems).toEqual([
    'models/sources.yml:10:17 The test "unique_raw_t_Order Id" found 1 failure. value  row_count\n7      2',
  ]);
});

test.each([
  [on('id', 'uniqe'), 'seeds/t.yml:6:13 Unknown test "uniqe". Did you mean "unique"?'],
  [on('id', 'elementary.volume_anomalies'), 'nor in dbt_packages/elementary'],
  [on('idd', 'unique'), 'Did you mean "id"?'],
  [on('id', { accepted_values: { value: [1] } }), 'takes no argument "value". Did you mean "values"?'],
  [on('id', { relationships: { to: "ref('u')" } }), '"field" is undefined'],
  [on('id', { unique: null, config: { severity: 'warn' } }), "Indent a test's keys"],
  [on('id', { unique: { severity: 'wran' } }), 'Did you mean "warn"?'],
  [{ 'tests/x.sql': "from {{ ref('nothing') }}" }, 'tests/x.sql:1:14 Unknown model'],
])('%#: a test that cannot run never passes', async (files, message) => {
  expect(await problemsOf({ ...SEEDS, ...files })).toEqual([expect.stringContaining(message)]);
});

describe('a test on metrics', () => {
  const files = (test) => ({
    ...sales(
      'day,region,amount\n2024-01-10,north,0.1\n2024-01-20,south,0.2\n2024-03-31,north,-0.05',
      {
        revenue: { agg: 'sum', expr: 'amount' },
        orders: { agg: 'count' },
        mean: { agg: 'avg', expr: 'amount' },
        balance: 'cumulative(revenue)',
      },
      { dimensions: { region: 'region' }, grains: ['month', 'year'] },
    ),
    'metrics/tests.yml': { tests: [{ name: 'check', severity: 'warn', ...test }] },
  });

  // Three months and a year, for the total and two regions.
  test.each([
    [{ formula: 'revenue', min: 0 }, 2],
    [{ formula: 'revenue', min: 0, to: '2024-02-29' }, 0],
    [{ formula: 'revenue', min: 0, grains: ['year', 'quarter'] }, 0],
    [{ formula: 'revenue', max: 0.25, tolerance: 0.04, slices: [] }, 1],
    [{ formula: 'orders', min: 1 }, 4],
    [{ formula: 'mean', min: -1, max: 1 }, 0],
    [{ formula: 'mean', equals: 'revenue / orders' }, 0],
    [{ formula: 'balance', equals: 'coalesce(prior(balance), 0) + revenue' }, 0],
    [{ formula: 'balance', equals: 'prior(balance) + revenue' }, 6],
  ])('%j has %i wrong cells', async (test, failures) => {
    expect((await projectWith(files(test)).build()).tests).toEqual([
      { name: 'check', failures, state: failures ? 'warned' : 'done' },
    ]);
  });

  test('shows the cells, stops the publish, and can be run alone', async () => {
    const project = projectWith(files({ formula: 'revenue', min: 0, severity: 'error' }));
    const expected = [
      expect.stringMatching(
        /^metrics\/tests.yml:2:11 The test "check" found 2 wrong cells.*\nmonth +2024-03-01 +total +-0.05\nmonth +2024-03-01 +\{"region":"north"\} +-0.05$/,
      ),
    ];
    expect([
      await problemsIn(project.build()),
      await problemsIn(project.test({ select: ['check'] })),
      await project.isBuilt(),
    ]).toEqual([expected, expected, false]);
    expect((await project.test({ exclude: ['check'] })).tests).toEqual([]);
  });

  test.each([
    [{ formula: 'revenu', min: 0 }, 'Did you mean "revenue"?'],
    [{ formula: 'revenue' }, 'needs "min", "max" or "equals"'],
    [{ formula: 'revenue', min: '1,5' }, 'Expected a number'],
    [{ formula: 'revenue', min: 0, slices: [['regio']] }, 'Did you mean "region"?'],
    [
      { formula: "prior(revenue, '1 month')", min: 0, grains: ['month', 'year'] },
      'Unknown grain of these formulas "year"',
    ],
    [{ formula: 'revenue', min: 0, from: '1/2/2024' }, '1/2/2024'],
    [{ formula: 'revenue', min: 0, from: '2030-01-01' }, 'has no cell to check'],
  ])('%j is refused', async (test, message) => {
    expect(await problemsOf(files(test))).toEqual([expect.stringContaining(message)]);
  });
});
