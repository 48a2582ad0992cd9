import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'csv-parse/sync';
import supertest from 'supertest';
import { beforeAll, expect, test } from 'vitest';
import { CLI, cli, cubeFile, duckdb, projectWith, quoted, sales } from './support/projects.js';

const files = sales(
  'day,region,id,amount\n2024-01-10,=1+1,9007199254740993,1234.5\n2024-02-10,"東京, ""JP""",2,-4\n2024-02-11,,3,1',
  { revenue: { agg: 'sum', expr: 'amount', format: 'currency:USD' }, loss: '-revenue' },
  { dimensions: { region: 'region' } },
);
const project = projectWith(files);
let build;
beforeAll(() => {
  build = cli(project, 'build');
});

test('build prints plain progress on stderr and a summary on stdout', () => {
  expect(build.status).toBe(0);
  expect(build.stderr).toMatch(/^seed +sales +3 rows .*\nfact +sales +3 rows .*\ncube +2 metrics .*\n$/);
  expect(build.stdout).toMatch(/^Built 1 seed\.\nBuilt 2 metrics from 3 fact rows in .*cube\.duckdb/);
});

test('query prints a table for people', () => {
  expect(cli(project, 'query', 'revenue', 'loss', '--by', 'region', '--from', '2024-02-01').stdout).toBe(
    `anchor_date  region      revenue  loss  partial
───────────  ──────────  ───────  ────  ───────
2024-02-01   =1+1          $0.00     0  yes
2024-02-01   東京, "JP"   -$4.00     4  yes
2024-02-01   (null)        $1.00    -1  yes
`,
  );
});

test('query prints CSV in which text stays text, and JSON', () => {
  const args = ['query', 'revenue', '--grain', 'YEAR', '--by', 'region', '--format'];
  expect(cli(project, ...args, 'csv').stdout).toBe(`anchor_date,region,revenue,partial
2024-01-01,'=1+1,1234.5,true
2024-01-01,"東京, ""JP""",-4,true
2024-01-01,,1,true
`);
  expect(JSON.parse(cli(project, ...args, 'json').stdout)).toEqual([
    { anchor_date: '2024-01-01', region: '=1+1', revenue: 1234.5, partial: true },
    { anchor_date: '2024-01-01', region: '東京, "JP"', revenue: -4, partial: true },
    { anchor_date: '2024-01-01', region: null, revenue: 1, partial: true },
  ]);
});

test.each([
  ['revenue --where region==1+1', 'anchor_date,revenue,partial|2024-01-01,1234.5,true'],
  ['revenue --where region==1+1 region=(null)', 'anchor_date,revenue,partial|2024-01-01,1235.5,true'],
  ['revenue --where region!==1+1 region!=(null)', 'anchor_date,revenue,partial|2024-01-01,-4,true'],
  ['revenue --where region~jp --or region=(null)', 'anchor_date,revenue,partial|2024-01-01,-3,true'],
  [
    'loss --by region --top 1',
    'anchor_date,region,loss,partial|2024-01-01,"東京, ""JP""",4,true|2024-01-01,(other),-1235.5,true',
  ],
  [
    'loss --by region --order loss:asc --top 1 --no-other',
    "anchor_date,region,loss,partial|2024-01-01,'=1+1,-1234.5,true",
  ],
  ['--formula half=revenue/2 --grain all --to 2024-02-10', 'anchor_date,half,partial|2024-01-10,615.25,false'],
  [
    'loss --grain day --from 2024-02-11 --compare previous_period',
    'anchor_date,loss,loss.previous,loss.change,loss.change_rate,partial|2024-02-11,-1,4,-5,-1.25,false',
  ],
  ['--values region --search 1+', "region|'=1+1"],
  ['--list metrics --by region --search los', 'name,label|loss,Loss'],
  ['loss --list dimensions', 'name,label|region,Region'],
  ['loss --drill 2024-05-05 --where region=(null)', 'base metric,anchor_date,id,region,value|revenue,2024-02-11,3,,1'],
])('query %s', (words, lines) => {
  const { stdout } = cli(project, 'query', '--grain', 'year', '--format', 'csv', ...words.split(' '));
  expect(stdout.trim().split('\n')).toEqual(lines.split('|'));
});

test('query says on stderr what it read, and which filter value no row has', () => {
  expect(cli(project, 'query', 'revenue', '--where', 'region=nort').stderr).toBe(
    `revenue: from the cube. Computed from the parts that were built by [region].
Note: no row has region = "nort". "--values region" lists what there is.
`,
  );
});

test('show prints the rows of a model, with every digit', () => {
  const { stdout, stderr } = cli(project, 'show', 'sales', '--limit', '1', '--format', 'json');
  expect(JSON.parse(stdout)).toEqual([{ day: '2024-01-10', region: '=1+1', id: '9007199254740993', amount: 1234.5 }]);
  expect(stderr).toBe('Showing 1 of 3 rows.\n');
  expect(cli(project, 'show', 'sales').stdout).toMatch(/9007199254740993 +1234\.5\n.* -4\.0\n/);
});

test('export writes the cube as CSV or Parquet', async () => {
  const [csv, parquet] = ['out/cube.csv', 'cube.parquet'].map((it) => join(project.directory, it));
  for (const out of [csv, parquet]) expect(cli(project, 'export', '--out', out).status).toBe(0);
  const cube = await duckdb('from metrics_cube order by all', cubeFile(project));
  const unglobbed = quoted(parquet.replace('[', '[[]'));
  expect(await duckdb(`from read_parquet(${unglobbed}, hive_partitioning = false) order by all`)).toEqual(cube);
  const rows = parse(readFileSync(csv), { columns: true });
  expect(rows).toHaveLength(cube.length);
  expect(rows).toContainEqual({
    metric_model: 'loss',
    anchor_date: '2024-01-01',
    date_grain: 'year',
    slice_object: '{"region":"=1+1"}',
    slice_dimension: 'region',
    slice_value: "'=1+1",
    metric_calculation: "'-revenue",
    metric_value: '-1234.5',
  });
});

test.each([
  [['query', 'revenu'], 'Unknown metric "revenu". Did you mean "revenue"?'],
  [['query', 'revenue', '--where', 'region'], 'Expected a dimension, one of'],
  [['query', 'revenue', '--or', 'region=x'], 'must follow a --where'],
  [['query', 'revenue', '--formula', 'revenue * 2'], 'Expected a name'],
  [['query', 'revenue', '--by', 'region', '--order', 'revenue:up'], 'asc or desc'],
  [['query', 'revenue', '--limit', '1'], 'use --top'],
  [['query', 'revenue', '--drill', '2024-01-01', '--by', 'region'], 'cannot be used with'],
  [['query'], 'at least one metric'],
  [['query', 'revenue', '--grain', 'mnth'], 'Did you mean "month"?'],
  [['query', 'revenue', '--from', '1/5/2024'], 'YYYY-MM-DD'],
  [['compile', 'los'], 'Did you mean "loss"?'],
  [['show', 'sale'], 'Did you mean "sales"?'],
  [['export', '--out', 'cube.xlsx'], '.csv or .parquet'],
  [['serve', '--port', 'x'], 'whole number'],
  [['biuld'], 'Did you mean build?'],
])('%j fails with a message and no stack', (args, message) => {
  const { status, stdout, stderr } = cli(project, ...args);
  expect([status, stdout, stderr]).toEqual([1, '', expect.stringContaining(message)]);
  expect(stderr).not.toMatch(/\n\s+at /);
});

test('serve builds first, answers only under local names, and stops cleanly', async () => {
  const server = spawn(process.execPath, [CLI, 'serve', '--port', '0', '--project', projectWith(files).directory]);
  const ended = once(server, 'exit');
  try {
    const [, origin, port] = /(http:\/\/127\.0\.0\.1:(\d+))\/graphql/.exec(await once(server.stdout, 'data'));
    const post = () =>
      supertest(origin).post('/graphql').send({ query: '{ timeSeries(metrics: "revenue") { series { values } } }' });
    expect((await post()).body.data.timeSeries.series).toEqual([{ values: [1234.5, -3] }]);
    expect((await post().set('host', 'example.test')).status).toBe(403);
    expect((await supertest(origin).get('/')).headers.location).toBe('/graphql');
    expect(cli(project, 'serve', '--port', port)).toMatchObject({
      status: 1,
      stderr: expect.stringContaining('is in use'),
    });
  } finally {
    server.kill();
  }
  expect(await ended).toEqual([0, null]);
});
