import { createHash, generateKeyPairSync, sign } from 'node:crypto';
import { once } from 'node:events';
import { globSync, readFileSync, rmSync, statSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import supertest from 'supertest';
import { beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { parse } from 'yaml';
import { sql } from '../src/sql/sql.js';
import { Session } from '../src/warehouse/database.js';
import { built, cli, problemsOf, projectWith, sales, write } from './support/projects.js';
import { codeOf, hmacWith, JWT, SECRET, served, subscribe, tokenOf } from './support/servers.js';

const KEY = 'mcube_a-key-for-grafana';
const sha256 = (text) => createHash('sha256').update(text).digest('hex');
const ACCESS = {
  jwt: JWT,
  api_keys: [{ name: 'grafana', sha256: sha256(KEY), claims: { segments: ['smb'] } }],
  row_filters: { segment: 'segments' },
  all_rows_for: ['board'],
  visible_to: { metrics: { wages: ['hr'] }, dimensions: { client: 'sales' }, monitoring: ['ops'] },
};
const files = (access: object = ACCESS, more = {}) => ({
  ...sales(
    'id,day,segment,client,amount,pay\n1,2024-01-10,smb,acme,10,3\n2,2024-01-20,big,zenith,200,50',
    {
      revenue: { agg: 'sum', expr: 'amount' },
      clients: { agg: 'count_distinct', expr: 'client' },
      wages: { agg: 'sum', expr: 'pay' },
      profit: 'revenue - wages',
      margin: 'profit / revenue',
    },
    { dimensions: { segment: 'segment', client: 'client' }, details: { id: 'id', pay: 'pay', initial: 'client[1]' } },
  ),
  'seeds/visits.csv': 'day\n2024-01-01',
  'metrics/visits.yml': {
    facts: [{ name: 'visits', model: 'visits', anchor_date: 'day' }],
    metrics: [
      { name: 'visits', fact: 'visits', agg: 'count' },
      { name: 'per_visit', formula: 'revenue / visits' },
    ],
  },
  'metricube.yml': { ...(access && { access }), ...more },
});
const REVENUE = '{ timeSeries(metrics: "revenue") { series { values } } }';
const revenueOf = ({ body }) => body.data?.timeSeries.series[0].values[0];
const now = () => Math.floor(Date.now() / 1000);

let project;
let server;
beforeAll(async () => {
  project = await built(files());
  server = await served(project);
});

describe('who gets in', () => {
  const smb = { segments: ['smb'] };
  test.each([
    ['no token', undefined],
    ['nonsense', 'abc'],
    ['the hash of a key', sha256(KEY)],
    ['another secret', tokenOf(smb, { sign: hmacWith('guess') })],
    ['no signature', tokenOf(smb, { header: { alg: 'none' }, sign: () => '' })],
    ['changed claims', `${tokenOf({ roles: 'board' }).replace(/[^.]+$/, '')}${tokenOf(smb).split('.')[2]}`],
    ['a token that has just expired', tokenOf({ ...smb, exp: now() - 1 })],
    ['a token for later', tokenOf({ ...smb, nbf: now() + 3600 })],
  ])('not with %s', async (_, token) => {
    const replies = await Promise.all([
      server.post(REVENUE, token),
      server.post('{ __schema { types { name } } }', token),
      server.get(`/graphql?query=${encodeURIComponent(REVENUE)}`, token),
      server.get('/metrics', token),
      server.post('subscription { buildPublished { id } }', token).accept('text/event-stream'),
    ]);
    expect(new Set(replies.map((it) => `${codeOf(it)} ${it.headers['www-authenticate']}`))).toEqual(
      new Set(['401 UNAUTHENTICATED Bearer']),
    );
  });

  test('each caller gets their own answer to one question', async () => {
    const tokens = [{ roles: ['board'] }, smb, { segments: 'big' }, {}, smb].map((claims) => tokenOf(claims));
    const answers = [];
    for (const token of [...tokens, KEY]) answers.push(revenueOf(await server.post(REVENUE, token)));
    expect([...answers, revenueOf(await server.post(REVENUE).set('x-api-key', KEY))]).toEqual([
      210,
      10,
      200,
      undefined,
      10,
      10,
      10,
    ]);
  });

  test('a token that was taken once still expires', async () => {
    const token = tokenOf({ ...smb, exp: Date.now() / 1000 + 1.5 });
    expect(revenueOf(await server.post(REVENUE, token))).toBe(10);
    await expect.poll(async () => (await server.post(REVENUE, token)).status, { timeout: 10_000 }).toBe(401);
  });

  test('by the keys, issuer and audience of an identity provider', async () => {
    const { publicKey, privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
    let isUp = false;
    const provider = createServer((_, response) =>
      response
        .writeHead(isUp ? 200 : 500)
        .end(JSON.stringify({ keys: [{ ...publicKey.export({ format: 'jwk' }), kid: 'k' }] })),
    );
    await once(provider.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => void provider.close());
    const jwt = { jwks_url: `http://127.0.0.1:${provider.address().port}/keys`, issuer: 'idp', audience: 'metrics' };
    const own = await served(await built(files({ ...ACCESS, jwt, roles_claim: 'realm.roles' })));
    const claims = { iss: 'idp', aud: 'metrics', realm: { roles: ['board'] } };
    const signed = (more, kid = 'k') =>
      tokenOf(
        { ...claims, ...more },
        { header: { alg: 'RS256', kid }, sign: (text) => sign('sha256', text, privateKey).toString('base64url') },
      );

    expect(codeOf(await own.post(REVENUE, signed({})))).toBe('503 UNAVAILABLE');
    isUp = true;
    expect(revenueOf(await own.post(REVENUE, signed({})))).toBe(210);
    const withPublicKey = tokenOf(claims, { sign: hmacWith(publicKey.export({ format: 'pem', type: 'spki' })) });
    for (const token of [signed({ iss: 'other' }), signed({ aud: 'shop' }), signed({}, 'old'), withPublicKey])
      expect(codeOf(await own.post(REVENUE, token))).toBe('401 UNAUTHENTICATED');
  });

  test('with what "token" and "api-key" print, until the key is withdrawn', async () => {
    const own = await built(files());
    const running = await served(own);
    const token = cli(own, 'token', '--claim', 'segments=smb', 'segments=big').stdout.trim();
    expect(revenueOf(await running.post(REVENUE, token))).toBe(210);

    const { stdout, stderr } = cli(own, 'api-key', 'excel', '--claim', 'segments=big');
    const [key, { access }] = [stdout.trim(), parse(stderr.split('\n\n')[1])];
    write(own, files({ ...ACCESS, ...access }));
    await expect.poll(async () => revenueOf(await running.post(REVENUE, key))).toBe(200);
    const { events, ended } = await subscribe(running, 'buildPublished { id }', key);
    write(own, files());
    await expect.poll(async () => (await running.post(REVENUE, key)).status).toBe(401);
    await own.build();
    await ended;
    expect(events).toEqual([]);
  });

  test.each([
    ['is emptied', ''],
    ['is broken', 'access: ['],
  ])('nothing opens up when metricube.yml %s under a server', async (_, text) => {
    const own = await built(files());
    const running = await served(own);
    write(own, { 'metricube.yml': text });
    await expect.poll(() => running.log.some(({ msg }) => msg === 'settings not reloaded')).toBe(true);
    expect([(await running.post(REVENUE)).status, revenueOf(await running.post(REVENUE, KEY))]).toEqual([401, 10]);
  });

  test('a build that was made with access is not served without it', async () => {
    const own = await built(files());
    rmSync(join(own.directory, 'metricube.yml'));
    await expect(own.handler()).rejects.toThrow('not served without it');
  });

  test('the page for browsers says nothing of the project, and /metrics needs its role', async () => {
    const page = await server.get('/graphql').accept('text/html');
    expect([
      page.status,
      page.text.slice(-5000).includes('query Catalog'),
      page.text.slice(-5000).includes('profit'),
    ]).toEqual([200, true, false]);
    const statuses = await Promise.all([KEY, tokenOf({ roles: 'ops' })].map((token) => server.get('/metrics', token)));
    expect(statuses.map(({ status }) => status)).toEqual([403, 200]);
  });
});

describe('what is hidden', () => {
  const [board, insider] = [tokenOf({ roles: 'board' }), tokenOf({ roles: ['board', 'hr', 'sales'] })];
  const EVERYTHING = `{ dimensions { name } metrics { name definition slices dimensions { name } inputs { name } dependants { name } }
    search: metrics(search: "a") { name } factRows(metric: "clients", date: "2024-01-01") { columns rows } }`;

  test('is nowhere in the catalog or the rows, nor are the formulas over it', async () => {
    const hidden = /wages|profit|margin|"pay"|"client"|initial|acme/g;
    expect(new Set((await server.post(EVERYTHING, insider)).text.match(hidden)).size).toBe(7);
    const { text, body } = await server.post(EVERYTHING, board);
    expect([text.match(hidden), body.data.factRows[0].columns]).toEqual([null, ['anchor_date', 'id', 'segment']]);
  });

  test.each([
    'timeSeries(metrics: "wages") { dates }',
    'timeSeries(metrics: "margin") { dates }',
    'timeSeries(metrics: "wage") { dates }',
    'timeSeries(metrics: [], formulas: { name: "x", formula: "wages + 0" }) { dates }',
    'timeSeries(metrics: "revenue", by: "segment", orderBy: { metric: "wages" }) { dates }',
    'timeSeries(metrics: "revenue", by: "client") { dates }',
    'timeSeries(metrics: "revenue", where: { dimension: "segment", or: { dimension: "client", gt: "m" } }) { dates }',
    'cube(metrics: "profit") { totalCount }',
    'cohorts(metric: "wages") { size }',
    'factRows(metric: "revenue", date: "2024-01-01", slice: { client: "acme" }) { totalCount }',
    'dimensionValues(dimension: "clien")',
    'metric(name: "profit") { name }',
  ])('gets the error of a project that lacks it: %s', async (field) => {
    const lacking = files(null);
    const { facts, metrics } = lacking['metrics/metrics.yml'];
    lacking['metrics/metrics.yml'] = {
      facts: [{ ...facts[0], dimensions: { segment: 'segment' } }],
      metrics: metrics.slice(0, 2),
    };
    plain ??= await served(await built(lacking));
    await server.post(`{ ${field} }`, insider);
    const [got, wanted] = [await server.post(`{ ${field} }`, board), await plain.post(`{ ${field} }`)];
    expect([got.body.errors.length, got.body]).toEqual([1, wanted.body]);
  });
  let plain;

  test("a caller's formula can have a hidden metric's name, and is still their own", async () => {
    const query =
      '{ timeSeries(metrics: "profit", formulas: { name: "profit", formula: "revenue * 2" }) { series { values } } }';
    expect(revenueOf(await server.post(query, board))).toBe(420);
  });

  test('a metric whose fact lacks the filtered dimension is refused', async () => {
    for (const metric of ['visits', 'per_visit'])
      expect(codeOf(await server.post(`{ timeSeries(metrics: "${metric}") { dates } }`, KEY))).toBe('200 FORBIDDEN');
    expect((await server.post('{ metrics { name } }', KEY)).body.data.metrics).toEqual([
      { name: 'revenue' },
      { name: 'clients' },
    ]);
  });

  test('is not in an export or an answer that the command line gives for a caller', () => {
    const out = join(project.directory, 'theirs.csv');
    cli(project, 'export', '--out', out, '--claim', 'segments=smb');
    const lines = readFileSync(out, 'utf8')
      .split('\n')
      .filter((line) => line.includes(',month,'));
    expect(lines.map((line) => line.replace(/,.*,(\w+),[^,]+,/, ' $1 ')).sort()).toEqual([
      'clients Total 1.0',
      'clients smb 1.0',
      'revenue Total 10.0',
      'revenue smb 10.0',
    ]);
    expect(cli(project, 'query', 'revenue', '--format', 'csv', '--claim', 'segments=big').stdout).toContain(',200');
  });

  test('stays hidden under its old name after a rename and a rollback', async () => {
    const own = await built(files());
    const renamed = JSON.parse(JSON.stringify(files()).replaceAll('wages', 'payroll'));
    await write(own, renamed).build();
    await own.rollback();
    const running = await served(own);
    const ask = (token) => running.post('{ metric(name: "wages") { name } }', token).then(codeOf);
    expect([await ask(board), await ask(insider)]).toEqual(['200 UNKNOWN_METRIC', '200 answered']);
  });
});

describe('a mistake in the settings', () => {
  test.each([
    ['access:', '"access" needs "jwt" or "api_keys"'],
    ['acess: { jwt: { secret_env: A } }', 'Did you mean "access"?'],
    ['access: { jwt: { secret_env: A }, row_filter: { segment: s } }', 'Did you mean "row_filters"?'],
    [
      'access: { jwt: { secret_env: A }, row_filters: { segmnt: s } }',
      '1:50 Unknown dimension "segmnt". Did you mean "segment"?',
    ],
    ['access: { jwt: { secret_env: A }, row_filters: { segment: } }', 'Name the claim'],
    ['access: { jwt: { secret_env: A }, visible_to: { metrics: { wage: hr } } }', 'Did you mean "wages"?'],
    ['access: { jwt: { secret_env: A }, visible_to: { metrics: [wages] } }', 'Expected a map'],
    ['access: { jwt: { jwks_url: "http://idp.example/keys" } }', 'must be an https:// address'],
    ['allowed_origins: ["*"]', 'is no origin'],
    ['allowed_hosts: ["a.example:80"]', 'without a port'],
    ['limits: { cells: lots }', 'cells must be a whole number'],
    ['keep_builds: 1', 'from 2 to 1000'],
  ])('%s', async (text, message) => {
    expect((await problemsOf({ ...files(), 'metricube.yml': text })).join('\n')).toContain(message);
  });

  test('stops a server too, if it came after the build', async () => {
    const own = write(await built(files()), files({ ...ACCESS, visible_to: { metrics: { revenu: 'cfo' } } }));
    await expect(own.handler()).rejects.toThrow(/metricube.yml:\d+:\d+: Unknown metric "revenu"/);
    await expect(write(own, files({ jwt: { secret_env: 'NOT_SET' } })).handler()).rejects.toThrow('has no NOT_SET');
  });

  test('a rule that does less than it seems to gets a note', async () => {
    const { notes } = await projectWith(files({ ...ACCESS, visible_to: { metrics: { profit: 'hr' } } })).build();
    expect(notes).toEqual([
      expect.stringContaining('no metric of "visits"'),
      expect.stringContaining('work out "profit"'),
    ]);
  });
});

describe('secrets', () => {
  test.each([
    `jwt: { secret: "${SECRET}" }`,
    `jwt: { secret_env: "${SECRET}" }`,
    'jwt: { secret_env: horsebatterystaple }',
    `api_keys: [{ name: a, sha256: ${KEY} }]`,
    `api_keys: [{ name: a, key: ${KEY} }]`,
  ])('one that was pasted into the settings is not shown: %.24s', async (text) => {
    const error = await projectWith({ 'metricube.yml': `access: { ${text} }` })
      .handler()
      .catch((it) => it);
    expect([error.code, /horse|grafana/.exec(error.message + JSON.stringify(error.problems))]).toEqual([
      'INVALID_PROJECT',
      null,
    ]);
  });

  test('none is in the log or in target/', async () => {
    const token = tokenOf({ sub: 'ada', segments: 'smb' });
    await server.get(`/graphql?query=${encodeURIComponent('{ metrics(search: "needle") { name } }')}`, token);
    await server.get(`/${token}`, KEY);
    await expect.poll(() => server.log.slice(-2)).toMatchObject([{ caller: 'ada', status: 200 }, { status: 404 }]);
    const stored = globSync('target/**', { cwd: project.directory }).map((path) => join(project.directory, path));
    const texts = [
      JSON.stringify(server.log),
      ...stored.filter((it) => statSync(it).isFile()).map((it) => readFileSync(it, 'latin1')),
    ];
    const found = [SECRET, KEY, sha256(KEY), token, 'needle'].filter((secret) =>
      texts.some((text) => text.includes(secret)),
    );
    expect([texts.length > 4, found]).toEqual([true, []]);
  });
});

describe('without access', () => {
  let open;
  beforeAll(async () => {
    open = await built(files(null, { allowed_origins: ['https://bi.example/'], allowed_hosts: ['Metrics.example'] }));
  });

  test('the server does not listen beyond this machine, nor with a secret that can be guessed', async () => {
    const { status, stderr } = cli(open, 'serve', '--host', '0.0.0.0', '--port', '0');
    expect([status, stderr]).toEqual([1, expect.stringContaining('--public')]);
    vi.stubEnv('SHORT', 'abc');
    const weak = write(await built(files()), files({ jwt: { secret_env: 'SHORT' } }));
    await expect(weak.serve({ host: '0.0.0.0', port: 0 })).rejects.toThrow('SHORT is under 32 characters');
  });

  test('a handler in your own server answers other machines only if it is public', async () => {
    const fromAfar = (handler) => (request, response) => {
      Object.defineProperty(request.socket, 'localAddress', { value: '192.0.2.1' });
      handler(request, response);
    };
    const ask = async (options) =>
      codeOf(
        await supertest(fromAfar(await open.handler(options)))
          .post('/graphql')
          .send({ query: REVENUE }),
      );
    expect([await ask({}), await ask({ isPublic: true })]).toEqual(['403 FORBIDDEN', '200 answered']);
  });

  test('only local and listed host names are served', async () => {
    const running = await served(open);
    const hosts = {
      'localhost:1': 200,
      '[::1]:1': 200,
      'metrics.example:443': 200,
      'evil.example': 403,
      'localhost.evil.example': 403,
      '127.0.0.1.evil.example:1': 403,
    };
    for (const [host, status] of Object.entries(hosts))
      expect([host, (await running.post(REVENUE).set('host', host)).status]).toEqual([host, status]);
  });

  test('only listed origins get CORS headers', async () => {
    const allowed = async ({ origin: at }, origin) => {
      const preflight = supertest(at).options('/graphql').set({ origin, 'access-control-request-method': 'POST' });
      const replies = [await preflight, await supertest(at).post('/graphql').set({ origin }).send({ query: REVENUE })];
      return replies.map(({ headers }) => headers['access-control-allow-origin'] ?? null);
    };
    const running = await served(open);
    expect(await allowed(running, 'https://bi.example')).toEqual(['https://bi.example', 'https://bi.example']);
    expect(await allowed(running, 'https://bi.example.evil.example')).toEqual([null, null]);
    expect(await allowed(server, 'https://bi.example')).toEqual([null, null]);
  });

  test("the server's connection can neither read nor write other files, nor lift that", async () => {
    const running = await served(open);
    const scan = vi.spyOn(Session.prototype, 'scanNumbers');
    await running.post(REVENUE);
    const [connection] = scan.mock.contexts;
    scan.mockRestore();
    const [seed, out] = ['seeds/sales.csv', 'out.csv'].map((path) => join(open.directory, path));
    for (const statement of [
      sql`from read_text(${seed.replace('[', '[[]')})`,
      sql`copy (select 1) to ${out}`,
      sql`attach ${out} as other (read_write)`,
      sql`create table mine as select 1`,
      sql`set global enable_external_access = true`,
      sql`set memory_limit = '1TB'`,
    ])
      await expect(connection.run(statement), statement.text).rejects.toThrow(
        /disabled by configuration|read-only|locked/,
      );
  });
});
