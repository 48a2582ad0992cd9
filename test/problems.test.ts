import { expect, test } from 'vitest';
import { built, problemsOf, projectWith, sales, totals } from './support/projects.js';

const CSV = 'day,region,customer_id,amount\n2024-01-01,north,1,10\n';

test('a problem shows its place, its line and the nearest name', async () => {
  const yaml = `facts:
  - { name: sales, model: sales, anchor_date: day }
metrics:
  - name: revenue
    fact: sales
    agg: sum
    expr: 2 * amuont
`;
  await expect(projectWith({ 'seeds/sales.csv': CSV, 'metrics/m.yml': yaml }).build()).rejects.toHaveProperty(
    'message',
    `metrics/m.yml:7:15: "sales" has no column "amuont".
  7 |     expr: 2 * amuont
    |               ^
  Did you mean "amount"?

1 problem found.`,
  );
});

test('all the mistakes in a project come in one run, and none causes another', async () => {
  const problems = await problemsOf({
    'metricube.yml': 'timezon: UTC\n',
    'seeds/sales.csv': CSV,
    'seeds/customers.csv': 'id,tier\n1,gold\n',
    'models/bad_column.sql': "{# é #} select\n  regoin\nfrom {{ ref('sales') }} where 'é' = ''",
    'models/bad_ref.sql': "select * from {{ ref('sale') }}",
    'models/downstream.sql': "select * from {{ ref('bad_column') }}",
    'metrics/m.yml': `facts:
  - name: sales
    model: sales
    anchor_date: dya
    grains: [day, mnth]
    slices: [[regin]]
    joins:
      - { model: customers, keys: { customer_id: id } }
    dimensions:
      region: uper(region)
      tier: tier
      level: customers.teir
  - { name: skipped, model: downstream, anchor_date: day }
metrics:
  - { name: a, fact: sales, agg: summ, expr: amount 2 + 2 }
  - { name: b, fact: sale, agg: count, wher: x }
  - name: c
    fact: sales
    agg: sum
    expr: sum(amount)
    where: >
      amount > 0
      and region = "south"
  - { name: d, formula: "a + prior(cc) / totl(b)" }
  - { name: e, formula: d * 2 }
  - { name: f, fact: sales, agg: sum, expr: cast(region as integer), where: amount }
  - { name: g, fact: sales, agg: sum, expr: cast(region as integer) }
  - { name: A, fact: skipped, agg: count }
`,
  });
  expect(problems).toEqual([
    'metrics/m.yml:4:18 "sales" has no column "dya". Did you mean "day"?',
    'metrics/m.yml:5:19 Unknown grain "mnth". Did you mean "month"?',
    'metrics/m.yml:6:15 Fact "sales" has no dimension "regin". Did you mean "region"?',
    expect.stringMatching(/^metrics\/m.yml:10:15 Scalar Function with name uper does not exist.* "upper"/),
    'metrics/m.yml:11:13 "sales" has no column "tier". Did you mean "customers.tier"?',
    'metrics/m.yml:12:24 "customers" has no column "teir". Did you mean "tier"?',
    'metrics/m.yml:15:34 Unknown agg "summ". Did you mean "sum"?',
    'metrics/m.yml:15:53 syntax error at or near "2"',
    'metrics/m.yml:16:22 Unknown fact "sale". Did you mean "sales"?',
    'metrics/m.yml:16:40 Unknown key "wher". Did you mean "where"?',
    expect.stringMatching(/^metrics\/m.yml:20:11 .* cannot use an aggregate/),
    expect.stringMatching(/^metrics\/m.yml:23:20 "sales" has no column "south".* single quotes: 'south'/),
    expect.stringMatching(/^metrics\/m.yml:24:36 Unknown metric "cc". Did you mean "c"/),
    'metrics/m.yml:24:42 Unknown function "totl". Did you mean "total"?',
    'metrics/m.yml:26:77 "where" must be true or false, but this is BIGINT.',
    expect.stringMatching(/^metrics\/m.yml:27:45 This SQL fails on a row: .*'north'/),
    'metrics/m.yml:28:13 The metric "A" is already defined at metrics/m.yml:15.',
    'metricube.yml:1:1 Unknown key "timezon". Did you mean "timezone"?',
    expect.stringMatching(/^models\/bad_column.sql:2:3 .*"regoin".* Did you mean "region"\?$/),
    'models/bad_ref.sql:1:23 Unknown model, seed or source "sale". Did you mean "sales"?',
  ]);
});

test('SQL that fails only on a late row is blamed on its own line', async () => {
  const metrics = {
    fine: { agg: 'sum', expr: 'n + 1' },
    broken: { agg: 'sum', expr: "cast(if(n = 250000, 'x', '1') as integer)" },
  };
  const problems = await problemsOf({
    'metrics/m.yml': sales('', metrics)['metrics/metrics.yml'],
    'models/sales.sql': "select date '2024-01-01' as day, n from range(300000) t(n)",
  });
  expect(problems).toEqual([expect.stringMatching(/^metrics\/m.yml:13:11 This SQL fails on a row: .*'x'/)]);
});

test.each([
  ['a b', 'Expected an operator'],
  ['least(a b)', 'Expected an operator'],
  ['a; a', 'Expected an operator'],
  ['a, a', 'not one arithmetic expression'],
  ['a.b', 'not one arithmetic expression'],
  ['a +', 'Invalid formula'],
  ['(a', 'Invalid formula'],
  ['a ^ 2', 'Write power(a, b)'],
  ['a > 0', 'Unknown operator ">"'],
  ["a + 'x'", 'Unexpected text'],
  ['5', 'must read a metric'],
  ['prior(1) + a', 'needs a metric'],
  ['power(a)', 'takes 2 arguments, not 1'],
  ['prior(a, 12)', 'needs a length of time'],
  ["prior(a, '0 days')", 'needs a length of time'],
  ['cumulative(cumulative(a))', 'cannot wrap'],
  ['cumulative(a + before)', 'cannot wrap'],
  ['f + 1', 'f -> f'],
  ["rolling(cumulative(a), '7 days')", 'rolling() cannot wrap'],
  ["to_date(before, 'year')", 'to_date() cannot wrap'],
  ["cumulative(rolling(a, '7 days'))", 'cumulative() cannot wrap'],
  ['rolling(a, 7)', 'needs a length of time'],
  ["to_date(a, 'day')", "needs 'week', 'month', 'quarter' or 'year'"],
  [`${'('.repeat(5000)}a${')'.repeat(5000)}`, 'over the limit'],
])('the formula %.30s is refused', async (f, message) => {
  const files = sales(CSV, { a: { agg: 'count' }, before: 'prior(a)', f });
  expect(await problemsOf(files)).toEqual([expect.stringContaining(message)]);
});

const CONVERSION = { entity: 'region', within: '1 day', steps: [{}] };
const RETENTION = { entity: 'region', cohort: 'first_seen', value: 'active' };

test.each([
  [{ 'metricube.yml': 'timezone: Europe/Berln' }, 'Did you mean "Europe/Berlin"?'],
  [{ 'metricube.yml': 'timezone: new york' }, 'Did you mean "America/New_York"?'],
  [{ 'metricube.yml': 'timezone: BST' }, 'Unknown timezone "BST". Write an IANA name'],
  [{ 'metricube.yml': 'week_start: sundy' }, 'Did you mean "sunday"?'],
  [{ 'metricube.yml': 'fiscal_year_start: 13' }, 'from 1 to 12'],
  [{ 'metricube.yml': '', 'metricube.yaml': '' }, 'Keep only one'],
  [{ 'metricube.yml': 'access: { jwt: {} }' }, '"jwt" takes either "secret_env" or "jwks_url"'],
  [sales(CSV, { a: { agg: 'percentile', expr: 'amount', percentile: 90 } }), 'a number from 0 to 1'],
  [sales(CSV, { a: { agg: 'percentile', expr: 'amount' } }), 'needs "percentile"'],
  [sales(CSV, { a: { agg: 'median', expr: 'amount', percentile: 0.9 } }), 'goes only with'],
  [sales(CSV, { a: { agg: 'count', snapshot: 'lst' } }), 'Did you mean "last"?'],
  [sales(CSV, { a: { agg: 'count', snapshot_by: ['region'] } }), '"snapshot_by" needs'],
  [sales(CSV, { a: { agg: 'count', snapshot: 'last', snapshot_by: ['regon'] } }), 'Did you mean "region"?'],
  [sales(CSV, { a: { agg: 'count', snapshot: 'last', conversion: CONVERSION } }), 'only one of'],
  [sales(CSV, { a: { conversion: { ...CONVERSION, steps: [] } } }), 'needs 1 to 20 "steps"'],
  [sales(CSV, { a: { conversion: { ...CONVERSION, within: 30 } } }), 'must be a length of time'],
  [sales(CSV, { a: { conversion: { ...CONVERSION, within: '2 hours' } } }), 'dates without times'],
  [sales(CSV, { a: { conversion: { ...CONVERSION, steps: [{ fact: 'sale' }] } } }), 'Did you mean "sales"?'],
  [sales(CSV, { a: { conversion: { ...CONVERSION, steps: [{ entity: 'amount' }] } } }), 'cannot be matched'],
  [sales(CSV, { a: { conversion: { ...CONVERSION, steps: [{ where: 'region::int > 0' }] } } }), 'fails on a row'],
  [sales(CSV, { a: { retention: { ...RETENTION, value: 'net_rate' } } }), 'needs "amount" or "balance"'],
  [sales(CSV, { a: { retention: { ...RETENTION, amount: '1', balance: '1' } } }), 'not both'],
  [sales(CSV, { a: { retention: { ...RETENTION, cohort: 'first' } } }), 'Choose from: first_seen, present_at_start'],
  [sales(CSV, { a: { retention: { ...RETENTION, after: -1 } } }), '"after" must be a whole number'],
  [sales(CSV, { a: { retention: { ...RETENTION, balance: 'sqrt(amount + 0.5)' } } }), 'needs exact amounts'],
  [sales(CSV, { a: { agg: 'sum', retention: RETENTION } }), 'takes no agg or expr'],
  [sales(CSV, { a: { agg: 'count_distinct', expr: 'region::int' } }), 'fails on a row'],
  [sales(CSV, { a: { agg: 'count' } }, { dimensions: { unbuilt: 'region::int' }, slices: [] }), 'fails on a row'],
  [sales(CSV, { a: { agg: 'sum' } }), 'sum needs "expr"'],
  [sales(CSV, { a: { agg: 'max', expr: 'day' } }), 'must be a number, but this is DATE'],
  [sales(CSV, { a: { agg: 'sum', expr: '1), (2' } }), 'Expected one SQL expression'],
  [sales(CSV, { 'net revenue': { agg: 'count' } }), 'cannot be the name of a metric'],
  [sales(CSV, { a: { agg: 'count' }, b: { formula: 'a' } }), 'mixes a formula'],
  [sales(CSV, {}, { dimensions: ['region'] }), 'Expected a map of keys and values for "dimensions"'],
  [sales(CSV, {}, { slices: ['region'] }), 'Expected a list for an item of "slices"'],
  [sales(CSV, {}, { joins: [{ model: 'sales', keys: { day: 'day' } }] }), 'another name with "as"'],
  [sales(CSV, {}, { joins: [{ model: 'sales', as: 's' }] }), 'A join needs "keys"'],
  [sales(CSV, {}, { joins: [{ model: 'sales', as: 's', keys: { day: 'amount' } }] }), 'cannot be matched'],
  [{ 'metrics/m.yml': 'metrics:\n  - { name: a, where: !is_test }' }, 'metrics/m.yml:2:23 Invalid YAML'],
  [{ 'metrics/m.yml': 'metrics: []\nmetrics: []' }, 'metrics/m.yml:2:1 Invalid YAML'],
  [{ 'metrics/m.yml': 'metrics: []\n---\nfacts: []' }, 'one YAML document'],
  [{ 'metrics/m.yml': 'facts:\n  - name:\u00a0a\n    model: b' }, 'm.yml:2:10 Invalid YAML: this is a no-break'],
  [{ 'metrics/m.yml': 'metrics: *nothing' }, 'Unknown YAML anchor'],
  [{ 'metrics/a.yml': 'facts: [', 'metrics/b.yml': 'metrics: [{ name: a, fact: b, agg: count }]' }, 'Invalid YAML'],
  [{ 'metrics/m.yml': Buffer.from('metrics: []', 'utf16le').fill(0xff, 0, 1) }, 'not UTF-8'],
])('%#: one clear problem', async (files, message) => {
  expect(await problemsOf({ 'seeds/sales.csv': CSV, ...files })).toEqual([expect.stringContaining(message)]);
});

test('a folder with nothing in it is not a project', async () => {
  await expect(projectWith().build()).rejects.toThrow('There is no project in');
});

test('YAML may have anchors, merges, a byte-order mark, CRLF and separate accents, in any number of files', async () => {
  const metrics = `metrics:
  - &sum { name: all, fact: sales, agg: sum, expr: amount }
  - { <<: *sum, name: swiss, where: "city = 'Zürich'" }
  - { <<: *sum, name: rows, expr: 1 }`;
  const project = await built({
    'seeds/sales.csv': 'day,city,amount\n2024-01-01,Zürich,5\n2024-01-01,Bonn,7',
    'metrics/a b/facts.yaml': 'facts: [{ name: sales, model: sales, anchor_date: day }]',
    'metrics/empty.yml': '# nothing yet',
    'metrics/sums.YML': `\ufeff${metrics.replaceAll('\n', '\r\n').normalize('NFD')}`,
  });
  expect(await totals(project, ['all', 'swiss', 'rows'])).toEqual({ all: [12], swiss: [5], rows: [2] });
});
