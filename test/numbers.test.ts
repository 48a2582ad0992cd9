import { describe, expect, test } from 'vitest';
import { built, problemsOf, projectWith, sales, totals } from './support/projects.js';

const sum = (expr, where?) => ({ agg: 'sum', expr, where });

/** The metrics over a model of the given rows, all on one day. */
async function over(columns, rows, metrics, fact?) {
  const project = await built({
    'metrics/m.yml': sales('', metrics, fact)['metrics/metrics.yml'],
    'models/sales.sql': `select date '2024-01-01' as day, * from (values ${rows}) t(${columns})`,
  });
  const values = await totals(project, Object.keys(metrics));
  return Object.fromEntries(Object.entries(values).map(([name, [value]]) => [name, value]));
}

describe('money is exact', () => {
  const parts = { a: sum('x', 'k = 1'), b: sum('x', 'k = 2'), c: sum('x', 'k = 3') };

  test.each(['decimal(9, 2)', 'double', 'float'])('through constant factors, for %s', async (type) => {
    const rows = `(1, 0.1::${type}), (2, 0.2::${type}), (3, 0.3::${type})`;
    const formulas = {
      plain: 'a + b - c',
      twelfths: 'a / 12 + b / 12 - c / 12',
      taxed: 'a * 1.19 + b * 1.19 - 1.19 * c',
      products: 'a * c + b * c - c * c',
      picked: 'greatest(a, 0) + abs(-b) - coalesce(c, 1)',
      rate: 'a / twelfths',
    };
    const values = await over('k, x', rows, { ...parts, ...formulas });
    expect(values).toMatchObject({ plain: 0, twelfths: 0, taxed: 0, products: 0, picked: 0, rate: null });
  });

  test('in an expression over doubles', async () => {
    const rows = '(0.1::double, 3, 0.3::double), (1.1::double, 3, 3.3::double)';
    const metrics = { owed: sum('price * quantity - paid'), cents: sum('quantity / 10'), net: 'cents - 0.6' };
    expect(await over('price, quantity, paid', rows, metrics)).toMatchObject({ owed: 0, net: 0 });
  });

  test('for doubles near 1e12 beside millionths', async () => {
    const rows = ['123456789012.34', '-123456789012', '-0.34', '0.000001'].map((it) => `('${it}'::double)`);
    expect(await over('x', rows, { s: sum('x') })).toEqual({ s: 0.000001 });
  });

  test('on the rows of a metric, whatever other rows hold', async () => {
    const rows = "(1, 0.1::double), (1, 0.2::double), (1, -0.3::double), (2, pi()), (2, 'nan'::double)";
    expect(await over('k, x', rows, { a: sum('x', 'k = 1'), b: sum('x', 'k = 2') })).toEqual({ a: 0, b: null });
  });

  test('when choosing between numbers with different decimals', async () => {
    const metrics = { cents: sum('x'), top: { agg: 'max', expr: 'n' }, fine: sum('y') };
    const formulas = { a: 'least(cents, top)', b: 'coalesce(fine, top)', c: 'least(cents, fine)', d: 'fine + top' };
    const values = await over('x, y, n', '(0.25, 0.123456, 7)', { ...metrics, ...formulas });
    expect(values).toMatchObject({ a: 0.25, b: 0.123456, c: 0.123456, d: 7.123456 });
  });
});

test('other doubles are never rounded away', async () => {
  const metrics = { tiny: sum('x'), huge: sum('y'), product: sum('x * y') };
  expect(await over('x, y', '(1e-9::double, 1e300::double)', metrics)).toEqual({
    tiny: 1e-9,
    huge: 1e300,
    product: 1e-9 * 1e300,
  });
});

test('what is not finite is null, and cannot turn finite again', async () => {
  const formulas = {
    overflow: 'a * a',
    inverse: '1 / (a * a)',
    root: 'power(-a, 0.5)',
    fallback: 'coalesce(a * a, 7)',
    one: 'power(a / 0, 0)',
    low: 'least(a * a, 1)',
  };
  const values = await over('x', '(1e200::double)', { a: sum('x'), ...formulas });
  expect(values).toEqual({ a: 1e200, overflow: null, inverse: null, root: null, fallback: 7, one: null, low: null });
});

test('narrow and unsigned integers do not overflow in formulas', async () => {
  const metrics = {
    low: { agg: 'min', expr: 'x' },
    high: { agg: 'max', expr: 'x' },
    below: 'low - high',
    cubed: 'high * high * high',
    big: 'high * 100000 * 100000',
  };
  expect(await over('x', '(1::utinyint), (200::utinyint)', metrics)).toMatchObject({
    below: -199,
    cubed: 8e6,
    big: 2e12,
  });
});

test('exact arithmetic that overflows stops the build and names the formula', async () => {
  const failed = over('x', `(${10n ** 25n})`, { a: sum('x'), squared: 'a * a' });
  await expect(failed).rejects.toThrow(/38 digits .* squared = a \* a.* to double/);
  expect((await over('x', `(${10n ** 25n})`, { a: sum('x::double'), squared: 'a * a' })).squared).toBe(1e25 * 1e25);
});

test('operators keep their precedence and order', async () => {
  const formulas = {
    p: 'a - (a - 1)',
    q: 'a - -a',
    r: '12 / (a / 2)',
    s: '-(a + 1) * 2',
    t: 'a / 4 / 2',
    u: '2 * (a / a + 1)',
    v: 'a / -2',
  };
  expect(await over('x', '(6)', { a: sum('x'), ...formulas })).toMatchObject({
    p: 1,
    q: 12,
    r: 4,
    s: -14,
    t: 0.75,
    u: 4,
    v: -3,
  });
});

test('true counts as 1, and count skips nulls of any type', async () => {
  const metrics = {
    share: { agg: 'avg', expr: 'paid' },
    named: { agg: 'count', expr: 'name' },
    all: { agg: 'count', expr: '*' },
  };
  expect(await over('paid, name', "(true, 'a'), (false, null), (true, 'b'), (true, null)", metrics)).toEqual({
    share: 0.75,
    named: 2,
    all: 4,
  });
});

test('an expression is not run on rows that its filters leave out', async () => {
  const rows = "('a', '1'), ('b', '2'), ('c', '4'), ('note', 'hello'), ('test', 'oops')";
  const metrics = Object.fromEntries(['a', 'b', 'c'].map((k) => [k, sum('cast(v as integer)', `k = '${k}'`)]));
  const others = { short: sum('cast(v as integer)', 'length(v) = 1') };
  expect(await over('k, v', rows, { ...metrics, ...others })).toEqual({ a: 1, b: 2, c: 4, short: 7 });
  expect(await over('k, v', rows, { s: sum('cast(v as integer)') }, { where: 'length(k) = 1' })).toEqual({ s: 7 });
});

test('SQL with comments, line breaks and lambdas means what it says', async () => {
  const metrics = {
    a: sum('x -- the amount', "k = 'one\ntwo' -- two lines"),
    b: sum('list_sum(list_transform([1, 2], lambda n: n * x))', "k = 'z' or k = 'y'"),
    c: sum("cast(doc ->> 'n' as integer)", 'x in (select 2)'),
  };
  expect(await over('k, x, doc', `('one\ntwo', 1, '{}'), ('z', 2, '{"n": 5}')`, metrics)).toEqual({ a: 1, b: 6, c: 5 });
});

test('metrics and dimensions may be named like the columns of the cube', async () => {
  const names = [
    'anchor_date',
    'slice_id',
    'date_grain',
    'metric_value',
    'period',
    'request',
    'constructor',
    'true',
    'this',
  ];
  const metrics = {
    last_day: sum('amount'),
    ...Object.fromEntries(names.map((it) => [it, 'cumulative(last_day)'])),
    total: names.join(' + '),
  };
  const project = await built(
    sales('day,k,amount\n2024-01-01,a,1\n2024-02-01,a,2', metrics, { dimensions: { anchor_date: 'k', slicing: 'k' } }),
  );
  expect(await totals(project, ['slice_id', 'total'], { by: ['anchor_date'] })).toEqual({
    slice_id: [1, 3],
    total: [9, 27],
  });
});

describe('dates', () => {
  test('an instant falls on its UTC day, and a plain timestamp on its own', async () => {
    const project = await built(
      sales('day,amount\n2024-01-31T23:30:00-05:00,1\n2024-02-01T00:30:00+02:00,10\n2024-01-31 23:59:59,100'),
    );
    expect(await totals(project, ['revenue'])).toEqual({ revenue: [110, 1] });
  });

  test('rows without a date are counted in a note and in no period', async () => {
    const project = projectWith(sales('day,amount\n2024-01-31,1\n,10\n,100'));
    expect((await project.build()).notes).toEqual([expect.stringContaining('2 rows have a null anchor date')]);
    expect(await totals(project, ['revenue'])).toEqual({ revenue: [1] });
  });

  test('a fact with no rows has no dates', async () => {
    const project = await built(sales('day,amount\n', { revenue: sum('amount'), all: 'cumulative(revenue)' }));
    expect(await project.query({ metrics: ['all'] })).toMatchObject({
      dates: [],
      partial: [],
      series: [{ metric: 'all', slice: {}, values: [] }],
    });
  });

  test.each(["'9999-12-31'", "'0001-01-01'", "'infinity'"])('a stray %s is refused', async (day) => {
    const files = {
      ...sales('day,amount\n2024-01-01,1\n2024-01-02,2', undefined, {
        anchor_date: `if(amount = 1, day, ${day})::timestamptz`,
      }),
    };
    const [problem] = await problemsOf(files);
    expect(problem).toMatch(/within 150 years. This row is far from the rest:\n +day=2024-01-02, amount=2 Leave/);

    // The hint works as it stands.
    files['metrics/metrics.yml'].facts[0].where = /such as: (.*)\.$/.exec(problem)[1];
    expect(await totals(await built(files), ['revenue'])).toEqual({ revenue: [1] });
  });
});

describe('dimensions', () => {
  test('values are text, and equal numbers read alike', async () => {
    const dimensions = {
      flag: 'true',
      date: "date '2024-01-05'",
      time: "timestamp '2024-01-05 10:00:00'",
      instant: "timestamptz '2024-01-05 10:00:00+02'",
      decimal: '100.00',
      double: '100::double',
      fraction: '0.50',
      empty: "''",
    };
    const by = Object.keys(dimensions);
    const project = await built(sales('day,amount\n2024-01-01,1', undefined, { dimensions, slices: [by] }));
    expect((await project.query({ metrics: ['revenue'], by })).series[0].slice).toEqual({
      flag: 'true',
      date: '2024-01-05',
      time: '2024-01-05T10:00:00',
      instant: '2024-01-05T08:00:00Z',
      decimal: '100',
      double: '100',
      fraction: '0.5',
      empty: '',
    });
  });

  test('slices are ordered by number, then text, then null', async () => {
    const csv = ['day,k,amount', ...['b', '10', '', 'a', '9'].map((k) => `2024-01-01,${k},1`)].join('\n');
    const project = await built(sales(csv, undefined, { dimensions: { k: null } }));
    const { series } = await project.query({ metrics: ['revenue'], by: ['k'] });
    expect(series.map(({ slice }) => slice.k)).toEqual(['9', '10', 'a', 'b', null]);
  });
});

describe('joins', () => {
  const rows = (ids) => ['day,id,customer,amount', ...ids.map((id, at) => `2024-01-01,${at + 100},${id},1`)].join('\n');
  const joined = (ids, customers, metrics?) => ({
    ...sales(rows(ids), metrics, {
      joins: [{ model: 'customers', keys: { customer: 'id' } }],
      dimensions: { tier: 'customers.tier' },
    }),
    'seeds/customers.csv': `id,tier\n${customers}`,
  });
  const byTier = async (project, metric = 'revenue') =>
    (await project.query({ metrics: [metric], by: ['tier'] })).series.map(({ slice, values }) => [
      slice.tier,
      values[0],
    ]);

  test("an unqualified column is the fact's own", async () => {
    const project = await built(
      joined([1, 2], '1,gold', { ids: sum('(id) + /* é */ ( "ID" ) + customers.id', "'é' <> '' and id > 0") }),
    );
    expect(await byTier(project, 'ids')).toEqual([
      ['gold', 201],
      [null, 0],
    ]);
  });

  test('a small table looked up many times gives the same slices', async () => {
    expect(await byTier(await built(joined([...Array(40).fill(1), 2, 3, 4], "1,gold\n2,O'Neil\n3,")))).toEqual([
      ["O'Neil", 1],
      ['gold', 40],
      [null, 2],
    ]);
    expect(await byTier(await built(joined(Array(40).fill(1), '1,')))).toEqual([[null, 40]]);
  });

  test('number keys match text keys', async () => {
    expect(await byTier(await built(joined([1, 1, 2], '1,gold\nA7,silver')))).toEqual([
      ['gold', 2],
      [null, 1],
    ]);
  });

  test('keys that differ only by leading zeros are refused', async () => {
    expect(await problemsOf(joined([7], '007,gold'))).toEqual([
      expect.stringMatching(/has "007".*without the leading zeros/),
    ]);
  });

  test('one table can be joined twice under two names', async () => {
    const joins = ['buyer', 'seller'].map((name) => ({ model: 'people', as: name, keys: { [`${name}_id`]: 'id' } }));
    const project = await built({
      ...sales('day,buyer_id,seller_id,amount\n2024-01-01,1,2,5', undefined, {
        joins,
        dimensions: { route: 'seller.city || buyer.city' },
      }),
      'seeds/people.csv': 'id,city\n1,B\n2,A',
    });
    expect((await project.query({ metrics: ['revenue'], by: ['route'] })).series).toEqual([
      { metric: 'revenue', slice: { route: 'AB' }, values: [5] },
    ]);
  });
});

describe('large projects', () => {
  test('many filters, wide formulas and a long chain that doubles at every step', async () => {
    const kinds = Array.from({ length: 70 }, (_, k) => k);
    const metrics: Record<string, unknown> = Object.fromEntries(kinds.map((k) => [`k${k}`, sum('amount', `k = ${k}`)]));
    metrics.c0 = kinds.map((k) => `k${k}`).join(' + ');
    for (let step = 1; step <= 100; step++) metrics[`c${step}`] = `c${step - 1} + c${step - 1}`;
    const project = await built(
      sales(['day,k,amount', ...kinds.map((k) => `2024-01-01,${k},${k}.5`)].join('\n'), metrics),
    );
    const total = (69 * 70) / 2 + 35;
    expect(await totals(project, ['k31', 'c0', 'c100'])).toEqual({
      k31: [31.5],
      c0: [total],
      c100: [total * 2 ** 100],
    });
  });

  const wide = (metrics) => ({
    'metrics/m.yml': sales('', metrics, { dimensions: { id: 'id' } })['metrics/metrics.yml'],
    'models/sales.sql': "select date '2015-01-01' + (id % 3650)::int as day, id, 2 as amount from range(50000) t(id)",
  });

  test('a dimension with many values costs only the cells that hold data', async () => {
    const project = await built(wide({ revenue: sum('amount'), half: 'revenue / 2' }));
    const { series } = await project.query({
      metrics: ['half'],
      by: ['id'],
      grain: 'day',
      from: '2015-01-02',
      to: '2015-01-03',
    });
    expect([series.length, series[1].values, series[3652].values, series[5].values]).toEqual([
      50_000,
      [1, 0],
      [0, 1],
      [0, 0],
    ]);
    await expect(project.query({ metrics: ['half'], by: ['id'], grain: 'day' })).rejects.toMatchObject({
      code: 'TOO_LARGE',
    });
    expect((await project.cube({ metrics: ['half'], by: ['id'], grain: 'day', first: 100_000 })).edges).toHaveLength(
      50_000,
    );
  });

  test('a running total over too many cells is refused before it is computed', async () => {
    expect(await problemsOf(wide({ revenue: sum('amount'), all: 'cumulative(revenue)' }))).toEqual([
      expect.stringMatching(/"all" has a value in every period .* over the limit of 100,000,000.*"slices"/),
    ]);
  });
});
