import { once } from 'node:events';
import { mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { request } from 'node:http';
import { join } from 'node:path';
import { json, text } from 'node:stream/consumers';
import { expect, test, vi } from 'vitest';
import { OpenBuild } from '../src/query/open-build.js';
import { Database } from '../src/warehouse/database.js';
import { SqlError } from '../src/warehouse/sql-error.js';
import { built, cli, cubeFile, duckdb, projectWith, quoted, sales, write } from './support/projects.js';
import { codeOf, figure, JWT, served, spawned, subscribe, tokenOf } from './support/servers.js';

const withAmount = (amount) =>
  sales(`day,team,plan,amount\n2024-02-10,a,x,${amount}\n2024-02-11,b,x,100`, undefined, {
    dimensions: { team: 'team', plan: 'plan' },
  });
const FROM_CUBE = '{ timeSeries(metrics: "revenue", by: "team") { series { values } } }';
const FROM_ROWS = '{ timeSeries(metrics: "revenue", by: ["team", "plan"]) { series { values } } }';
const amountIn = ({ body }) => body.data?.timeSeries.series[0].values[0] ?? body.errors[0].message;
const amounts = async (server, token?) => [
  amountIn(await server.post(FROM_CUBE, token)),
  amountIn(await server.post(FROM_ROWS, token)),
];
const SOON = { timeout: 20_000 };

/** Puts a file in place as a copy over the network does. */
function arrive(path, content) {
  writeFileSync(`${path}.part`, content);
  renameSync(`${path}.part`, path);
}

test('an answer says which build it is from, and a subscription announces each new one', async () => {
  const project = await built(withAmount(1));
  const server = await served(project);
  const { body, headers } = await server.post('{ build { id builtAt } }');
  const [{ id, builtAt }] = await project.builds();
  expect([body.data.build, headers['metricube-build'], headers['metricube-built-at']]).toEqual([
    { id, builtAt },
    id,
    builtAt,
  ]);

  const { events, ended } = await subscribe(server, `buildPublished(after: "${id}") { id }`);
  const ids = (list) => list.map(({ data }) => data.buildPublished.id);
  const second = await write(project, withAmount(2)).build();
  await expect.poll(() => ids(events), SOON).toEqual([second.id]);
  const late = await subscribe(server, `buildPublished(after: "${id}") { id }`);
  await project.rollback();
  await expect
    .poll(() => [ids(events), ids(late.events)], SOON)
    .toEqual([
      [second.id, id],
      [second.id, id],
    ]);
  await Promise.all([server.close(), ended, late.ended]);
});

test('subscriptions have a limit, and a client that leaves makes room', async () => {
  const server = await served(await built({ ...withAmount(1), 'metricube.yml': { limits: { subscriptions: 1 } } }));
  const first = request(`${server.url}?query=subscription{buildPublished{id}}`, {
    headers: { accept: 'text/event-stream' },
  });
  await once(first.end(), 'response');
  const refused = await subscribe(server, 'buildPublished { id }');
  await refused.ended;
  expect(refused.events).toMatchObject([
    { errors: [{ message: expect.stringContaining('limits.subscriptions'), extensions: { code: 'BUSY' } }] },
  ]);
  first.on('error', () => {}).destroy();
  await expect.poll(() => figure(server, 'metricube_subscriptions')).toBe(0);
});

test("a GET's ETag holds for one question, one caller's view and one build", async () => {
  const project = await built({
    ...withAmount(1),
    'metricube.yml': { access: { jwt: JWT, row_filters: { team: 'team' } } },
  });
  const server = await served(project);
  const [a, alsoA, b] = [{ team: 'a' }, { team: ['a'], sub: 'other' }, { team: 'b' }].map((claims) => tokenOf(claims));
  const get = (query, token) => server.get(`/graphql?query=${encodeURIComponent(query)}`, token);
  const { headers } = await get(FROM_CUBE, a);
  const again = async (query, token) => (await get(query, token).set('if-none-match', headers.etag)).status;
  expect([headers['cache-control'], headers.vary]).toEqual([
    'private, no-cache',
    expect.stringContaining('authorization'),
  ]);
  expect([
    await again(FROM_CUBE, alsoA),
    await again(FROM_CUBE, b),
    await again(FROM_ROWS, a),
    await again(FROM_CUBE, null),
  ]).toEqual([304, 200, 200, 401]);
  await write(project, withAmount(2)).build();
  expect(await again(FROM_CUBE, a)).toBe(200);
  for (const reply of [await get('{ metric(name: "no") { name } }', a), await server.post(FROM_CUBE, a)])
    expect([reply.headers.etag, reply.headers['cache-control']]).toEqual([undefined, 'no-store']);
});

test('a build that is damaged, newer or incomplete leaves the last one served', async () => {
  const source = await built(withAmount(1));
  const replica = projectWith();
  await source.copy(replica.directory);
  const server = await served(replica);
  const { id } = await write(source, withAmount(2)).build();
  const [cube, newer] = [readFileSync(cubeFile(source)), join(source.directory, 'newer.duckdb')];
  writeFileSync(newer, cube);
  await duckdb(
    `update store."build manifest" set manifest = '{"format": 99, "writtenBy": "7.0.0"}'`,
    newer,
    'read_write',
  );

  const arrivals = [
    [cube.subarray(0, 5000), /damaged/],
    [readFileSync(newer), /newer format 99, from Metricube 7.0.0/],
    [cube, /rows .* have not arrived/],
  ];
  for (const [content, cause] of arrivals) {
    arrive(cubeFile(replica), content);
    expect([await amounts(server), (await server.get('/ready')).status]).toEqual([[1, 1], 200]);
    expect(server.log.findLast(({ level }) => level === 'error').cause).toMatch(cause);
  }
  renameSync(...[source, replica].map(({ directory }) => join(directory, 'target/metricube/builds', id)));
  await expect.poll(() => amounts(server), SOON).toEqual([2, 2]);
});

test('a request whose build is cleaned up under it begins again on the new one', async () => {
  const { 'seeds/sales.csv': _, ...rest } = withAmount(1);
  const project = projectWith({ ...rest, 'metricube.yml': { keep_builds: 2 } });
  mkdirSync(join(project.directory, 'seeds'));
  async function buildWith(amount) {
    // Parquet is opened anew by each query.
    const path = quoted(join(project.directory, 'seeds/sales.parquet'));
    await duckdb(`copy (select date '2024-02-10' as day, 'a' as team, 'x' as plan, ${amount} as amount) to ${path}`);
    await project.build();
  }
  await buildWith(1);
  const server = await served(project);
  const { work } = OpenBuild.prototype;
  const overtaken = vi.spyOn(OpenBuild.prototype, 'work');
  const own = await served(project);
  overtaken.mockImplementationOnce(async function (...args) {
    for (const amount of [2, 3]) await buildWith(amount);
    return work.apply(this, args);
  });
  expect([amountIn(await own.post(FROM_ROWS)), await amounts(server)]).toEqual([3, [3, 3]]);
  overtaken.mockRestore();
});

test('after a fatal error in the engine, the build is opened again', async () => {
  const server = await served(await built(withAmount(1)));
  const broken = vi.spyOn(Database.prototype, 'session').mockImplementationOnce(async function () {
    this.session = () => Promise.reject(new SqlError('database has been invalidated', 'FATAL'));
    return this.session();
  });
  expect([codeOf(await server.post(FROM_ROWS)), await amounts(server)]).toEqual(['200 INTERNAL_SERVER_ERROR', [1, 1]]);
  broken.mockRestore();
});

test('a copy is served without the sources, under the same rules, and follows later copies', async () => {
  const source = await built({
    ...withAmount(1),
    'metricube.yml': { access: { jwt: JWT, row_filters: { team: 'team' } } },
  });
  const replica = projectWith();
  expect(cli(source, 'copy', '--out', replica.directory).stdout).toContain('Copied');
  const server = await spawned(replica);
  await write(source, withAmount(2)).build();
  const token = tokenOf({ team: 'a' });
  expect([await amounts(server, token), codeOf(await server.post(FROM_CUBE))]).toEqual([[1, 1], '401 UNAUTHENTICATED']);
  await source.copy(replica.directory);
  await expect(replica.copy(source.directory)).rejects.toThrow('already holds');
  rmSync(source.directory, { recursive: true });
  expect(await amounts(server, token)).toEqual([2, 2]);
  await replica.rollback();
  expect(await amounts(server, token)).toEqual([1, 1]);
});

test('rows that arrive after the start are used', async () => {
  const project = await built(withAmount(1));
  const [rows, aside] = ['target/metricube', 'aside'].map((path) => join(project.directory, path));
  renameSync(rows, aside);
  const server = await served(project);
  expect(await amounts(server)).toEqual([1, expect.stringContaining('they are gone')]);
  renameSync(aside, rows);
  expect(await amounts(server)).toEqual([1, 1]);
});

const withRuleFor = (metric) => ({
  'metricube.yml': { access: { jwt: JWT, visible_to: { metrics: { [metric]: 'cfo' } } } },
});

test('a copy of a build that was rolled back to starts under rules for a newer one', async () => {
  const source = await built(withAmount(1));
  await write(source, {
    ...withRuleFor('twice'),
    'metrics/new.yml': { metrics: [{ name: 'twice', formula: 'revenue * 2' }] },
  }).build();
  await source.rollback();
  const replica = projectWith();
  await source.copy(replica.directory);
  expect(await amounts(await served(replica), tokenOf({}))).toEqual([1, 1]);
});

test('after a new build, more callers than the queue holds all get their own answers', async () => {
  const settings = {
    access: { jwt: JWT, row_filters: { team: 'teams' } },
    limits: { queued_queries: 0, queued_cube_queries: 0 },
  };
  const server = await served(await built({ ...withAmount(1), 'metricube.yml': settings }));
  const tokens = Array.from({ length: 20 }, (_, at) => tokenOf({ teams: [at % 2 ? 'b' : 'a', `own ${at}`] }));
  const replies = await Promise.all(tokens.map((token) => server.post(FROM_CUBE, token)));
  expect(replies.map(amountIn)).toEqual(tokens.map((_, at) => (at % 2 ? 100 : 1)));
});

test('a subscription that arrives while the server stops does not hold it up', async () => {
  const server = await served(await built(withAmount(1)));
  const headers = { 'content-type': 'application/json', accept: 'text/event-stream', expect: '100-continue' };
  const sending = request(server.url, { method: 'POST', headers });
  await once(sending, 'continue');
  const closed = server.close();
  const [response] = await once(sending.end('{"query": "subscription { buildPublished { id } }"}'), 'response');
  expect(await text(response)).toContain('event: complete');
  await closed;
});

test('health needs no token, and each request has an id in its answer and in the log', async () => {
  const server = await served(await built({ ...withAmount(1), 'metricube.yml': { access: { jwt: JWT } } }));
  expect([(await server.get('/health')).body, (await server.get('/ready')).body]).toEqual([
    { status: 'alive' },
    { status: 'ready' },
  ]);
  const token = tokenOf({ sub: 'ada' });
  const replies = [
    await server
      .post(undefined, token)
      .send({ query: `query Sales ${FROM_CUBE}`, operationName: 'Sales' })
      .set('x-request-id', 'abc-1'),
    await server.post('{ metric(name: "no") { name } }', token).set('x-request-id', 'a "b"'),
    await server.post(FROM_CUBE),
  ];
  const ids = replies.map(({ headers }) => headers['x-request-id']);
  expect(ids).toEqual(['abc-1', expect.stringMatching(/^[\da-f-]{36}$/), expect.any(String)]);
  await expect
    .poll(() => server.log.filter(({ msg }) => msg === 'request'))
    .toMatchObject([
      {
        level: 'info',
        requestId: ids[0],
        status: 200,
        caller: 'ada',
        operation: 'Sales',
        build: replies[0].headers['metricube-build'],
      },
      { requestId: ids[1], status: 200, code: 'UNKNOWN_METRIC' },
      { requestId: ids[2], status: 401, code: 'UNAUTHENTICATED' },
    ]);
  const counts = [
    'metricube_requests_total{path="/graphql"',
    'metricube_requests_total{path="/graphql",status="401"',
    'metricube_request_duration_seconds_count',
  ];
  expect(await Promise.all(counts.map((name) => figure(server, name, token)))).toEqual([3, 1, 3]);
});

test.each(['1', '2'])('with %s workers, a request under way is answered before the server stops', async (workers) => {
  const server = await spawned(await built(withAmount(1)), '--workers', workers);
  const { ended } = await subscribe(server, 'buildPublished { id }');
  const sending = request(server.url, {
    method: 'POST',
    headers: { 'content-type': 'application/json', expect: '100-continue' },
  });
  await once(sending, 'continue');
  server.child.kill('SIGTERM');
  await ended;
  await expect(fetch(`${server.origin}/ready`, { signal: AbortSignal.timeout(500) })).rejects.toThrow();
  const [response] = await once(sending.end(JSON.stringify({ query: FROM_ROWS })), 'response');
  expect([amountIn({ body: await json(response) }), await server.exited]).toEqual([1, [0, null]]);
});

test('a log that nobody reads holds up neither answers nor the end', async () => {
  const { url, child, exited } = await spawned(await built(withAmount(1)));
  child.stderr.pause();
  const headers = { 'x-request-id': 'x'.repeat(100) };
  for (let count = 0; count < 2000; count++) await (await fetch(`${url}?query={__typename}`, { headers })).text();
  child.kill();
  expect(await exited).toEqual([0, null]);
});

test('workers share the port and their figures, and one that dies is replaced', async () => {
  const project = await built(withAmount(1));
  const server = await spawned(project, '--workers', '2');
  const pids = () => new Set(server.log().flatMap(({ path, pid }) => (path === '/graphql' ? pid : [])));
  for (let count = 0; count < 6; count++) await server.post(FROM_CUBE);
  await expect.poll(() => pids().size).toBe(2);
  expect(await figure(server, 'metricube_requests_total{path="/graphql"')).toBe(6);

  process.kill([...pids()][0], 'SIGKILL');
  await expect.poll(() => server.log().some(({ msg }) => msg.includes('worker died')), SOON).toBe(true);
  await write(project, withAmount(2)).build();
  await expect.poll(async () => [await amounts(server), pids().size], SOON).toEqual([[2, 2], 3]);
  const taken = cli(project, 'serve', '--workers', '2', '--port', new URL(server.url).port);
  expect([taken.status, taken.stderr.match(/is in use/g)]).toEqual([1, ['is in use']]);
});

test('a worker is replaced even while a rule is ahead of the build', async () => {
  const project = await built({ ...withAmount(1), ...withRuleFor('revenue') });
  const server = await spawned(project, '--workers', '2');
  write(project, withRuleFor('unbuilt'));
  const warned = () => server.log().flatMap(({ level, pid }) => (level === 'warn' ? pid : []));
  await expect.poll(() => warned().length, SOON).toBe(2);
  process.kill(warned()[0], 'SIGKILL');
  await expect.poll(() => new Set(warned()).size, SOON).toBe(3);
});

test('a schedule builds again, and a build that fails is logged and changes nothing', async () => {
  const project = await built(withAmount(1));
  const server = await spawned(project, '--rebuild', '* * * * * *');
  write(project, withAmount(2));
  await expect.poll(() => amounts(server), SOON).toEqual([2, 2]);
  write(project, { 'models/broken.sql': 'selct 1' });
  await expect.poll(() => server.log().find(({ level }) => level === 'error')?.output, SOON).toContain('broken.sql:1');
  expect(await amounts(server)).toEqual([2, 2]);
  server.child.kill();
  expect(await server.exited).toEqual([0, null]);
  expect(cli(project, 'serve', '--rebuild', 'hourly')).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('cron pattern'),
  });
});
