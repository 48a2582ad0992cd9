// What analysts ask, on rows few enough to work out by hand.
import { renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import supertest from 'supertest';
import { beforeAll, describe, expect, test } from 'vitest';
import { openProject } from '../src/index.js';
import { built, duckdb, graphqlClient, projectWith, quoted, sales, totals, write } from './support/projects.js';

const files = sales(
  `id,day,who,city,seats,signed,email,amount
1,2023-02-10,1,Bonn,9,2022-12-31 18:00:00,a@example.com,1
2,2024-01-10,1,Zürich,10,2023-01-01 09:00:00,a@example.com,10
3,2024-01-20,1,Bonn,100,2023-01-31 15:00:00,a@example.com,100
4,2024-02-05,2,O'Fallon 50%,9,2023-02-01 00:00:00,b@example.com,1000
5,2024-02-06,1,,,,a@example.com,10000`,
  {
    revenue: { agg: 'sum', expr: 'amount' },
    buyers: { agg: 'count_distinct', expr: 'who' },
    share: 'revenue / total(revenue)',
    recent: "rolling(buyers, '30 days')",
  },
  {
    dimensions: { city: 'city', seats: 'seats', signed: 'signed', long_id: '9007199254740992 + id' },
    slices: [['city', 'seats']],
  },
);

let project;
let ask;
beforeAll(async () => {
  project = await built(files);
  ask = await graphqlClient(project);
});

describe('filters', () => {
  test.each([
    [{ dimension: 'city', in: [] }, 0],
    [{ dimension: 'city', notIn: [] }, 11111],
    [{ dimension: 'city' }, 11111],
    [
      {
        dimension: 'city',
        or: [{ dimension: 'seats', in: ['10'] }, { dimension: 'seats' }, { dimension: 'city', in: [null] }],
      },
      10010,
    ],
    [{ dimension: 'city', notIn: ['Bonn'] }, 11010],
    [{ dimension: 'city', notIn: ['Bonn', null] }, 1010],
    [{ dimension: 'city', contains: 'ZÜ'.normalize('NFD') }, 10],
    [{ dimension: 'city', contains: '%' }, 1000],
    [{ dimension: 'city', contains: "'" }, 1000],
    [{ dimension: 'city', in: ["x' or true --", 'Bonn\0', '\\'] }, 0],
    [{ dimension: 'seats', gt: '9' }, 110],
    [{ dimension: 'seats', gte: '9', lt: '1e2' }, 1011],
    [{ dimension: 'long_id', gt: '9007199254740996' }, 10000],
    [{ dimension: 'signed', gte: '2023-01-01', lte: '2023-01-31' }, 110],
    [{ dimension: 'signed', lt: '2023-01-31T15:00' }, 11],
    [
      {
        dimension: 'seats',
        in: ['10'],
        or: [{ dimension: 'city', in: [null], or: [{ dimension: 'signed', lt: '2023-01-01' }] }],
      },
      10011,
    ],
  ])('%j', async (filter, revenue) => {
    expect(await totals(project, ['revenue'], { grain: 'all', where: [filter] })).toEqual({ revenue: [revenue] });
  });

  test.each([
    [{ dimension: 'seats', gt: '1,000' }, 'needs a number'],
    [{ dimension: 'signed', gt: '1/5/2023' }, 'needs YYYY-MM-DD'],
    [{ dimension: 'signed', gt: '2023-01-01T25:00' }, 'needs YYYY-MM-DD'],
    [{ dimension: 'city', equals: 'Bonn' }, 'A filter has no "equals"'],
  ])('%j is refused', async (filter, message) => {
    await expect(project.query({ metrics: ['revenue'], where: [filter] })).rejects.toThrow(message);
  });

  test('a range far outside the data is no problem, even for timestamps that end in 2262', async () => {
    const metrics = { buyers: { agg: 'count_distinct', expr: 'amount' }, before: 'prior(buyers)' };
    const narrow = await built(sales('day,amount\n2024-01-01,5', metrics, { anchor_date: 'day::timestamp_ns' }));
    const ask = (from, to) => narrow.query({ metrics: ['buyers', 'before'], grain: 'all', from, to });
    for (const [from, to] of [
      ['0001-01-01', '9999-12-31'],
      ['1500-01-01', '2999-12-31'],
    ]) {
      expect(await ask(from, to)).toMatchObject({ dates: [from], series: [{ values: [1] }, { values: [null] }] });
    }
    expect([(await ask('2999-01-01')).dates, (await ask(null, '1500-01-01')).dates]).toEqual([[], []]);
  });

  test('do not run SQL on rows that the fact leaves out', async () => {
    const guarded = await built(
      sales(
        'day,code,amount\n2024-01-01,7,5\nnever,junk,junk',
        { middle: { agg: 'median', expr: 'amount::int', where: 'code::int > 0' } },
        {
          anchor_date: 'day::date',
          where: "lower(code) <> 'junk'",
          dimensions: { code: 'code::int' },
          slices: [],
        },
      ),
    );
    expect(
      await totals(guarded, ['middle'], { where: [{ dimension: 'code', in: ['7'] }], from: '2024-01-01' }),
    ).toEqual({ middle: [5] });
  });
});

describe('an answer says what it read', () => {
  const city = (...values) => [{ dimension: 'city', in: values }];
  test.each([
    ['buyers', { by: ['city', 'seats'] }, 'cube', 'Built ahead'],
    ['revenue', { by: ['city'] }, 'cube', 'built by [city, seats]'],
    ['revenue', { grain: 'all', where: city('Bonn', null) }, 'cube', 'built by [city, seats]'],
    ['buyers', { by: ['seats'], where: city('Bonn') }, 'cube', 'built by [city, seats]'],
    ['buyers', { by: ['seats'], where: city('Bonn', null) }, 'fact_rows', 'cannot be merged from other slices'],
    ['buyers', { by: ['city'] }, 'fact_rows', 'cannot be merged from other slices'],
    ['buyers', { grain: 'all' }, 'fact_rows', 'cannot be merged from other periods'],
    ['recent', { compare: 'previous_period' }, 'fact_rows', 'cannot be merged from other periods'],
    ['share', { by: ['signed'], where: city('Bonn') }, 'fact_rows', 'No built slice of "sales" has [city, signed]'],
  ])('%s %j', async (metric, question, source, reason) => {
    const { sources } = await project.query({ metrics: [metric], ...question });
    expect(sources).toEqual([{ metric, source, reason: expect.stringContaining(reason) }]);
  });
});

describe('through GraphQL', () => {
  test('"other" is one exact distinct count, and shares still add up', async () => {
    const { data } = await ask(`{ timeSeries(metrics: ["buyers", "share"], by: "city", grain: YEAR, from: "2024-06-01",
      top: 1, orderBy: { dimension: "city", direction: DESC }) { series { slice isOther values } sources { source } } }`);
    expect(data.timeSeries).toEqual({
      series: [
        { slice: { city: 'Zürich' }, isOther: false, values: [1] },
        { slice: { city: '(other)' }, isOther: true, values: [2] },
        { slice: { city: 'Zürich' }, isOther: false, values: [10 / 11110] },
        { slice: { city: '(other)' }, isOther: true, values: [11100 / 11110] },
      ],
      sources: [{ source: 'FACT_ROWS' }, { source: 'CUBE' }],
    });
  });

  test('slices are ordered by several keys, by a metric that need not be shown', async () => {
    const { data } = await ask(`{ timeSeries(metrics: "share", by: "seats",
      orderBy: [{ metric: "buyers" }, { metric: "revenue", direction: ASC }]) { series { slice } } }`);
    expect(data.timeSeries.series.map(({ slice }) => slice.seats)).toEqual(['9', '10', '100', null]);
  });

  test('a variable counts wherever in a literal it stands', async () => {
    const { data, errors } = await ask(
      `query($one: String, $list: [String], $filter: Filter!, $way: Direction, $unset: [String]) {
        a: timeSeries(metrics: "revenue", grain: ALL, where: { dimension: "city", in: [$one] }) { series { values } }
        b: timeSeries(metrics: "revenue", grain: ALL, where: [{ dimension: "city", in: $list, notIn: $unset }]) { series { values } }
        c: timeSeries(metrics: "revenue", grain: ALL, where: { dimension: "city", in: [], or: [$filter] }) { series { values } }
        d: timeSeries(metrics: "revenue", grain: ALL, by: "city", top: 1, other: false, orderBy: { metric: "revenue", direction: $way }) { series { values } }
        e: factRows(metric: "revenue", grain: ALL, slice: { city: $one }) { totalCount } }`,
      {
        one: 'Bonn',
        list: ['Zürich', null],
        filter: {
          dimension: 'seats',
          in: '10',
          or: {
            dimension: 'seats',
            in: [],
            or: [{ dimension: 'seats', in: [], or: [{ dimension: 'seats', gt: '99' }] }],
          },
        },
        way: 'ASC',
      },
    );
    expect(errors).toBeUndefined();
    expect([data.a, data.b, data.c, data.d].map(({ series }) => series[0].values[0])).toEqual([101, 10010, 110, 10]);
    expect(data.e).toEqual([{ totalCount: 2 }]);
  });

  test("one request's variables do not reach the next", async () => {
    const query = `query($list: [String]) { timeSeries(metrics: "revenue", grain: ALL, where: { dimension: "city", in: $list }) { series { values } } }`;
    const answers = [];
    for (const variables of [{ list: ['Bonn'] }, {}, { list: [null] }]) answers.push(await ask(query, variables));
    expect(answers.map(({ data }) => data.timeSeries.series[0].values[0])).toEqual([101, 11111, 10000]);
  });

  test.each([300, 20_000])('filters nested %i deep are refused', async (depth) => {
    const filter = `${'{"dimension":"city","or":'.repeat(depth)}null${'}'.repeat(depth)}`;
    const { body } = await supertest(await project.handler())
      .post('/graphql')
      .type('json')
      .send(
        `{"query":"query($f: [Filter!]) { timeSeries(metrics: \\"revenue\\", where: $f) { dates } }","variables":{"f":${filter}}}`,
      );
    expect(body.errors[0].extensions.code).toBe('TOO_LARGE');
  });

  test('a comparison reaches outside the range', async () => {
    const { data } = await ask(`{ timeSeries(metrics: "revenue", from: "2024-01-01", compare: PREVIOUS_YEAR) {
      series { values previous change changeRate } } plain: timeSeries(metrics: "revenue") { series { previous } } }`);
    expect(data.timeSeries.series).toEqual([
      { values: [110, 11000], previous: [null, 1], change: [null, 10999], changeRate: [null, 10999] },
    ]);
    expect(data.plain.series).toEqual([{ previous: null }]);
  });

  test('formulas can read each other, and two of one name are not confused', async () => {
    const field = (times) => `timeSeries(metrics: "b", grain: ALL,
      formulas: [{ name: "a", formula: "revenue * ${times}" }, { name: "b", formula: "a / buyers" }]) { series { metric values } }`;
    const { data } = await ask(`{ two: ${field(2)} four: ${field(4)} }`);
    expect(data.two.series).toEqual([
      { metric: 'b', values: [11111] },
      { metric: 'a', values: [22222] },
    ]);
    expect(data.four.series[0].values).toEqual([22222]);
  });

  test('cube pages through what was not built', async () => {
    const query = `query($after: String) { cube(metrics: ["buyers", "revenue"], by: "city", grain: ALL, from: "2024-02-01", first: 3, after: $after) {
      totalCount nodes { metric_model date_grain anchor_date slice_value metric_value } pageInfo { endCursor hasNextPage } } }`;
    const first = (await ask(query)).data.cube;
    const second = (await ask(query, { after: first.pageInfo.endCursor })).data.cube;
    expect([first.totalCount, first.pageInfo.hasNextPage, second.pageInfo.hasNextPage]).toEqual([4, true, false]);
    expect([...first.nodes, ...second.nodes].map((node) => Object.values(node).join(' '))).toEqual([
      "buyers all 2024-02-01 O'Fallon 50% 1",
      'buyers all 2024-02-01 (null) 1',
      "revenue all 2024-02-01 O'Fallon 50% 1000",
      'revenue all 2024-02-01 (null) 10000',
    ]);
  });

  test('dimension values are searched and filtered', async () => {
    const { data } = await ask(`{
      all: dimensionValues(dimension: "seats")
      found: dimensionValues(dimension: "city", search: "ON", first: 1)
      narrowed: dimensionValues(dimension: "city", where: { dimension: "signed", gte: "2023-02-01" }) }`);
    expect(data).toEqual({ all: ['9', '10', '100', null], found: ['Bonn'], narrowed: ["O'Fallon 50%"] });
  });

  test('metrics are found by their dimensions, and dimensions by their metrics', async () => {
    const fact = (name, ...names) => ({
      name,
      model: 'sales',
      anchor_date: 'day',
      dimensions: Object.fromEntries(names.map((it) => [it, it])),
    });
    const two = await built({
      'seeds/sales.csv': files['seeds/sales.csv'],
      'metrics/m.yml': {
        facts: [fact('f', 'city', 'seats'), fact('g', 'city', 'who')],
        metrics: [
          { name: 'a', fact: 'f', agg: 'count' },
          { name: 'b', fact: 'g', agg: 'count' },
          { name: 'c', formula: 'a / b' },
        ],
      },
    });
    const { data } = await (
      await graphqlClient(two)
    )(`{ city: metrics(dimensions: "city") { name } both: metrics(dimensions: ["city", "who"]) { name }
      shared: dimensions(metrics: ["a", "b"]) { name } any: dimensions { name } }`);
    expect(Object.values(data).map((list) => list.map(({ name }) => name).join())).toEqual([
      'a,b,c',
      'b',
      'city',
      'city,seats,who',
    ]);
  });

  test('drill-through lists the rows of each operand in its own window, and no column that was not declared', async () => {
    const { data } =
      await ask(`{ factRows(metric: "x", formulas: { name: "x", formula: "prior(recent) / total(cumulative(revenue))" },
      date: "2024-02-01", slice: { city: "Bonn" }, first: 1, offset: 1) { metric from to isTotal totalCount columns rows } }`);
    const columns = ['anchor_date', 'id', 'city', 'seats', 'signed', 'long_id', 'value'];
    expect(data.factRows).toEqual([
      { metric: 'buyers', from: '2023-12-08', to: '2024-01-06', isTotal: false, totalCount: 0, columns, rows: [] },
      {
        metric: 'revenue',
        from: null,
        to: '2024-02-29',
        isTotal: true,
        totalCount: 5,
        columns,
        rows: [['2024-01-10', 2, 'Zürich', '10', '2023-01-01T09:00:00', '9007199254740994', 10]],
      },
    ]);
  });
});

test("a slice has a series even if its only row is the last of many, and the metric's filter leaves it out", async () => {
  const large = await built({
    'models/sales.sql': `select date '2024-01-01' as day, i % 2 as a, if(i = 300001, 1, if(i % 2 = 0, i // 2 % 2, 0)) as b, i from range(300002) as t (i)`,
    'metrics/m.yml': sales('', { early: { agg: 'count', where: 'i < 4' } }, { dimensions: { a: 'a', b: 'b' } })[
      'metrics/metrics.yml'
    ],
  });
  const { series } = await large.query({ metrics: ['early'], by: ['a', 'b'] });
  expect(series.map(({ slice, values }) => `${slice.a}${slice.b} ${values}`)).toEqual(['00 1', '01 1', '10 2', '11 0']);
});

test('a column that ignores letter case is sliced and filtered by its exact text, from the cube and the rows', async () => {
  const metrics = { rows: { agg: 'count' }, ids: { agg: 'count_distinct', expr: 'i' } };
  const joins = [{ model: 'names', keys: { k: 'k' } }];
  const cased = await built({
    'models/names.sql': "select k, name collate nocase as name from (values (0, 'a'), (1, 'A')) as t (k, name)",
    'models/sales.sql':
      "select date '2024-01-01' as day, i, i % 2 as k, if(i < 2, 'A', 'a') collate nocase as own from range(20) as t (i)",
    'metrics/m.yml': sales('', metrics, { joins, dimensions: { own: 'own', joined: 'names.name' } })[
      'metrics/metrics.yml'
    ],
  });
  for (const [dimension, count] of [
    ['own', 2],
    ['joined', 10],
  ]) {
    for (const grain of ['month', 'all']) {
      const question = { grain, where: [{ dimension, in: ['A'] }] };
      expect(await totals(cased, ['rows', 'ids'], question)).toEqual({ rows: [count], ids: [count] });
    }
  }
  const { series } = await cased.query({ metrics: ['rows', 'ids'], by: ['joined', 'own'] });
  expect(series.map(({ values }) => values[0])).toEqual([1, 9, 1, 9, 1, 9, 1, 9]);
});

test('slices can be ranked by a metric of another fact, whose own slices stay out', async () => {
  const fact = (name) => ({ name, model: name, anchor_date: 'day', dimensions: { city: 'city' }, slices: [] });
  const two = await built({
    'seeds/shops.csv': 'day,city\n2024-01-01,Bonn\n2024-01-01,Oslo\n2024-01-01,Rome',
    'seeds/visits.csv': 'day,city\n2024-01-02,Rome\n2024-01-03,Lima\n2024-01-04,Lima\n2024-02-01,Oslo\n2024-02-02,Oslo',
    'metrics/m.yml': {
      facts: [fact('shops'), fact('visits')],
      metrics: ['shops', 'visits'].map((name) => ({ name, fact: name, agg: 'count' })),
    },
  });
  const { series } = await two.query({ metrics: ['shops'], by: ['city'], orderBy: [{ metric: 'visits' }], top: 1 });
  expect(series.map(({ slice, values }) => [slice.city, ...values])).toEqual([
    ['Rome', 1],
    ['(other)', 2],
  ]);
});

describe('an answer from the rows belongs to its build', () => {
  const unbuilt = { dimensions: { city: 'city' }, slices: [] };
  const inBonn = (it) => totals(it, ['revenue'], { where: [{ dimension: 'city', in: ['Bonn'] }] });
  async function withParquet(it, amount) {
    const path = quoted(join(it.directory, 'seeds/sales.parquet'));
    await duckdb(`copy (select date '2024-01-01' as day, 'Bonn' as city, ${amount} as amount) to ${path}`);
    return it;
  }
  const parquetProject = (amount) =>
    withParquet(
      projectWith({ 'seeds/other.csv': 'a\n1', 'metrics/m.yml': sales('', undefined, unbuilt)['metrics/metrics.yml'] }),
      amount,
    );

  test('after its source has changed and the project has moved', async () => {
    const original = await parquetProject(5);
    await original.build();
    await withParquet(original, 6);
    renameSync(original.directory, `${original.directory} moved`);
    const moved = openProject(`${original.directory} moved`);
    expect(await inBonn(moved).finally(() => moved.close())).toEqual({ revenue: [5] });
  });

  test('while later builds are published', async () => {
    const live = await parquetProject(1);
    await live.build();
    const client = await graphqlClient(live);
    let isBuilding = true;
    const builds = (async () => {
      for (const amount of [2, 3, 4]) await (await withParquet(live, amount)).build();
    })().finally(() => {
      isBuilding = false;
    });
    for (let count = 0; isBuilding; count++) {
      const { data, errors } = await client(`{ a: timeSeries(metrics: "revenue") { series { values } }
        b: timeSeries(metrics: "revenue", where: { dimension: "city", notIn: "${count}" }) { series { values } } }`);
      expect([errors, data.b]).toEqual([undefined, data.a]);
    }
    await builds;
  });

  test('where the SQL of the fact reads a file or is random', async () => {
    const fickle = projectWith({ 'cities.csv': 'name\nBonn' });
    const list = `read_csv(${quoted(join(fickle.directory, 'cities.csv').replace('[', '[[]'))}, header = true, hive_partitioning = false)`;
    const metrics = { revenue: { agg: 'sum', expr: 'amount' }, luck: { agg: 'sum', expr: 'random()' } };
    write(
      fickle,
      sales('day,city,amount\n2024-01-01,Bonn,5\n2024-01-01,Rome,7', metrics, {
        ...unbuilt,
        where: `city in (select name from ${list})`,
      }),
    );
    await fickle.build();
    write(fickle, { 'cities.csv': 'name\nRome' });
    const where = [{ dimension: 'city', notIn: ['Oslo'] }];
    expect(await totals(fickle, ['revenue', 'luck'], { where })).toEqual({
      revenue: [5],
      luck: (await totals(fickle, ['luck'])).luck,
    });
  });

  test('and without its rows, the cube still answers and the rest is refused', async () => {
    const bare = await built(sales('day,city,amount\n2024-01-01,Bonn,5', undefined, unbuilt));
    rmSync(join(bare.directory, 'target/metricube'), { recursive: true });
    expect(await totals(bare, ['revenue'], { grain: 'all' })).toEqual({ revenue: [5] });
    await expect(inBonn(bare)).rejects.toMatchObject({ code: 'NO_BUILD' });
  });
});

test.each([
  ['create macro twice(x) as x * 2', 'twice(amount)'],
  ['create macro twice(x) as x * 2', 'metricube_models.main.twice(amount)'],
  ['create type money as decimal(9, 2)', 'cast(amount as money) * 2'],
])('what a hook defines (%s) holds for later questions too: %s', async (hook, expr) => {
  const project = await built({
    ...sales('day,a,b,amount\n2024-01-01,x,y,5', { doubled: { agg: 'sum', expr } }, { dimensions: { a: 'a', b: 'b' } }),
    'models/hooked.sql': `{{ config(pre_hook='${hook}') }} select 1`,
  });
  const { series, sources } = await project.query({ metrics: ['doubled'], by: ['a', 'b'] });
  expect([series[0].values, sources[0].source]).toEqual([[10], 'fact_rows']);
});
