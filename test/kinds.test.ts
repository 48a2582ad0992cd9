// The edges of each kind of metric, on rows few enough to work out by hand.
import { describe, expect, test } from 'vitest';
import { built, problemsOf, sales, totals } from './support/projects.js';

describe('a conversion', () => {
  const funnel = (steps, keys = {}, within = '7 days') => ({
    where: "event = 'a'",
    conversion: { entity: 'who', within, steps: steps.map((event) => ({ where: `event = '${event}'` })) },
    ...keys,
  });
  const converted = async (lines, metric, question) =>
    (await totals(await built(sales(`day,who,event\n${lines.join('\n')}`, { m: metric })), ['m'], question)).m;

  test.each([
    ['is credited to the period of the first step', ['2024-01-31,1,a', '2024-02-02,1,b'], [1, 0]],
    ['gives one B to the latest A alone', ['2024-01-30,1,a', '2024-02-01,1,a', '2024-02-02,1,b'], [0, 1]],
    ['counts an A once, however many Bs follow', ['2024-01-01,1,a', '2024-01-02,1,b', '2024-01-03,1,b'], [1]],
    [
      'takes the last day of the limit, and no later one',
      ['2024-01-01,1,a', '2024-01-08,1,b', '2024-01-01,2,a', '2024-01-09,2,b'],
      [1],
    ],
    [
      'takes a B on the same day, but not an earlier one',
      ['2024-01-02,1,b', '2024-01-02,1,a', '2024-01-01,2,b', '2024-01-02,2,a'],
      [1],
    ],
    ['counts only one of two identical As', ['2024-01-01,1,a', '2024-01-01,1,a', '2024-01-02,1,b'], [1]],
    ['never matches null entities', ['2024-01-01,,a', '2024-01-02,,b', '2024-01-02,1,a'], [0]],
  ])('%s', async (_, lines, expected) => {
    expect(await converted(lines, funnel(['b'], { agg: 'count' }))).toEqual(expected);
  });

  test('counts entities unless it has an agg', async () => {
    const twice = ['2024-01-01,1,a', '2024-01-02,1,b', '2024-01-20,1,a', '2024-01-21,1,b'];
    expect([await converted(twice, funnel(['b'])), await converted(twice, funnel(['b'], { agg: 'count' }))]).toEqual([
      [1],
      [2],
    ]);
  });

  test('needs its steps in order, all within the limit from the first', async () => {
    const inOrder = ['2024-01-01,1,a', '2024-01-02,1,b', '2024-01-03,1,c'];
    const backwards = ['2024-01-01,2,a', '2024-01-02,2,c', '2024-01-03,2,b'];
    const slow = ['2024-01-01,3,a', '2024-01-07,3,b', '2024-01-10,3,c'];
    expect(await converted([...inOrder, ...backwards, ...slow], funnel(['b', 'c']))).toEqual([1]);
  });

  test('does not let a row be its own next step', async () => {
    expect(await converted(['2024-01-01,1,a', '2024-01-01,2,a', '2024-01-05,2,a'], funnel(['a']))).toEqual([1]);
  });

  test('can be limited to minutes', async () => {
    const lines = [
      '2024-01-01 23:50:00,1,a',
      '2024-01-02 00:20:00,1,b',
      '2024-01-01 10:00:00,2,a',
      '2024-01-01 10:30:01,2,b',
    ];
    expect(await converted(lines, funnel(['b'], {}, '30 minutes'), { grain: 'day' })).toEqual([1, 0]);
  });

  test("is partial past the last date of a later step's fact, which adds no periods", async () => {
    const fact = (name) => ({ name, model: name, anchor_date: 'day' });
    const project = await built({
      'seeds/visits.csv': 'day,who\n2024-01-31,1\n2024-03-31,2',
      'seeds/orders.csv': 'day,who\n2023-06-01,3\n2024-02-01,1',
      'metrics/m.yml': {
        facts: [fact('visits'), fact('orders')],
        metrics: [
          { name: 'm', fact: 'visits', conversion: { entity: 'who', within: '1 day', steps: [{ fact: 'orders' }] } },
        ],
      },
    });
    expect(await project.query({ metrics: ['m'] })).toMatchObject({
      partial: [false, true, true],
      series: [{ values: [1, 0, 0] }],
    });
  });

  test('compares by day where one fact has no times, and filters only the first step', async () => {
    const project = await built({
      'seeds/visits.csv': 'seen,who,page\n2024-01-01 15:00:00,1,ad\n2024-01-01 15:00:00,2,home',
      'seeds/orders.csv': 'day,buyer,page\n2024-01-01,1,cart\n2024-01-01,2,ad',
      'metrics/m.yml': {
        facts: [
          { name: 'visits', model: 'visits', anchor_date: 'seen', dimensions: { page: 'page' } },
          { name: 'orders', model: 'orders', anchor_date: 'day', dimensions: { page: 'page' } },
        ],
        metrics: [
          {
            name: 'm',
            fact: 'visits',
            conversion: { entity: 'who', within: '1 day', steps: [{ fact: 'orders', entity: 'buyer' }] },
          },
        ],
      },
    });
    expect([
      await totals(project, ['m']),
      await totals(project, ['m'], { where: [{ dimension: 'page', in: ['ad'] }] }),
    ]).toEqual([{ m: [2] }, { m: [1] }]);
  });
});

describe('retention', () => {
  const of = (value, keys) => ({ retention: { entity: 'who', value, ...keys } });

  test('of a balance ignores customers won and lost within the period, so it stays between 0 and 1', async () => {
    const keys = { cohort: 'present_at_start', balance: 'amount' };
    const project = await built(
      sales(
        'day,who,amount\n2024-01-05,1,10\n2024-01-05,2,30\n2024-02-02,3,500\n2024-02-20,3,-500\n2024-02-10,1,15\n2024-02-29,2,-30',
        {
          gross: of('gross_rate', keys),
          net: of('net_rate', keys),
          logos: of('active_rate', keys),
          trailing: "rolling(net, '10 days')",
        },
      ),
    );
    expect(await totals(project, ['gross', 'net', 'logos', 'trailing'])).toEqual({
      gross: [null, 10 / 40],
      net: [null, 25 / 40],
      logos: [null, 0.5],
      trailing: [1, 25 / 555],
    });
  });

  test('of activity looks at one later period, and waits until that is over', async () => {
    const project = await built(
      sales(
        'day,who,amount\n2024-01-05,1,10\n2024-01-06,2,10\n2024-02-01,3,7\n2024-02-09,1,4\n2024-03-01,2,1\n2024-03-31,3,7\n2024-04-02,1,1',
        {
          back: of('active_rate', { cohort: 'first_seen', after: 1 }),
          spent: of('amount', { cohort: 'first_seen', after: 2, amount: 'amount' }),
          stayed: of('active', { cohort: 'present_at_start' }),
        },
      ),
    );
    expect(await totals(project, ['back', 'spent', 'stayed'])).toEqual({
      back: [0.5, 1, null, null],
      spent: [1, null, null, null],
      stayed: [0, 1, 1, 0],
    });
    expect(await project.cohorts({ metric: 'back', to: '2024-02-01' })).toEqual([
      { date: '2024-01-01', slice: {}, size: 2, values: [1, 0.5, 0.5, null] },
      { date: '2024-02-01', slice: {}, size: 1, values: [1, 1, null] },
    ]);
    const [{ rows }] = await project.factRows({ metric: 'back', date: '2024-01-01' });
    expect(rows).toEqual([
      ['2024-01-05', 1],
      ['2024-01-06', 2],
      ['2024-02-09', 1],
    ]);
  });
});

describe('a join by validity dates', () => {
  const files = (versions, keys, days = ['2024-01-15', '2024-01-31 23:59:59', '2024-02-01', '2024-03-01']) => ({
    ...sales(`day,who,amount\n${days.map((day, at) => `${day},1,${10 ** at}`).join('\n')}`, undefined, {
      joins: [{ model: 'tiers', keys: { who: 'id' }, valid_from: 'since', ...keys }],
      dimensions: { tier: 'tiers.tier' },
    }),
    'seeds/tiers.csv': `id,tier,since,until\n${versions.join('\n')}`,
  });
  const [TO, THROUGH] = [{ valid_to: 'until' }, { valid_through: 'until' }];

  test.each([
    [TO, ['1,a,2024-01-01,2024-02-01', '1,b,2024-02-01,'], { a: 11, b: 1100 }],
    [TO, ['1,a,,2024-02-01', '1,x,2024-02-01,2024-02-01', '1,b,2024-02-01,9999-12-31'], { a: 11, b: 1100 }],
    [TO, ['1,a,2024-01-20,2024-02-01', '1,b,2024-02-10,2024-03-01'], { a: 10, null: 1101 }],
    [TO, ['1,a,2024-01-01,'], { a: 1111 }],
    [THROUGH, ['1,a,2024-01-01,2024-01-31', '1,b,2024-02-01,2024-02-29'], { a: 11, b: 100, null: 1000 }],
    [{}, ['1,a,2024-01-20,', '1,b,2024-02-01,'], { a: 10, b: 1100, null: 1 }],
  ])('%j over %j', async (keys, versions, expected) => {
    const project = await built(files(versions, keys));
    // Once as it was built, and once from the rows.
    for (const where of [[], [{ dimension: 'tier', notIn: ['none'] }]]) {
      const { series } = await project.query({ metrics: ['revenue'], grain: 'year', by: ['tier'], where });
      expect(Object.fromEntries(series.map(({ slice, values }) => [slice.tier, values[0]]))).toEqual(expected);
    }
  });

  test.each([
    [
      TO,
      ['1,a,2024-01-01,2024-02-05', '1,b,2024-02-01,'],
      'overlap in "tiers": 1 (from 2024-01-01 until 2024-02-05, and another from 2024-02-01)',
    ],
    [TO, ['1,a,2024-01-01,', '1,b,2024-02-01,'], 'until no end, and another from 2024-02-01'],
    [{}, ['1,a,2024-01-01,', '1,b,2024-01-01,'], 'Versions overlap'],
    [THROUGH, ['1,a,2024-01-01,2024-02-01', '1,b,2024-02-01,'], 'use "valid_to"'],
    [TO, ['1,a,2024-01-01,2024-01-31', '1,b,2024-02-01,'], 'use "valid_through"'],
    [TO, ['1,a,2024-03-01,2024-02-01'], 'end before they start'],
    [{ ...TO, valid_from: undefined }, ['1,a,2024-01-01,'], 'needs "valid_from"'],
    [{ valid_from: 'tier' }, ['1,a,2024-01-01,'], 'must be a date or timestamp'],
  ])('%j over %j stops the build', async (keys, versions, message) => {
    expect(await problemsOf(files(versions, keys))).toEqual([expect.stringContaining(message)]);
  });
});

describe('a time zone', () => {
  test("holds for instants, for plain timestamps among them, and for the project's own SQL", async () => {
    const files = sales(
      'day,amount\n2024-03-31T21:59:00Z,1\n2024-03-31T22:00:00Z,10\n2024-03-31 23:30:00,100\n2024-01-31T22:30:00Z,1000',
      undefined,
      { dimensions: { hour: 'hour(day)', instant: 'day' }, slices: [] },
    );
    const project = await built({ ...files, 'metricube.yml': 'timezone: Europe/Berlin' });
    const where = [{ dimension: 'hour', in: ['23'] }];
    expect(await totals(project, ['revenue'])).toEqual({ revenue: [1000, 0, 101, 10] });
    expect(await totals(project, ['revenue'], { where })).toEqual({ revenue: [1000, 0, 101, 0] });
    expect(await totals(project, ['revenue'], { where: [{ dimension: 'instant', lte: '2024-03-31' }] })).toEqual({
      revenue: [1000, 0, 101, 0],
    });
    expect(await project.dimensionValues({ dimension: 'instant', first: 1 })).toEqual(['2024-01-31T22:30:00Z']);
  });
});

test('a range that starts at a midnight which came twice keeps both', async () => {
  const files = sales('day,amount\n2024-10-01T12:00:00Z,1\n2024-11-03T04:30:00Z,2\n2024-11-03T05:30:00Z,3', {
    kinds: { agg: 'count_distinct', expr: 'amount' },
  });
  const project = await built({ ...files, 'metricube.yml': 'timezone: America/Havana' });
  expect(await totals(project, ['kinds'], { grain: 'all', from: '2024-11-03' })).toEqual({ kinds: [2] });
});

test('percentiles of money are exact', async () => {
  const metrics = {
    middle: { agg: 'median', expr: 'amount' },
    high: { agg: 'percentile', expr: 'amount', percentile: 0.9 },
    gap: 'high - middle - 0.04',
  };
  const project = await built(sales('day,amount\n2024-01-01,10.10\n2024-01-02,10.20', metrics));
  expect(await totals(project, ['middle', 'high', 'gap'])).toEqual({ middle: [10.15], high: [10.19], gap: [0] });
});

describe('windows', () => {
  test('over doubles lose nothing to a huge value that has left the window', async () => {
    const project = await built(
      sales('day,amount\n2024-01-01,1.0e+30\n2024-01-05,1.5e-9\n2024-01-06,1e-9', {
        a: { agg: 'sum', expr: 'amount' },
        recent: "rolling(a, '2 days')",
      }),
    );
    expect((await totals(project, ['recent'], { grain: 'day' })).recent).toEqual([
      1e30,
      1e30,
      0,
      0,
      1.5e-9,
      1.5e-9 + 1e-9,
    ]);
  });

  test('that double with each nested offset are refused at once', async () => {
    const metrics = { a: { agg: 'count' }, f0: "rolling(a, '7 days')" };
    for (let at = 1; at < 30; at++) metrics[`f${at}`] = `prior(f${at - 1}) + prior(f${at - 1}, '1 year')`;
    await expect(built(sales('day\n2024-01-01', metrics))).rejects.toThrow('over 100 different windows');
  });
});
