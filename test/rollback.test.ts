import { spawnSync } from 'node:child_process';
import { readdirSync, readFileSync, rmSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { CLI, cli, cubeFile, projectWith, totals } from './support/projects.js';

// Each build adds its own number, which no later one could bring back.
const FILES = {
  'models/loads.sql': `{{ config(materialized='incremental') }}
    select date '2024-01-01' as day, if(i = 0, {{ var('n') }}, 0) as amount, md5(i::varchar) as filler from range({{ var('rows', 1) }}) t(i)`,
  'models/tests.yml': {
    models: [
      {
        name: 'loads',
        columns: [{ name: 'amount', data_tests: [{ accepted_values: { values: [0, 1, 2, 4, 8, 16] } }] }],
      },
    ],
  },
  'metrics/all.yml': {
    facts: [{ name: 'loads', model: 'loads', anchor_date: 'day' }],
    metrics: [{ name: 'total', fact: 'loads', agg: 'sum', expr: 'amount' }],
  },
};
const load = (project, n) => project.build({ vars: `{n: ${n}}` });
const served = async (project) => (await totals(project, ['total'])).total[0];
const folders = (project) => readdirSync(join(project.directory, 'target/metricube/builds')).sort();

async function loaded(...numbers) {
  const project = projectWith(FILES);
  const ids = [];
  for (const n of numbers) ids.push((await load(project, n)).id);
  return { project, ids };
}

test('three builds are kept, and rollback steps back through them', async () => {
  const { project, ids } = await loaded(1, 2, 4, 8);
  expect(folders(project)).toEqual(ids.slice(1).sort());
  expect([cli(project, 'rollback').stdout, await served(project)]).toEqual([expect.stringContaining(ids[2]), 7]);
  expect([(await project.rollback()).id, await served(project), (await project.show('loads')).rowCount]).toEqual([
    ids[1],
    3,
    2,
  ]);
  await expect(project.rollback()).rejects.toThrow('No earlier build is kept');
  await expect(project.rollback({ to: '../..' })).rejects.toThrow('No kept build has the id');

  expect([cli(project, 'rollback', ids[3]).status, await served(project)]).toEqual([0, 15]);
  const listed = JSON.parse(cli(project, 'builds', '--format', 'json').stdout);
  expect(listed.flatMap(({ id, published }) => (published ? id : []))).toEqual([ids[3]]);
});

test('history goes on through a rollback, and a build that was rolled back from is not returned to', async () => {
  const { project } = await loaded(1, 2);
  await project.rollback();
  await load(project, 4);
  expect(await served(project)).toBe(7);
  await project.rollback();
  expect(await served(project)).toBe(1);
});

test('--with-history forgets a bad load', async () => {
  const { project } = await loaded(1, 2);
  expect(cli(project, 'rollback', '--with-history').status).toBe(0);
  await load(project, 4);
  expect(await served(project)).toBe(5);
});

test('a damaged build can be rolled back from, but not to', async () => {
  const { project, ids } = await loaded(1, 2);
  writeFileSync(cubeFile(project), 'junk');
  await project.rollback();
  await expect(project.rollback({ to: ids[1] })).rejects.toThrow('damaged');
  expect(await served(project)).toBe(1);
});

test('a build whose rows are damaged is not returned to, and its history stays out', async () => {
  const { project, ids } = await loaded(1, 2);
  truncateSync(join(project.directory, 'target/metricube/builds', ids[0], 'metricube_models.duckdb'), 20_000);
  await expect(project.rollback({ withHistory: true })).rejects.toThrow('damaged or missing');
  await load(project, 4);
  expect(await served(project)).toBe(7);
});

test('a backup that is written over the history leaves the published build as it was', async () => {
  const { project } = await loaded(1);
  const history = join(project.directory, '.metricube/history/dev.duckdb');
  const backup = readFileSync(history);
  await load(project, 2);
  writeFileSync(history, backup);
  expect((await project.show('loads')).rows.map(([, amount]) => amount)).toEqual([1, 2]);
});

test('without its ledger, a failing build still leaves the published one whole', async () => {
  const { project } = await loaded(1);
  rmSync(join(project.directory, 'target/metricube/builds.json'));
  await expect(load(project, 3)).rejects.toThrow('accepted_values');
  expect((await project.show('loads')).rowCount).toBe(1);
});

test.each([
  ['a failing test', '', '{n: 3}', /accepted_values/],
  // The system refuses to let a file grow, as on a full disk.
  ['no room for its rows', 'ulimit -f 4000;', '{n: 2, rows: 1000000}', /File too large/],
  ['no room at all', 'ulimit -f 0;', '{n: 2}', /too large/i],
])('a build with %s leaves the last one and its history', async (_, limit, vars, cause) => {
  const { project, ids } = await loaded(1);
  const args = [process.execPath, CLI, 'build', '--project', project.directory, '--vars', vars];
  const { status, stderr } = spawnSync('sh', ['-c', `${limit} exec "$@"`, 'sh', ...args], { encoding: 'utf8' });
  expect([status, stderr, folders(project), await served(project)]).toEqual([1, expect.stringMatching(cause), ids, 1]);
  expect(stderr).not.toMatch(/\n\s+at /);
  await load(project, 4);
  expect(await served(project)).toBe(5);
});
