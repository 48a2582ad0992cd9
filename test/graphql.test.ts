import { buildClientSchema, getIntrospectionQuery, parse, printSchema } from 'graphql';
import supertest from 'supertest';
import { afterEach, beforeAll, describe, expect, test, vi } from 'vitest';
import { schema } from '../src/server/graphql/schema.js';
import { Database, Session } from '../src/warehouse/database.js';
import { built, graphqlClient, saasProject, sales } from './support/projects.js';

const files = sales(
  'day,region,plan,amount\n2024-01-10,north,a,10\n2024-01-20,,a,2.5\n2024-03-05,north,b,-4',
  {
    revenue: { agg: 'sum', expr: 'amount', label: 'Sales', description: 'Money taken', format: 'currency:EUR' },
    mean: { agg: 'avg', expr: 'amount' },
    banked: 'cumulative(revenue)',
    month_ago: "prior(revenue, '1 month')",
  },
  { dimensions: { region: { expr: 'region', description: 'Where' }, plan: 'plan' }, slices: [['region']] },
);

let project;
let ask;
beforeAll(async () => {
  project = await built(files);
  ask = await graphqlClient(project);
});
afterEach(() => vi.restoreAllMocks());

describe('timeSeries', () => {
  test('gives every period and slice, and the range changes no value', async () => {
    const { data } =
      await ask(`{ timeSeries(metrics: ["banked", "mean"], by: ["region"], from: "2024-02-29", to: "2030-01-01") {
      dates partial series { metric slice values } } }`);
    expect(data.timeSeries).toEqual({
      dates: ['2024-02-01', '2024-03-01'],
      partial: [false, true],
      series: [
        { metric: 'banked', slice: { region: 'north' }, values: [10, 6] },
        { metric: 'banked', slice: { region: null }, values: [2.5, 2.5] },
        { metric: 'mean', slice: { region: 'north' }, values: [null, -4] },
        { metric: 'mean', slice: { region: null }, values: [null, null] },
      ],
    });
  });

  test('has no dates outside the data', async () => {
    const { data } = await ask('{ timeSeries(metrics: ["mean"], from: "2024-04-01") { dates series { values } } }');
    expect(data.timeSeries).toEqual({ dates: [], series: [{ values: [] }] });
  });

  test('works through aliases, fragments, directives and variables with defaults', async () => {
    const query = `query($no: Boolean = false, $grain: Grain! = YEAR, $names: [String!]!, $by: [String!]) {
      a: timeSeries(metrics: $names, grain: $grain, by: $by) { series { x: values ...More values @include(if: $no) } }
      b: timeSeries(metrics: "banked", grain: QUARTER) { __typename rows: series { values } } }
      fragment More on Series { y: values metric }`;
    expect(await ask(query, { names: 'revenue', by: null })).toEqual({
      data: {
        a: { series: [{ x: [8.5], y: [8.5], metric: 'revenue' }] },
        b: { __typename: 'TimeSeries', rows: [{ values: [8.5] }] },
      },
    });
  });

  test('takes variables inside lists', async () => {
    const query =
      'query($m: String!, $d: String!) { timeSeries(metrics: ["mean", $m], by: [$d], grain: YEAR) { series { values } } }';
    const { data } = await ask(query, { m: 'revenue', d: 'region' });
    expect(data.timeSeries.series.map(({ values }) => values[0])).toEqual([3, 2.5, 6, 2.5]);
  });

  test('runs the operation that is named, each time', async () => {
    const document = ['revenue', 'mean']
      .map((it) => `query ${it} { timeSeries(metrics: "${it}") { series { values } } }`)
      .join('\n');
    const values = async (name) => (await ask(document, {}, name)).data.timeSeries.series[0].values;
    expect([await values('revenue'), await values('mean')]).toEqual([
      [12.5, 0, -4],
      [6.25, null, -4],
    ]);
  });

  test('has its values over GET and as an event stream too', async () => {
    const query = '{ timeSeries(metrics: "revenue") { series { values } } }';
    for (const accept of ['application/json', 'text/event-stream']) {
      const { text } = await supertest(await project.handler())
        .get('/graphql')
        .query({ query })
        .accept(accept)
        .buffer();
      expect(text).toContain('{"data":{"timeSeries":{"series":[{"values":[12.5,0,-4]}]}}}');
    }
  });
});

describe('cube', () => {
  const PAGE = `query($first: Int, $after: String, $metrics: [String!]! = ["revenue", "banked"]) {
    cube(metrics: $metrics, by: ["region"], to: "2024-02-01", first: $first, after: $after) {
      totalCount pageInfo { hasNextPage endCursor } nodes { metric_model anchor_date slice_value metric_value } } }`;

  test('pages through each row once', async () => {
    const rows = [];
    for (let page = { hasNextPage: true, endCursor: null }; page.hasNextPage; ) {
      const { cube } = (await ask(PAGE, { first: 2, after: page.endCursor })).data;
      expect([cube.totalCount, cube.nodes.length]).toEqual([6, 2]);
      rows.push(...cube.nodes.map((node) => Object.values(node).join(' ')));
      page = cube.pageInfo;
    }
    expect(rows).toEqual([
      'revenue 2024-01-01 north 10',
      'revenue 2024-01-01 (null) 2.5',
      'banked 2024-01-01 north 10',
      'banked 2024-02-01 north 10',
      'banked 2024-01-01 (null) 2.5',
      'banked 2024-02-01 (null) 2.5',
    ]);
  });

  test('refuses a cursor from another question or build', async () => {
    const after = (await ask(PAGE, { first: 1 })).data.cube.pageInfo.endCursor;
    expect((await ask(PAGE, { after, metrics: ['mean'] })).errors[0].extensions.code).toBe('INVALID_CURSOR');
    await project.build();
    expect((await ask(PAGE, { after })).errors[0].extensions.code).toBe('INVALID_CURSOR');
  });
});

describe('the catalog', () => {
  test('describes a metric', async () => {
    const { data, errors } = await ask(`{ metric(name: "revenue") {
      label description format kind hasCohorts definition facts grains slices firstDate lastDate
      dimensions { name label description values }
      dependants { name grains inputs { name } }
      series(grain: YEAR) { dates series { values } } } }`);
    expect(data.metric).toEqual({
      label: 'Sales',
      description: 'Money taken',
      format: 'currency:EUR',
      kind: 'BASE',
      hasCohorts: false,
      definition: 'sum(amount)',
      facts: ['sales'],
      grains: ['DAY', 'WEEK', 'MONTH', 'QUARTER', 'YEAR', 'ALL'],
      slices: [[], ['region']],
      firstDate: '2024-01-10',
      lastDate: '2024-03-05',
      dimensions: [
        { name: 'region', label: 'Region', description: 'Where', values: ['north', null] },
        { name: 'plan', label: 'Plan', description: null, values: ['a', 'b'] },
      ],
      dependants: [
        { name: 'banked', grains: ['DAY', 'WEEK', 'MONTH', 'QUARTER', 'YEAR', 'ALL'], inputs: [{ name: 'revenue' }] },
        { name: 'month_ago', grains: ['DAY', 'MONTH', 'ALL'], inputs: [{ name: 'revenue' }] },
      ],
      series: { dates: ['2024-01-01'], series: [{ values: [8.5] }] },
    });
    expect(errors).toBeUndefined();
  });

  test('is searched by name, label and description', async () => {
    const { data } = await ask(
      '{ a: metrics(search: "TAKEN sales") { name } b: metrics(search: "ago") { name } c: metrics { name } }',
    );
    expect([data.a, data.b, data.c.length]).toEqual([[{ name: 'revenue' }], [{ name: 'month_ago' }], 4]);
  });

  test('one metric that lacks a grain does not cost the others their series', async () => {
    const { data, errors } = await ask('{ metrics { series(grain: YEAR) { series { values } } } }');
    expect(data.metrics.map((it) => it.series?.series[0].values.length)).toEqual([1, 1, 1, undefined]);
    expect(errors).toMatchObject([{ path: ['metrics', 3, 'series'], extensions: { code: 'INVALID_GRAIN' } }]);
  });

  test('can be introspected', async () => {
    expect(printSchema(buildClientSchema((await ask(getIntrospectionQuery())).data))).toBe(printSchema(schema));
  });
});

describe('a bad request gets a code and a cause', () => {
  test.each([
    ['timeSeries(metrics: ["revenu"]) { dates }', 'UNKNOWN_METRIC', 'Did you mean "revenue"?'],
    ['metric(name: "bankd") { name }', 'UNKNOWN_METRIC', 'Did you mean "banked"?'],
    ['timeSeries(metrics: []) { dates }', 'INVALID_ARGUMENT', 'at least one metric'],
    ['timeSeries(metrics: "mean", by: "regoin") { dates }', 'UNKNOWN_DIMENSION', 'Did you mean "region"?'],
    [
      'cube(metrics: "mean", where: { dimension: "regon", in: [null] }) { totalCount }',
      'UNKNOWN_DIMENSION',
      '"region"',
    ],
    [
      'timeSeries(metrics: [], formulas: { name: "x", formula: "mean + men" }) { dates }',
      'INVALID_FORMULA',
      'character 8: Unknown metric "men". Did you mean "mean"?',
    ],
    [
      'timeSeries(metrics: [], formulas: { name: "x", formula: "(select 1)" }) { dates }',
      'INVALID_FORMULA',
      'Expected an operator',
    ],
    [
      'timeSeries(metrics: [], formulas: { name: "x", formula: "sum(mean)" }) { dates }',
      'INVALID_FORMULA',
      'Unknown function',
    ],
    ['timeSeries(metrics: [], formulas: { name: "x", formula: "x + 1" }) { dates }', 'INVALID_FORMULA', 'x -> x'],
    [
      'timeSeries(metrics: [], formulas: { name: "Mean", formula: "revenue" }) { dates }',
      'INVALID_FORMULA',
      'is taken',
    ],
    [
      'timeSeries(metrics: [], formulas: { name: "a b", formula: "revenue" }) { dates }',
      'INVALID_FORMULA',
      'cannot be the name',
    ],
    ['timeSeries(metrics: "mean", top: 3) { dates }', 'INVALID_ARGUMENT', 'need "by"'],
    ['timeSeries(metrics: "mean", by: "plan", top: 0) { dates }', 'INVALID_ARGUMENT', '"top" must be from 1'],
    [
      'timeSeries(metrics: "mean", by: "plan", orderBy: { dimension: "region" }) { dates }',
      'INVALID_ARGUMENT',
      'not in "by"',
    ],
    [
      'timeSeries(metrics: "mean", by: "plan", orderBy: {}) { dates }',
      'INVALID_ARGUMENT',
      'either a metric or a dimension',
    ],
    ['cohorts(metric: "mean") { size }', 'INVALID_ARGUMENT', 'not a retention metric'],
    ['factRows(metric: "mean") { rows }', 'INVALID_ARGUMENT', '"date"'],
    ['factRows(metric: "mean", date: "2024-01-01", slice: { regon: "a" }) { rows }', 'UNKNOWN_DIMENSION', '"region"'],
    ['factRows(metric: "mean", date: "2024-01-01", slice: "north") { rows }', 'INVALID_ARGUMENT', '"slice" must map'],
    ['metrics(dimensions: "pln") { name }', 'UNKNOWN_DIMENSION', 'Did you mean "plan"?'],
    ['dimensionValues(dimension: "pln")', 'UNKNOWN_DIMENSION', 'Did you mean "plan"?'],
    ['timeSeries(metrics: "month_ago", grain: WEEK) { dates }', 'INVALID_GRAIN', 'Its grains are: day, month, all.'],
    ['timeSeries(metrics: "mean", from: "2024-02-02", to: "2024-02-01") { dates }', 'INVALID_ARGUMENT', 'is after'],
    ['timeSeries(metrics: "mean", from: "2023-02-29") { dates }', 'GRAPHQL_VALIDATION_FAILED', 'a real date'],
    ['timeSeries(metrics: "mean", from: "0000-01-01") { dates }', 'GRAPHQL_VALIDATION_FAILED', 'a real date'],
    ['cube(metrics: "mean", first: -1) { totalCount }', 'INVALID_ARGUMENT', '"first"'],
    ['cube(metrics: "mean", after: "1); drop") { totalCount }', 'INVALID_CURSOR', 'first page'],
    ['nothing', 'GRAPHQL_VALIDATION_FAILED', 'nothing'],
    ['{', 'GRAPHQL_PARSE_FAILED', 'Syntax'],
    [`metrics { ${'dependants { inputs { '.repeat(40)} name ${'} }'.repeat(40)} }`, 'TOO_LARGE', 'limit'],
  ])('%.70s', async (field, code, cause) => {
    const { errors } = await ask(`{ ${field} }`);
    expect(errors[0]).toMatchObject({ message: expect.stringContaining(cause), extensions: { code } });
  });

  test.each([
    [{ where: { dimension: 'regoin', in: 'north' } }, 'UNKNOWN_DIMENSION', 'Did you mean "region"?'],
    [{ from: '1/5/2024' }, 'INVALID_ARGUMENT', 'YYYY-MM-DD'],
    [{ grain: 'MONT' }, 'INVALID_ARGUMENT', 'MONTH'],
    [{ grain: null }, 'INVALID_ARGUMENT', '$grain'],
  ])('the variables %j', async (variables, code, cause) => {
    const query = `query($where: [Filter!], $from: Date, $grain: Grain! = DAY) {
      timeSeries(metrics: "mean", where: $where, from: $from, grain: $grain) { dates } }`;
    expect((await ask(query, variables)).errors[0]).toMatchObject({
      message: expect.stringContaining(cause),
      extensions: { code },
    });
  });

  test('a failure inside shows no SQL, path or stack', async () => {
    const logged = [];
    const askLogged = await graphqlClient(project, { logTo: { write: (line) => logged.push(JSON.parse(line)) } });
    vi.spyOn(Session.prototype, 'rows').mockRejectedValue(new Error('select secret from /srv/cube.duckdb'));
    const reply = await askLogged('{ cube(metrics: "mean") { nodes { metric_value } } }');
    expect(reply.errors).toMatchObject([
      { message: 'Unexpected error.', extensions: { code: 'INTERNAL_SERVER_ERROR' } },
    ]);
    expect(JSON.stringify(reply)).not.toContain('secret');
    expect(logged).toMatchObject([
      { level: 'error', requestId: expect.any(String), err: { message: expect.stringContaining('secret') } },
    ]);
  });
});

describe('on the SaaS project', () => {
  const saas = saasProject();
  beforeAll(() => saas.build());

  test('the series of all metrics take one SQL query, and then none', async () => {
    const askSaas = await graphqlClient(saas);
    const [cells, others] = [vi.spyOn(Database.prototype, 'scanNumbers'), vi.spyOn(Database.prototype, 'rows')];
    for (const from of ['2024-01-01', '2025-06-01']) {
      const { data } = await askSaas(
        `{ metrics(dimensions: "cohort") { series(by: "segment", from: "${from}") { series { values } } } }`,
      );
      expect(data.metrics.filter((it) => it.series.series.length === 3).length).toBeGreaterThan(29);
    }
    // The two others read the calendar and the slices.
    expect([cells.mock.calls.length, others.mock.calls.length]).toEqual([1, 2]);
  });

  test('GraphiQL loads nothing from elsewhere, and its examples run', async () => {
    const { text } = await supertest(await saas.handler())
      .get('/graphql')
      .accept('text/html');
    expect(text.slice(0, text.indexOf('<script>'))).not.toMatch(/<(script|link)[^>]+(src|href)="http/);
    const examples = JSON.parse(/"defaultQuery":("(?:[^"\\]|\\.)*")/.exec(text.slice(-5000))[1]);
    const names = parse(examples).definitions.map((it) => it.name.value);
    expect(names).toHaveLength(4);
    const askSaas = await graphqlClient(saas);
    for (const name of names) expect(Object.keys(await askSaas(examples, {}, name))).toEqual(['data']);
  });
});
