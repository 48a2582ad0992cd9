import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { copyFileSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { DuckDBInstance } from '@duckdb/node-api';
import { expect, test } from 'vitest';
import {
  built,
  CLI,
  cli,
  cubeFile,
  duckdb,
  graphqlClient,
  projectWith,
  ROOT,
  sales,
  totals,
  write,
} from './support/projects.js';

const withAmount = (amount) =>
  sales(
    `day,plan,segment,amount\n2024-02-10,team,,${amount}`,
    { revenue: { agg: 'sum', expr: 'amount', where: 'amount <> 0' }, all: 'cumulative(revenue)' },
    {
      dimensions: { segment: 'segment', plan: 'plan' },
      slices: [['segment', 'plan']],
      grains: ['month'],
    },
  );
const builds = (project) => readdirSync(join(project.directory, 'target/metricube/builds'));

test('every cube has the shared schema, and metrics_cube is their union', async () => {
  const file = cubeFile(await built(withAmount(-225)));
  for (const table of ['metrics_cube', 'cubes.revenue', 'cubes."all"']) {
    expect((await duckdb(`describe ${table}`, file)).map((it) => `${it.column_name} ${it.column_type}`)).toEqual([
      'metric_model VARCHAR',
      'anchor_date DATE',
      'date_grain VARCHAR',
      'slice_object JSON',
      'slice_dimension VARCHAR',
      'slice_value VARCHAR',
      'metric_calculation VARCHAR',
      'metric_value DOUBLE',
    ]);
  }
  const sliced = ['{"plan":"team","segment":null}', 'plan x segment', 'team x (null)'];
  expect((await duckdb('from metrics_cube order by metric_model, slice_dimension', file)).map(Object.values)).toEqual([
    ['all', '2024-02-01', 'month', ...sliced, 'cumulative(revenue)', -225],
    ['all', '2024-02-01', 'month', '{}', 'total', 'Total', 'cumulative(revenue)', -225],
    ['revenue', '2024-02-01', 'month', ...sliced, 'sum(amount) where amount <> 0', -225],
    ['revenue', '2024-02-01', 'month', '{}', 'total', 'Total', 'sum(amount) where amount <> 0', -225],
  ]);
});

test('a DuckDB 1.x client reads a copy of the file under any name', async () => {
  const project = await built(withAmount(5));
  const copy = join(project.directory, 'renamed.duckdb');
  copyFileSync(cubeFile(project), copy);
  // In a process of its own, since two versions of the library cannot share one.
  const script = `require('duckdb-v1').DuckDBInstance.create(process.argv[1], { access_mode: 'read_only' })
    .then((it) => it.connect())
    .then((it) => it.runAndReadAll('select version(), sum(metric_value) from metrics_cube'))
    .then((it) => console.log(String(it.getRows())))`;
  expect(String(execFileSync(process.execPath, ['-e', script, copy], { cwd: ROOT }))).toMatch(/^v1\.1\.\d+,20\n/);
});

test('a failed build leaves the last good one, and nothing else', async () => {
  const project = await built(withAmount(5));
  const before = [readFileSync(cubeFile(project)), builds(project)] as const;
  write(project, { 'seeds/sales.csv': 'day,plan,segment,amount\n2024-01-01,a,b,6\n9999-01-01,a,b,7' });
  await expect(project.build()).rejects.toThrow('150 years');
  expect([readFileSync(cubeFile(project)).equals(before[0]), builds(project)]).toEqual([true, before[1]]);
  expect((await project.show('sales')).rowCount).toBe(1);
});

test('a reader keeps its build while another is published', async () => {
  const project = await built(withAmount(5));
  const instance = await DuckDBInstance.create(cubeFile(project), { access_mode: 'read_only' });
  const reader = await instance.connect();
  expect(cli(write(project, withAmount(6)), 'build').status).toBe(0);
  expect((await reader.runAndReadAll('select max(metric_value) from metrics_cube')).getRows()).toEqual([[5]]);
  reader.closeSync();
  instance.closeSync();
  expect([await totals(project, ['revenue']), builds(project).length]).toEqual([{ revenue: [6] }, 2]);
});

test('a server moves to a new build, and no answer fails or mixes two', async () => {
  const project = await built(withAmount(1));
  const ask = await graphqlClient(project);
  const seen = new Set();
  let isBuilding = true;
  async function poll() {
    const field = (name) => `${name}: timeSeries(metrics: ["${name}"]) { series { values } }`;
    for (let more = true; more; ) {
      more = isBuilding;
      const { data } = await ask(`{ ${field('revenue')} ${field('all')} }`);
      seen.add(`${data.revenue.series[0].values} ${data.all.series[0].values}`);
    }
  }
  const polling = Promise.all([poll(), poll()]);
  for (const amount of [2, 3]) await write(project, withAmount(amount)).build();
  isBuilding = false;
  await polling;
  expect([...seen].sort()).toEqual(['1 1', '2 2', '3 3']);
});

test('a second build is refused while one runs, and a killed one blocks nothing', async () => {
  const project = await built(withAmount(5));
  write(project, { ...withAmount(6), 'models/slow.sql': 'select max(hash(n)) from range(20000000000) t(n)' });
  const running = spawn(process.execPath, [CLI, 'build', '--project', project.directory]);
  const ended = once(running, 'exit');
  try {
    await once(running.stderr, 'data');
    await expect(project.build()).rejects.toMatchObject({ code: 'BUILD_RUNNING' });
  } finally {
    running.kill('SIGKILL');
  }
  await ended;
  expect(await totals(project, ['revenue'])).toEqual({ revenue: [5] });

  write(project, { 'models/slow.sql': 'select 1' });
  const outcomes = await Promise.allSettled([project.build(), project.build()]);
  expect(outcomes.map(({ status }) => status).sort()).toEqual(['fulfilled', 'rejected']);
  expect([await totals(project, ['revenue']), builds(project).length]).toEqual([{ revenue: [6] }, 2]);
});

test('a missing or damaged build is named, and building mends it', async () => {
  const project = projectWith(withAmount(5));
  await expect(totals(project, ['revenue'])).rejects.toMatchObject({ code: 'NO_BUILD' });
  const junk = 'not a database'.repeat(1000);
  write(project, { 'target/cube.duckdb': junk, 'target/cube.duckdb.wal': junk, 'target/metricube/lock.duckdb': '' });
  await expect(totals(project, ['revenue'])).rejects.toMatchObject({ code: 'UNREADABLE_BUILD' });
  await project.build();
  expect(await totals(project, ['revenue'])).toEqual({ revenue: [5] });
});

test('a grain that is not built is still answered', async () => {
  const project = await built(withAmount(5));
  expect(await totals(project, ['revenue', 'all'], { grain: 'week' })).toEqual({ revenue: [5], all: [5] });
});
