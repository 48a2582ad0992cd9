import { once } from 'node:events';
import { request } from 'node:http';
import { json } from 'node:stream/consumers';
import { beforeAll, describe, expect, test, vi } from 'vitest';
import { sql } from '../src/sql/sql.js';
import { Database, Session } from '../src/warehouse/database.js';
import { built, write } from './support/projects.js';
import { codeOf, figure, served, spawned } from './support/servers.js';

let project;
beforeAll(async () => {
  project = await built({
    'models/events.sql': `select date '2020-01-01' + (i % 1461)::int as day, i % 4 as plan, i % 1000 as shop, i % 3 as odd, sqrt(i) as amount
      from range(1461000) t(i)`,
    'metrics/all.yml': {
      facts: [
        {
          name: 'events',
          model: 'events',
          anchor_date: 'day',
          dimensions: { plan: 'plan', shop: 'shop', odd: 'odd', amount: 'amount' },
          slices: [['plan'], ['odd']],
          grains: ['year'],
        },
      ],
      metrics: [
        { name: 'events', fact: 'events', agg: 'count' },
        { name: 'middle', fact: 'events', agg: 'median', expr: 'amount' },
      ],
    },
  });
});

const limited = (limits) => write(project, { 'metricube.yml': { limits } });
const aliased = (count, field) => `{ ${Array.from({ length: count }, (_, at) => `a${at}: ${field(at)}`).join(' ')} }`;
const messageOf = ({ body }) => body.errors[0].message;

/** Takes minutes, unless it is stopped. Each `kind` is another question. */
function slow(kind = 0) {
  const formulas = Array.from(
    { length: 90 },
    (_, at) => `{ name: "f${at}", formula: "rolling(middle, '${at + 99 * kind + 2} days')" }`,
  );
  return `{ timeSeries(metrics: [], grain: DAY, formulas: [${formulas}]) { dates } }`;
}

/** A request that can be walked away from. */
function begin({ url }, query) {
  const leaving = new AbortController();
  const body = JSON.stringify({ query });
  fetch(url, { method: 'POST', headers: { 'content-type': 'application/json' }, body, signal: leaving.signal }).catch(
    () => {},
  );
  return () => leaving.abort();
}

const queries = (server) => async () =>
  [await figure(server, 'metricube_queries_running'), await figure(server, 'metricube_queries_waiting')].join();
const SOON = { timeout: 10_000 };

describe('each limit can be set, and its refusal names it', () => {
  const series = (more = '') => `timeSeries(metrics: "events", grain: DAY ${more}) { dates }`;
  test.each([
    [{ body_kb: 1 }, 413, `{ __typename }${' '.repeat(900)}`, `{ __typename }${' '.repeat(1000)}`],
    [{ tokens: 6 }, 200, '{ metrics { name } }', '{ metrics { name label } }'],
    [
      { depth: 3 },
      200,
      '{ metrics { inputs { name } } }',
      '{ metrics { ...a } } fragment a on Metric { inputs { inputs { name } } }',
    ],
    [{ fields: 4 }, 200, aliased(4, () => '__typename'), aliased(5, () => '__typename')],
    [{ repeats: 3 }, 200, `{ ${'__typename '.repeat(3)}}`, `{ ${'__typename '.repeat(4)}}`],
    [{ cells: 4000 }, 200, aliased(2, () => series()), aliased(3, () => series())],
    [{ cells: 100_000 }, 200, `{ ${series('by: "plan"')} }`, `{ ${series('by: "shop"')} }`],
  ])('%j', async (limits, status, within, over) => {
    const server = await served(limited(limits));
    const [answered, refused] = [await server.post(within), await server.post(over)];
    expect([codeOf(answered), codeOf(refused)]).toEqual(['200 answered', `${status} TOO_LARGE`]);
    expect(messageOf(refused)).toContain(`(limits.${Object.keys(limits)})`);
  });

  test('a body that declares no length is counted', async () => {
    const server = await served(limited({ body_kb: 1 }));
    async function chunked(padding) {
      const sending = request(server.url, { method: 'POST', headers: { 'content-type': 'application/json' } });
      sending.write(' '.repeat(padding));
      const [response] = await once(sending.end('{"query": "{ __typename }"}'), 'response');
      return codeOf({ status: response.statusCode, body: await json(response) });
    }
    expect([await chunked(900), await chunked(1000)]).toEqual(['200 answered', '413 TOO_LARGE']);
  });

  test("the engine's memory", async () => {
    const server = await served(limited({ engine_memory_mb: 32 }));
    const refused = await server.post('{ timeSeries(metrics: "middle", grain: ALL, by: "amount", top: 3) { dates } }');
    expect(messageOf(refused)).toContain('32 MB (limits.engine_memory_mb)');
    expect(codeOf(await server.post(`{ ${series()} }`))).toBe('200 answered');
  });

  test('answers that nobody reads', async () => {
    const server = await served(limited({ unsent_cells: 3_000_000, query_seconds: 6 }));
    const query = `{ timeSeries(metrics: "events", grain: DAY, by: "shop", formulas: { name: "x", formula: "(events + 1) / 7" }) { series { values } } }`;
    const stalled = request(server.url, { method: 'POST', headers: { 'content-type': 'application/json' } });
    const [response] = await once(stalled.end(JSON.stringify({ query })), 'response');
    response.on('error', () => {});
    const ask = () => server.post(query.replace('series { values }', 'dates'));
    const refused = await ask();
    expect([response.statusCode, codeOf(refused), messageOf(refused)]).toEqual([
      200,
      '503 BUSY',
      expect.stringContaining('unsent_cells'),
    ]);
    expect(codeOf(await server.post(`{ ${series()} }`))).toBe('200 answered');
    await expect.poll(async () => codeOf(await ask()), { timeout: 30_000 }).toBe('200 answered');
  });

  test("the caches' memory", async () => {
    const server = await served(limited({ cache_memory_mb: 1 }));
    for (let count = 0; count < 8; count++) {
      const { body } = await server.post(`{ timeSeries(metrics: "events", grain: DAY, by: "plan",
        where: { dimension: "plan", notIn: "no${count}" }) { series { values } } }`);
      expect(body.data.timeSeries.series.flatMap(({ values }) => values).reduce((a, b) => a + b)).toBe(1461000);
    }
    expect(await figure(server, 'metricube_cache_bytes')).toSatisfy((bytes) => bytes > 5e5 && bytes <= 1e6);
  });
});

test('cells are summed over aliases before any query is run', async () => {
  const server = await served(limited({ cells: 200_000 }));
  const calls = ['run', 'rows', 'scanNumbers'].map((method) => vi.spyOn(Session.prototype, method));
  // Every other one is stored.
  const field = (at) =>
    `timeSeries(metrics: "${at % 2 ? 'events' : 'middle'}", grain: DAY, by: ${at % 2 ? '"plan"' : '["plan", "odd"]'}) { dates }`;
  const refused = await server.post(aliased(16, field));
  expect([refused.body.errors.length, codeOf(refused), calls.flatMap(({ mock }) => mock.calls)]).toEqual([
    1,
    '200 TOO_LARGE',
    [],
  ]);
  vi.restoreAllMocks();
});

test('a dashboard of 100 fields that all take a query is ordinary, even with no room to wait', async () => {
  const server = await served(limited({ queued_queries: 0, queued_cube_queries: 0 }));
  const field = (at) =>
    `timeSeries(metrics: "events", grain: ALL, where: { dimension: "plan", in: ["${at % 4}", "x${at}"] }) { series { values } }`;
  const { body } = await server.post(aliased(100, field));
  expect(Object.values(body.data).map(({ series }) => series[0].values[0])).toEqual(Array(100).fill(365250));
});

test('what dashboards and their clients ordinarily send is answered', async () => {
  const server = await served(limited({}));
  const ids = (count) => Array.from({ length: count }, (_, at) => String(at));
  const filtered = (list) => `series(grain: ALL, where: { dimension: "plan", in: ${list} }) { dates }`;
  const replies = [
    await server.post(
      `${aliased(100, () => 'metric(name: "events") { ...f }')} fragment f on Metric { ${filtered(JSON.stringify(ids(500)))} }`,
    ),
    await server.post(
      `query($ids: [String]) ${aliased(100, () => `metric(name: "events") { ${filtered('$ids')} }`)}`,
      null,
      { ids: ids(3000) },
    ),
    await server.post(
      `{ ${ids(70).map((id) => `...f${id}`)} } ${ids(70).map((id) => `fragment f${id} on Query { timeSeries(metrics: "events", grain: YEAR) { __typename dates } }`)}`,
    ),
    await server.get(
      `/graphql?query=${encodeURIComponent(aliased(300, () => 'timeSeries(metrics: "events", grain: YEAR) { dates }'))}`,
    ),
    await server.get('/graphql?query={__typename}').accept('text/html, image/gif, image/jpeg, */*; q=0.2'),
  ];
  expect(replies.map(({ body }) => body.errors?.[0].message ?? Object.keys(body.data).length)).toEqual([
    100, 100, 1, 300, 1,
  ]);
  const everyField = aliased(400, () => '__schema { types { fields { name } } }');
  expect(messageOf(await server.post(everyField))).toContain('Introspection');
});

test('any number of ranges of one question take two queries', async () => {
  const server = await served(limited({}));
  const queries = vi.spyOn(Database.prototype, 'session');
  const ask = (year) => `timeSeries(metrics: "events", grain: YEAR, from: "${year}-05-01",
    where: { dimension: "plan", notIn: "none" }) { series { values } }`;
  const { body } = await server.post(aliased(4, (at) => ask(2020 + at)));
  const answers = Object.values(body.data).map(({ series }) => series[0].values.map((count) => count / 1000).join());
  expect([answers, queries.mock.calls.length]).toEqual([['366,365,365,365', '365,365,365', '365,365', '365'], 2]);
  queries.mockRestore();
});

test('a range that fits the limit is answered even if all time would not', async () => {
  const server = await served(limited({ cells: 100_000 }));
  for (const day of ['01', '02', '03']) {
    const { body } = await server.post(`{ timeSeries(metrics: "events", grain: WEEK, by: "shop", from: "2022-01-${day}",
      to: "2023-01-${day}", where: { dimension: "shop", lt: "500" }) { dates } }`);
    expect(body.errors).toBeUndefined();
  }
});

test.each([0, 200])('a statement is interrupted %i ms after it was sent', async (milliseconds) => {
  const database = await Database.open(':memory:');
  const stop = new AbortController();
  const endless = database.session((session) => {
    const running = session.run(sql`select max(hash(i)) from range(1000000000000) t(i)`);
    if (milliseconds === 0) stop.abort(new Error('enough'));
    else setTimeout(() => stop.abort(new Error('enough')), milliseconds);
    return running;
  }, stop.signal);
  await expect(endless).rejects.toThrow('enough');
  await database.close();
});

test('a question is stopped at the limit of time', async () => {
  const server = await served(limited({ query_seconds: 1 }));
  const refused = await server.post(slow());
  expect([codeOf(refused), messageOf(refused)]).toEqual([
    '200 TIMED_OUT',
    expect.stringContaining('1 s (limits.query_seconds)'),
  ]);
  await expect.poll(queries(server), SOON).toBe('0,0');
});

test('a question is stopped when the last client who asked it has gone', async () => {
  const server = await served(limited({}));
  const [first, second] = [begin(server, slow()), begin(server, slow())];
  await expect.poll(queries(server), SOON).toBe('1,0');
  await server.post('{ __typename }');
  first();
  await expect.poll(() => server.log.filter(({ status }) => status === 499).length).toBe(1);
  await new Promise((resolve) => setTimeout(resolve, 500));
  expect(await queries(server)()).toBe('1,0');
  second();
  await expect.poll(queries(server), SOON).toBe('0,0');
  expect(server.log.filter(({ level }) => level === 'error')).toEqual([]);
});

test('a full queue turns slow questions away, and holds up nothing that the cube can answer', async () => {
  // More at once than Node has threads by default.
  const server = await spawned(limited({ concurrent_queries: 5, queued_queries: 1 }));
  const leaves = [0, 1, 2, 3, 4, 5].map((kind) => begin(server, slow(kind)));
  await expect.poll(queries(server), SOON).toBe('5,1');
  const refused = await server.post(slow(6));
  expect([codeOf(refused), refused.headers['retry-after'], messageOf(refused)]).toEqual([
    '503 BUSY',
    '1',
    expect.stringContaining('limits.queued_queries'),
  ]);
  const { body } =
    await server.post(`{ stored: timeSeries(metrics: "events", grain: YEAR, to: "2020-01-01") { series { values } }
    merged: timeSeries(metrics: "events", grain: ALL) { series { values } }
    cube(metrics: "events", grain: YEAR) { totalCount } }`);
  expect(body.data).toEqual({
    stored: { series: [{ values: [366000] }] },
    merged: { series: [{ values: [1461000] }] },
    cube: { totalCount: 4 },
  });
  expect(await queries(server)()).toBe('5,1');
  for (const leave of leaves) leave();
  await expect.poll(queries(server), SOON).toBe('0,0');
});
