import { existsSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test, vi } from 'vitest';
import { parse } from 'yaml';
import { printImport } from '../src/cli/import-command.js';
import {
  conversion,
  cumulative,
  derived,
  metricsFile,
  SHOP,
  SHOP_METRICS,
  SHOP_MODELS,
  SHOP_SEEDS,
  simple,
} from './support/import-shop.js';
import { cli, dbt, projectWith, totals, write } from './support/projects.js';

const importInto = (project, options = {}) =>
  project.import({ vars: { unit: 'euros', on: true, off: false }, ...options });
const read = (project, path) => readFileSync(join(project.directory, path), 'utf8');
const near = (values) => values.map((value) => (value ? expect.closeTo(value, 9) : value));
const reasons = ({ findings }, what, outcome) =>
  findings.filter((it) => it.what === what && it.outcome === outcome).map(({ why }) => why);

async function slices(project, metric, by) {
  const { series } = await project.query({ metrics: [metric], by: [by], grain: 'year' });
  return Object.fromEntries(series.map(({ slice, values }) => [slice[by], values[0]]));
}

/** One semantic model, `sales`, with a metric `amount`, and whatever else is given. */
function salesModel(keys = {}, ...others) {
  const day = { name: 'sold_on', type: 'time', type_params: { time_granularity: 'day' } };
  const sales = {
    name: 'sales',
    model: "ref('sales')",
    primary_entity: 'sale',
    defaults: { agg_time_dimension: 'sold_on' },
    measures: [{ name: 'amount', agg: 'sum', create_metric: true }],
    ...keys,
    dimensions: [day, ...(keys.dimensions ?? [])],
  };
  return {
    'seeds/sales.csv': 'sold_on,amount,group,shop_id,seller_id\n2024-01-05,10,a,1,1\n2024-02-10,5,b,2,1',
    'models/sales.yml': { semantic_models: [sales, ...others] },
  };
}

describe('a shop', () => {
  const shop = projectWith(SHOP);
  let report;
  beforeAll(async () => {
    report = await importInto(shop);
    await shop.build();
  });

  test('is carried over whole, a file for each semantic model with measures', () => {
    expect(report.findings.filter(({ outcome }) => outcome === 'left out')).toEqual([]);
    expect(readdirSync(join(shop.directory, 'metrics'))).toEqual([
      'balances.yml',
      'items.yml',
      'orders.yml',
      'visits.yml',
    ]);
  });

  test.each(
    Object.entries({
      revenue: [180, 0, 80],
      order_count: [3, 0, 2],
      discounted: [1, 0, 1],
      gifts: [1, 0, 1],
      buyers: [2, 0, 2],
      mean_order: [60, null, 40],
      middle_order: [50, null, 40],
      large_order: [75, null, 50],
      shipped: [100, 50, 80],
      opening: [30, null, 7],
      closing: [16, null, 7],
      latest: [35, null, 7],
      ...Object.fromEntries(Object.entries(SHOP_METRICS).map(([name, [, values]]) => [name, values])),
    }),
  )('%s', async (name, values) => {
    expect(await totals(shop, [name])).toEqual({ [name]: near(values) });
  });

  test('joins reach two entities away, and versions go by the day', async () => {
    expect(await slices(shop, 'revenue', 'region')).toEqual({ north: 150, south: 50, null: 60 });
    expect(await slices(shop, 'revenue', 'country__name')).toEqual({ Germany: 150, France: 50, null: 60 });
    expect(await slices(shop, 'revenue', 'tier')).toEqual({ basic: 180, gold: 20, null: 60 });
  });

  test('a formula over two facts keeps the dimensions that are one thing in both', async () => {
    expect(await slices(shop, 'margin', 'status')).toEqual({ paid: expect.closeTo(130 / 230, 9), refunded: 1 });
    expect(await slices(shop, 'margin', 'order__customer__tier')).toEqual({
      basic: expect.closeTo(110 / 180, 9),
      gold: 1,
      null: 0.5,
    });
  });

  test('reads like a file that a person wrote', () => {
    const text = read(shop, 'metrics/orders.yml');
    const { facts, metrics } = parse(text);
    expect(facts[0]).toMatchObject({ name: 'orders', label: 'Orders', description: 'One row for each order.' });
    expect(facts[0].dimensions.status).toEqual({ expr: 'status', label: 'State' });
    expect(facts[0].slices).toEqual(expect.arrayContaining([['status'], ['region']]));
    expect(facts[0].slices.flat().filter((name) => /name|customer$|order$|_at$/.test(name))).toEqual([]);
    const formulas = Object.fromEntries(metrics.map(({ name, formula }) => [name, formula]));
    expect(formulas).toMatchObject({ margin: '(revenue - cost) / revenue', paid_share: 'paid / revenue' });
    expect(text).toContain(
      '  # Differs: With an offset of 1 month, it can be asked for only by day, month.\n  - name: change\n',
    );
  });

  test('says where no rows give 0, and only there', () => {
    expect(reasons(report, 'metric "margin"', 'differs')).toEqual([expect.stringContaining('no rows is 0')]);
    expect(reasons(report, 'metric "mean_order"', 'differs')).toEqual([]);
  });
});

describe('what cannot be said in the same way', () => {
  const SINCE = "{{ TimeDimension('metric_time', 'day') }} > '2024-01-10'";
  const back = (name, offset_window) => derived(name, [{ name, offset_window }]);
  const LEFT_OUT = {
    discrete: [simple('discrete'), 'discrete'],
    reads_discrete: [derived('discrete * 2', ['discrete']), 'reads the metric "discrete", which is left out'],
    other_date: [simple('other_date'), 'date of its fact'],
    month_start: [derived('revenue', [{ name: 'revenue', offset_to_grain: 'month' }]), 'offset_to_grain'],
    hourly: [cumulative('revenue', { window: '3 hours' }), '"3 hours" is not'],
    custom_offset: [back('revenue', '1 fortnight'), '"1 fortnight" is not'],
    running_balance: [cumulative('closing'), 'non-additive'],
    running_since: [cumulative('revenue', {}, SINCE), 'filter on time'],
    earlier_since: [{ ...back('revenue', '1 day'), filter: SINCE }, 'filter on time'],
    by_metric: [simple('revenue', "{{ Metric('order_count', group_by=['customer']) }} > 1"), 'cannot read a metric'],
    with_macro: [simple('revenue', "{% if true %} {{ Entity('customer') }} = 1 {% endif %}"), 'can hold only'],
    quoted: [simple('revenue', "'{{ Entity('customer') }}' = '1'"), 'inside quotes'],
    bare_column: [simple('revenue', "status = 'paid'"), 'not in a Dimension()'],
    unbalanced: [simple('revenue', "{{ Entity('customer') }} = 1) or (true"), 'cannot read its SQL'],
    fans_out: [simple('revenue', "{{ Dimension('visit__channel') }} = 'ad'"), 'no way to'],
    misspelt: [simple('revenu'), 'Did you mean "revenue"?'],
    unknown_key: [{ ...simple('revenue'), filters: 'x' }, 'Did you mean "filter"?'],
    disabled: [{ ...simple('revenue'), config: { enabled: "{{ var('off') }}" } }, 'disabled'],
    other_dialect: [simple('other_dialect'), 'calls zeroifnull()'],
    logarithm: [derived('ln(revenue)', ['revenue']), 'ln()'],
    banded: [derived('case when revenue > 100 then 1 else 0 end', ['revenue']), 'a condition'],
    truncated: [derived('cast(revenue as integer)', ['revenue']), 'a cast'],
    rounded_inside: [derived('round(revenue) * 2', ['revenue']), 'round()'],
    stray_name: [derived('revenue - cost', ['revenue']), 'not one of its inputs'],
    too_long: [derived(Array(300).fill('revenue').join(' + '), ['revenue']), 'over the limit'],
    converted_money: [conversion({ conversion_measure: 'revenue' }), 'counts events or entities'],
    'not a name': [simple('revenue'), 'cannot be the name'],
    legacy: [{ calculation_method: 'sum', expression: 'amount' }, 'dbt_metrics'],
  };
  const DIFFERING = {
    estimate: [simple('estimate'), 'exact here'],
    first_day: [cumulative('revenue'), 'period_agg: first'],
    months: [cumulative('revenue', { window: '2 months', period_agg: 'last' }), 'days apart'],
    reads_first_day: [derived('first_day + 1', ['first_day']), 'period_agg: first'],
    last_year: [back('revenue', '1 year'), '52 weeks'],
    last_running: [back('first_day', '1 month'), 'end of the earlier period'],
    rounded: [derived('round(revenue / 7, 2)', ['revenue']), 'not rounded'],
    floored: [derived('greatest(mean_order, 50)', ['mean_order']), 'skip nulls'],
    weekly: [{ ...simple('revenue'), time_granularity: 'week' }, 'time_granularity'],
    repeat_orders: [conversion({ conversion_measure: 'order_count', calculation: 'conversions' }), 'at most once'],
    within_a_month: [conversion({ conversion_measure: 'buyers', window: '1 month' }), 'a day shorter'],
  };
  const definitions = Object.entries({ ...LEFT_OUT, ...DIFFERING }).map(([name, [it]]) => [name, it]);
  const measures = `    measures:
      - { name: discrete, agg: percentile, expr: amount, agg_params: { percentile: 0.5, use_discrete_percentile: true } }
      - { name: estimate, agg: percentile, expr: amount, agg_params: { percentile: 0.5, use_approximate_percentile: true } }
      - { name: other_date, agg: sum, expr: amount, non_additive_dimension: { name: shipped_on, window_choice: max } }
      - { name: other_dialect, agg: sum, expr: zeroifnull(amount) }
      - { name: unread, agg: max, expr: amount, config: { meta: { owner: finance } } }
`;
  const project = projectWith({
    ...SHOP_SEEDS,
    'models/semantic.yml': SHOP_MODELS.replace('    measures:\n', measures),
    'models/metrics.yml': metricsFile(Object.fromEntries(definitions)),
    'models/other.yml': 'saved_queries:\n  - name: daily\nsemantic_model:\n  name: lost\n',
  });
  let report;
  beforeAll(async () => {
    report = await importInto(project);
    await project.build();
  });

  test.each(Object.entries(LEFT_OUT))('%s is left out', async (name, [, why]) => {
    expect(reasons(report, `metric "${name}"`, 'left out')).toEqual([expect.stringContaining(why)]);
    expect((await project.metrics()).map((it) => it.name)).not.toContain(name);
  });

  test.each(Object.entries(DIFFERING))('%s differs', (name, [, why]) => {
    expect(reasons(report, `metric "${name}"`, 'differs')).toContainEqual(expect.stringContaining(why));
  });

  test('what differs has the meaning that is reported', async () => {
    expect(await totals(project, ['first_day', 'estimate', 'repeat_orders'])).toEqual({
      first_day: [180, 180, 260],
      estimate: [50, null, 40],
      repeat_orders: [2, 1, 1],
    });
  });

  test('all else that has no counterpart is listed, and printed with its place', () => {
    expect(report.findings.map(({ what }) => what)).toEqual(
      expect.arrayContaining([
        'saved query "daily"',
        '"semantic_model"',
        'measure "unread"',
        '"meta" of measure "unread"',
      ]),
    );
    const stdout = vi.spyOn(process.stdout, 'write').mockReturnValue(true);
    printImport(report);
    const [[printed]] = stdout.mock.calls;
    stdout.mockRestore();
    expect(printed).toMatch(/^created {3}metrics\/orders.yml\n/);
    expect(printed).toContain('or GraphQL.\n    models/other.yml:2:5: saved query "daily"\n');
    expect(printed).toContain(`Imported ${14 + Object.keys(DIFFERING).length} of ${14 + definitions.length} metrics.`);
  });
});

describe('joins', () => {
  const lookup = (name, entities, ...dimensions) => ({
    name,
    model: `ref('${name}')`,
    entities,
    dimensions: dimensions.map((it) => ({ type: 'categorical', ...it })),
  });
  const key = (name, type, expr) => ({ name, type, expr });
  const shops = lookup('shops', [key('shop', 'primary', 'id'), key('person', 'foreign', 'owner_id')], { name: 'size' });
  const people = lookup('people', [key('person', 'primary', 'id')], { name: 'town' });
  const seeds = {
    'seeds/shops.csv': 'id,owner_id,size,group\n1,2,big,a\n2,2,small,b',
    'seeds/people.csv': 'id,town\n1,Ulm\n2,Gap',
  };

  async function imported(files) {
    const project = projectWith({ ...seeds, ...files });
    const report = await importInto(project);
    await project.build();
    return { project, report };
  }

  test('a table that is reached in two roles gives two dimensions', async () => {
    const entities = [key('shop', 'foreign', 'shop_id'), key('person', 'foreign', 'seller_id')];
    const { project } = await imported(
      salesModel({ entities, dimensions: [{ name: 'group', type: 'categorical' }] }, shops, people),
    );
    expect(await slices(project, 'amount', 'town')).toEqual({ Ulm: 15 });
    expect(await slices(project, 'amount', 'shop__person__town')).toEqual({ Gap: 15 });
    expect(await slices(project, 'amount', 'group')).toEqual({ a: 10, b: 5 });
  });

  test("a joined dimension does not take the name of the fact's own date", async () => {
    const namesake = { ...shops, dimensions: [{ name: 'sold_on', type: 'categorical', expr: 'size' }] };
    const { project } = await imported(salesModel({ entities: [key('shop', 'foreign', 'shop_id')] }, namesake));
    expect((await project.dimensions()).map(({ name }) => name).sort()).toEqual(['person', 'shop', 'shop__sold_on']);
  });

  test('a computed key is listed, with the metrics that need it', async () => {
    const { report } = await imported({
      ...salesModel({ entities: [key('shop', 'foreign', 'shop_id + 0')] }, shops),
      'models/metrics.yml': metricsFile({ big: simple('amount', "{{ Dimension('shop__size') }} = 'big'") }),
    });
    expect(report.findings.filter((it) => it.outcome === 'left out').map(({ what }) => what)).toEqual([
      'metric "big"',
      'the join from "sales" to "shops"',
      'semantic model "shops"',
    ]);
  });

  test('partitions are matched, and a join that cannot match them gives no dimensions', async () => {
    const partition = { name: 'group', type: 'categorical', is_partition: true };
    const daily = { ...shops, dimensions: [...shops.dimensions, partition] };
    const entities = [key('shop', 'foreign', 'shop_id')];
    const rows = { 'seeds/shops.csv': 'id,owner_id,size,group\n1,2,big,a\n1,2,tiny,b\n2,2,small,b' };
    const matched = await imported({ ...rows, ...salesModel({ entities, dimensions: [partition] }, daily) });
    expect(await slices(matched.project, 'amount', 'size')).toEqual({ big: 10, small: 5 });
    const { report } = await imported({ ...rows, ...salesModel({ entities }, daily) });
    expect(reasons(report, 'the dimensions of "shops" for "sales"', 'left out')).toEqual([
      expect.stringContaining('may repeat'),
    ]);
  });

  test('rows dated by month are built from the month up', async () => {
    const month = { name: 'sold_in', expr: 'sold_on', type: 'time', type_params: { time_granularity: 'month' } };
    const { project, report } = await imported(
      salesModel({ dimensions: [month], defaults: { agg_time_dimension: 'sold_in' } }),
    );
    expect(parse(read(project, 'metrics/sales.yml')).facts[0].grains).toEqual(['month', 'quarter', 'year']);
    expect(await totals(project, ['amount'])).toEqual({ amount: [10, 5] });
    expect(reasons(report, 'dimension "sold_in"', 'differs')).toHaveLength(1);
  });
});

test('semantic models and metrics can stand in the entries of models', async () => {
  const project = projectWith({
    ...SHOP_SEEDS,
    'dbt_project.yml': 'name: shop',
    'profiles.yml': 'shop: { outputs: { default: { type: duckdb } } }',
    'models/marts.yml': `
models:
  - name: orders
    semantic_model: { enabled: "{{ var('on') }}", name: purchases }
    agg_time_dimension: ordered_at
    columns:
      - { name: id, entity: { type: primary, name: order } }
      - { name: customer_id, entity: { type: foreign, name: customer } }
      - { name: ordered_at, granularity: day, dimension: time }
      - { name: status, dimension: categorical }
      - { name: amount }
    derived_semantics:
      dimensions: [{ name: is_large, type: categorical, expr: amount >= 60 }]
    metrics:
      - { name: amount, label: "In {{ var('unit') }}", type: simple, agg: sum }
      - { name: large, type: simple, agg: average, expr: amount, fill_nulls_with: 0, filter: "{{ Dimension('order__is_large') }}" }
      - { name: last_day, agg: sum, expr: amount, non_additive_dimension: { name: ordered_at, window_agg: max, group_by: [customer] } }
      - { name: buyers, agg: count_distinct, expr: customer_id, hidden: true }
      - { name: so_far, type: cumulative, input_metric: large }
  - name: customers
    semantic_model: true
    columns:
      - { name: id, entity: { type: primary, name: customer } }
      - { name: country_code, description: Where they live., dimension: { type: categorical, name: country } }
  - name: items
    metrics: [{ name: cost, agg: sum }]
metrics:
  - { name: per_buyer, type: ratio, numerator: amount, denominator: buyers }
  - { name: doubled, type: derived, expr: a * 2, input_metrics: [{ name: amount, alias: a }] }
  - { name: again, type: conversion, entity: customer, calculation: conversions, base_metric: large, conversion_metric: buyers }
`,
  });
  const report = await importInto(project);
  await project.build();
  const expected = {
    amount: [180, 0, 80],
    large: [100, 0, 60],
    last_day: [80, null, 80],
    so_far: [100, 100, 80],
    per_buyer: [90, null, 40],
    doubled: [360, 0, 160],
    again: [1, 0, 1],
  };
  expect(await totals(project, Object.keys(expected))).toEqual(expected);
  expect(await slices(project, 'amount', 'country')).toEqual({ de: 150, fr: 50, null: 60 });
  expect((await project.metrics())[0]).toMatchObject({ name: 'amount', label: 'In euros', fact: 'purchases' });
  expect(await project.dimensions()).toContainEqual(expect.objectContaining({ description: 'Where they live.' }));
  expect(reasons(report, 'metric "cost"', 'left out')).toEqual([expect.stringContaining('semantic model "items"')]);
  expect(reasons(report, 'metric "buyers"', 'differs')).toContainEqual(expect.stringContaining('hidden'));
});

describe('the folder', () => {
  test('a changed file is replaced only by force, and nothing is written before that', async () => {
    const project = projectWith({ ...SHOP, 'metrics/visits.yml': '# mine\n' });
    await expect(importInto(project)).rejects.toThrow('metrics/visits.yml:1:1: The import would change this file.');
    expect(readdirSync(join(project.directory, 'metrics'))).toEqual(['visits.yml']);
    expect(read(project, 'metrics/visits.yml')).toBe('# mine\n');
    expect((await importInto(project, { force: true })).files).toContainEqual({
      path: 'metrics/visits.yml',
      state: 'replaced',
    });
    write(project, { 'metrics/items.yml': read(project, 'metrics/items.yml').replaceAll('\n', '\r\n') });
    expect((await importInto(project)).files.map(({ state }) => state)).toEqual(Array(4).fill('unchanged'));
  });

  test('a link is not written through', async () => {
    const project = projectWith({ ...salesModel(), 'notes.txt': 'mine', 'metrics/.keep': '' });
    symlinkSync(join(project.directory, 'notes.txt'), join(project.directory, 'metrics/sales.yml'));
    await importInto(project, { force: true });
    expect(read(project, 'notes.txt')).toBe('mine');
    expect(read(project, 'metrics/sales.yml')).toContain('name: amount');
  });

  test("a metric's name that is taken stops the import, and a fact's is avoided", async () => {
    const mine = (name) => ({
      'metrics/mine.yml': {
        facts: [{ name: 'Sales', model: 'sales', anchor_date: 'sold_on' }],
        metrics: [{ name, fact: 'Sales', agg: 'count' }],
      },
    });
    const project = projectWith({ ...salesModel(), ...mine('AMOUNT') });
    await expect(importInto(project, { force: true })).rejects.toThrow(
      '"amount" is already defined at metrics/mine.yml:6.',
    );
    await importInto(write(project, mine('sold')));
    await project.build();
    expect(await totals(project, ['amount', 'sold'])).toEqual({ amount: [10, 5], sold: [1, 1] });
  });

  test('names cannot lead out of it, nor out of a comment', async () => {
    const project = projectWith(salesModel({ name: '../../up\nfacts: 1' }));
    expect((await importInto(project)).files).toEqual([{ path: 'metrics/up_facts_1.yml', state: 'created' }]);
    expect(Object.keys(parse(read(project, 'metrics/up_facts_1.yml')))).toEqual(['facts', 'metrics']);
  });
});

test.each([
  ['metrics: 3', '1:10: Expected a list'],
  ['metrics:\n  - type: simple', '2:5: Each metric needs "name"'],
  ['metrics:\n  - { name: a, type: simpel, type_params: { measure: b } }', '2:22: Unknown type of metric "simpel"'],
  ['metrics:\n  - { name: a, type: ratio, type_params: { numerator: b } }', '2:42: The metric "a" needs "denominator"'],
  [
    'metrics:\n  - { name: a, type: ratio, numerator: a, denominator: a }',
    '2:13: Metrics depend on each other: a -> a',
  ],
  ['metrics:\n  - { name: a, agg: sum }', '2:13: The metric "a" needs "type_params"'],
  [
    'metrics:\n  - &a { name: a, type: simple, type_params: { measure: b } }\n  - *a',
    '2:16: The metric "a" is already defined',
  ],
  [
    'semantic_models:\n  - name: a\n    model: ref("a")\n    measures: [{ name: b, agg: mean }]',
    '4:32: Unknown agg "mean"',
  ],
])('bad input is refused with its place: %j', async (text, message) => {
  const project = projectWith({ ...salesModel(), 'models/bad.yml': text });
  await expect(importInto(project)).rejects.toThrow(`models/bad.yml:${message}`);
  expect(existsSync(join(project.directory, 'metrics'))).toBe(false);
});

test('a project without semantic models is refused', async () => {
  await expect(importInto(projectWith({ 'models/a.yml': 'models: [{ name: a }]' }))).rejects.toThrow(
    'no semantic models',
  );
});

test('settings for metrics in dbt_project.yml are listed, and the command prints the report', () => {
  const { status, stdout } = cli(
    projectWith({ ...salesModel(), ...dbt({ metrics: { '+enabled': false } }) }),
    'import',
  );
  expect([status, stdout]).toEqual([
    0,
    expect.stringMatching(/created +metrics\/sales.yml.*dbt_project.yml:3:1: "metrics".*Imported 1 of 1 metric/s),
  ]);
});
