import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { afterEach, describe, expect, test, vi } from 'vitest';
import {
  built,
  cli,
  dbt,
  duckdb,
  problemsIn,
  problemsOf,
  projectWith,
  quoted,
  ROOT,
  rowsOf,
  sales,
  sortedRows,
  source,
  totals,
  write,
} from './support/projects.js';
import { workbook } from './support/seeds.js';

afterEach(() => vi.unstubAllEnvs());

const at = (location, more = {}) => ({
  ...source({ name: 't', meta: { external_location: location, ...more } }),
  'models/m.sql': "{{ config(materialized='table') }} from {{ source('raw', 't') }}",
});

function filesHolding({ directory }, text) {
  const paths = readdirSync(directory, { recursive: true }).map((name) => join(directory, name));
  return paths.filter((path) => statSync(path).isFile() && readFileSync(path).includes(text));
}

test('a pattern of CSV files is typed over all of them, by header, with its partitions', async () => {
  const project = await built({
    ...at('data/*/*.csv'),
    'data/year=2023/a.csv': 'Sales of 2023\n\nID;amount\r\n#1;5\n',
    'data/year=2024/b.csv': 'amount;id\n1,25;2\n7,5;3',
  });
  const { columns } = await project.show('m');
  expect(columns.map(({ name, type }) => `${name} ${type.name}`)).toEqual([
    'ID VARCHAR',
    'amount DECIMAL(18,2)',
    'year BIGINT',
  ]);
  expect(await sortedRows(project, 'm')).toEqual([
    ['#1', 5, 2023],
    ['2', 1.25, 2024],
    ['3', 7.5, 2024],
  ]);
});

test('a file of a pattern that lacks a column is named, and partitions are decoded', async () => {
  const project = projectWith({ ...at('data/*/*.csv'), 'data/k=a%2Fb/1.csv': 'n,m\n1,2', 'data/k=NULL/2.csv': 'n\n3' });
  expect((await project.build()).notes).toEqual([
    'data/*/*.csv: in data/k=NULL/2.csv, it lacks "m", which other files have.',
  ]);
  expect(await sortedRows(project, 'm')).toEqual([
    [1, 2, 'a/b'],
    [3, null, null],
  ]);
});

test.each([
  ['compressed CSV', at("'data/t.csv.gz'"), { 'data/t.csv.gz': gzipSync('a,b\n1,007') }, [[1, '007']]],
  [
    'gzipped and plain CSV, each with its own layout',
    at('data/*/t.csv*'),
    { 'data/k=a%2Fb/t.csv.gz': gzipSync('Sales\nUnit Price;n\n1,5;1'), 'data/k=NULL/t.csv': 'n\tunit_price\n2\t2,5' },
    [
      [1, 1.5, 'a/b'],
      [2, 2.5, null],
    ],
  ],
  [
    'workbooks',
    at('data/*/*.xlsx', { sheet: 'B' }),
    {
      'data/k=x/1.xlsx': workbook({ A: [['z']], B: [['a'], [1.5]] }),
      'data/k=y/2.xlsx': workbook({ B: [['A'], [2]] }),
    },
    [
      [1.5, 'x'],
      [2, 'y'],
    ],
  ],
  [
    'wrapped JSON in another encoding',
    at('data/*/*.json', { records: 'rows', encoding: 'latin1' }),
    { 'data/k=x/1.json': Buffer.from('{"rows": [{"a": "é"}]}', 'latin1') },
    [['é', 'x']],
  ],
  [
    'plain and gzipped logs in another encoding',
    at('a.log*', { encoding: 'latin1' }),
    { 'a.log': Buffer.from('é', 'latin1'), 'a.log.1.gz': gzipSync('b') },
    [
      ['b', 'a.log.1.gz', 1],
      ['é', 'a.log', 1],
    ],
  ],
  [
    'a pattern of JSON',
    at('data/**/*.jsonl'),
    { 'data/k=x/1.jsonl': '{"a": 1}', 'data/k=y/2.jsonl': '{"b": {"c": 2}}' },
    [
      [null, '{"c":2}', 'y'],
      [1, null, 'x'],
    ],
  ],
  [
    'JSON under dbt, with structs',
    { ...dbt(), ...at('t.json') },
    { 't.json': '[{"a": {"b": true}}]' },
    [[{ b: true }]],
  ],
  [
    'a call',
    at("read_csv('data/{name}.txt', columns = {'a': 'varchar'}, header = false, hive_partitioning = false)"),
    { 'data/t.txt': '1' },
    [['1']],
  ],
  [
    'a named format',
    at('data/$identifier.txt', { format: 'csv', formatter: 'template' }),
    { 'data/t.txt': 'a\n1' },
    [[1]],
  ],
  [
    'repeated and empty headers under dbt',
    { ...dbt(), ...at('t.csv'), 'models/m.sql': "select n_1, column2 from {{ source('raw', 't') }}" },
    { 't.csv': 'n,n,\n1,2,3' },
    [[2, 3]],
  ],
])('a source can be %s', async (_, files, data, rows) => {
  expect(await sortedRows(await built({ ...files, ...data }), 'm')).toEqual(rows);
});

test('partitioned Parquet is read in place, and a fact keeps the rows that it was built from', async () => {
  const project = projectWith({
    ...at('lake/**/*.parquet'),
    'metrics/m.yml': sales('', { n: { agg: 'count_distinct', expr: 'day' } }, { model: 'raw.t' })[
      'metrics/metrics.yml'
    ],
  });
  const add = (year) =>
    duckdb(
      `copy (select date '${year}-01-01' as day, ${year} as year) to ${quoted(join(project.directory, 'lake'))} (format parquet, partition_by year, append)`,
    );
  await add(2023);
  await project.build();
  await add(2024);
  expect([await rowsOf(project, 'm'), await totals(project, ['n'], { grain: 'all' })]).toEqual([
    [['2023-01-01', 2023]],
    { n: [1] },
  ]);
});

test('a location that holds a secret is not stored', async () => {
  vi.stubEnv('LAKE_TOKEN', 'open-sesame');
  const project = await built(at("(select length('{{ env_var('LAKE_TOKEN') }}') as n)"));
  expect([await rowsOf(project, 'm'), filesHolding(project, 'open-sesame')]).toEqual([[[11]], []]);
});

test('a secret is hidden in messages, hints and notes', async () => {
  vi.stubEnv('LAKE_TOKEN', 'open-sesame');
  const files = {
    ...at("data/{{ env_var('LAKE_TOKEN') }}/*.csv"),
    'tests/leak.sql': "select '{{ env_var('LAKE_TOKEN') }}' as text {{ print(env_var('LAKE_TOKEN')) }}",
  };
  const { message } = await projectWith(files)
    .build()
    .catch((error) => error);
  expect(message).toMatch(/No file matches "data\/\*\*\*\/\*.csv".*text\n +\*\*\*\n.*Note: tests\/leak.sql:1: \*\*\*/s);
});

describe('a log', () => {
  test('has a row for each line, whatever is in it', async () => {
    const project = await built({
      ...at('logs/*.log'),
      'logs/a.log': '\ufeff# GET "a,b\n\n  \n\tx\\N \r\nsame\nsame',
      'logs/b.log': 'one\r\ntwo\rx\n',
      'logs/c.log': '',
    });
    expect(await rowsOf(project, 'm')).toEqual([
      ['# GET "a,b', 'logs/a.log', 1],
      ['\tx\\N ', 'logs/a.log', 2],
      ['same', 'logs/a.log', 3],
      ['same', 'logs/a.log', 4],
      ['one', 'logs/b.log', 1],
      ['two', 'logs/b.log', 2],
      ['x', 'logs/b.log', 3],
    ]);
  });

  test('through read_text has one row, and the build says how to get lines', async () => {
    const { notes } = await projectWith({ ...at("read_text('a.log')"), 'a.log': 'a\nb' }).build();
    expect(notes).toEqual([
      expect.stringMatching(/^models\/sources.yml:7: read_text gives one row for each file.*format: lines/),
    ]);
  });
});

describe('a DuckDB file', () => {
  async function withApp(files) {
    const project = projectWith({ 'models/m.sql': "from {{ source('raw', 't') }}", ...files });
    await duckdb(
      'create schema raw; create table raw.t as select 1 as n; create table t as select 2 as n',
      join(project.directory, 'app.duckdb'),
      'read_write',
    );
    return project;
  }

  test.each([
    [
      'the profile',
      { ...dbt({}, { attach: [{ path: 'app.duckdb' }] }), ...source({ name: 't' }, { database: 'app' }) },
      1,
    ],
    [
      'its location',
      source([{ name: 't' }, { name: 'u', identifier: 't' }], { meta: { external_location: 'app.duckdb' } }),
      2,
    ],
  ])('is attached by %s', async (_, files, n) => {
    const project = await withApp(files);
    await project.build();
    expect(await rowsOf(project, 'm')).toEqual([[n]]);
  });

  test('that another program is writing stops only the builds that need it', async () => {
    const project = await withApp({
      ...dbt({}, { path: 'app.duckdb' }),
      ...source({ name: 't' }),
      'models/alone.sql': 'select 1',
    });
    const hold = `require('@duckdb/node-api').DuckDBInstance.create(process.argv[1]).then((held) => { console.log(!held); setTimeout(() => held, 60_000); })`;
    const holder = spawn(process.execPath, ['-e', hold, join(project.directory, 'app.duckdb')], { cwd: ROOT });
    await once(holder.stdout, 'data');
    try {
      expect(await problemsIn(project.build())).toEqual([
        expect.stringContaining('Another program has "app.duckdb" open for writing.'),
      ]);
      expect((await project.build({ select: ['alone'] })).relations).toHaveLength(1);
    } finally {
      holder.kill();
    }
  });
});

describe('an extension', () => {
  /** A repository on this machine that has no extensions, and records what it is asked for. */
  async function withRepository(work) {
    const asked = [];
    const server = createServer((request, response) => {
      asked.push(/(\w+)\.duckdb_extension/.exec(request.url)[1]);
      response.writeHead(404).end();
    });
    await once(server.listen(0, '127.0.0.1'), 'listening');
    vi.stubEnv('METRICUBE_EXTENSION_REPOSITORY', `http://127.0.0.1:${server.address().port}`);
    await work().finally(() => server.close());
    return [...new Set(asked)];
  }
  const PROFILE = {
    extensions: ['httpfs', 'postgres'],
    secrets: [{ type: 's3', endpoint: '127.0.0.1:9', secret: "{{ env_var('DBT_ENV_SECRET_S3') }}" }],
    attach: [
      { path: "host=127.0.0.1 port=9 password={{ env_var('DBT_ENV_SECRET_S3') }}", type: 'postgres', alias: 'pg' },
    ],
  };

  test('is not fetched for a profile that lists it, nor for a source that nothing reads, and no secret is stored', async () => {
    vi.stubEnv('DBT_ENV_SECRET_S3', 'open-sesame');
    const project = projectWith({
      ...dbt({}, PROFILE),
      ...at('http://127.0.0.1:9/t.csv'),
      'models/m.sql': "select 'https://' as text",
    });
    expect(await withRepository(() => project.build())).toEqual([]);
    expect(filesHolding(project, 'open-sesame')).toEqual([]);
  });

  test.each([
    ['httpfs', at('http://127.0.0.1:9/t.parquet')],
    ['postgres_scanner', { 'models/m.sql': 'from pg.public.t' }],
    ['postgres_scanner', at('postgres://me:hunter22@127.0.0.1:9/db')],
  ])('%s is fetched when SQL needs it, and a failure names it', async (extension, files) => {
    vi.stubEnv('DBT_ENV_SECRET_S3', 'open-sesame');
    let message;
    const asked = await withRepository(async () => {
      ({ message } = await projectWith({ ...dbt({}, PROFILE), ...files })
        .build()
        .catch((error) => error));
    });
    expect([asked, message]).toEqual([
      [extension],
      expect.stringContaining(`This needs DuckDB's extension "${extension}"`),
    ]);
    expect(message).not.toMatch(/open-sesame|hunter22/);
  });
});

test('freshness gives the age of each source, and fails on one that is too old', async () => {
  const ago = (hours) => new Date(Date.now() - hours * 3_600_000).toISOString();
  const limits = { warn_after: { count: 2, period: 'hour' }, error_after: { count: 1, period: 'day' } };
  const tables = [
    { name: 'fresh' },
    { name: 'filtered', config: { freshness: { filter: 'n = 2' } } },
    { name: 'stale', config: { loaded_at_query: 'select min(seen) from {{ this }}' } },
    { name: 'empty', freshness: { filter: 'false', error_after: null } },
    { name: 'unchecked', freshness: null },
  ];
  const project = projectWith({
    ...source(tables, { meta: { external_location: 't.csv' }, loaded_at_field: 'seen', freshness: limits }),
    't.csv': `n,seen\n1,${ago(1)}\n2,${ago(3)}\n3,${ago(30)}`,
  });
  const { status, stdout } = cli(project, 'freshness', '--format', 'json');
  expect([
    status,
    JSON.parse(stdout).map((it) => [it.source, it.state, it.age_hours && Math.round(it.age_hours)]),
  ]).toEqual([
    1,
    [
      ['raw.fresh', 'pass', 1],
      ['raw.filtered', 'warn', 3],
      ['raw.stale', 'error', 30],
      ['raw.empty', 'warn', null],
    ],
  ]);
  expect(cli(project, 'freshness', '--select', 'source:raw.filtered').status).toBe(0);
  await expect(
    write(project, source({ name: 't', freshness: limits, meta: { external_location: 't.csv' } })).freshness(),
  ).rejects.toThrow('needs a "loaded_at_field"');
});

test.each([
  [at('data/*.csv'), 'No file matches "data/*.csv"'],
  [{ ...at('data/*.csv'), 'data/a.csv': 'day\n1/2/2024' }, 'data/a.csv:2:1 "1/2/2024" in column "day" is ambiguous'],
  [
    { ...at('data/*.csv'), 'data/a.csv': 'a,b\n1,2', 'data/b.csv': 'a,b\n1,2\n3,4,5\n6,7' },
    'data/b.csv:3:1 The header has 2 cells',
  ],
  [
    { ...at('a.log'), 'a.log': Buffer.from('ok\nbad \xff\n', 'latin1') },
    'Line 2 of a.log cannot be read. Invalid unicode',
  ],
  [{ ...at('t.ods'), 't.ods': '' }, 'Set "format"'],
  [at('data/{region}.csv'), 'no value for {region}'],
  [at('gone.duckdb'), 'There is no database "gone.duckdb"'],
  [
    {
      ...dbt({ seeds: { '+enabled': false } }),
      ...source({ name: 't' }),
      'seeds/t.csv': 'n\n1',
      'models/m.sql': "from {{ source('raw', 't') }}",
    },
    'would fill it, but is disabled',
  ],
])('%#: a source that cannot be read is one clear problem', async (files, message) => {
  expect(await problemsOf(files)).toEqual([expect.stringContaining(message)]);
});
