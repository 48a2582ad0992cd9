import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { beforeAll, expect, test, vi } from 'vitest';
import {
  built,
  CLI,
  cli,
  dbt,
  duckdb,
  projectWith,
  quoted,
  rowsOf,
  sales,
  source,
  totals,
  write,
} from './support/projects.js';

const reading = (...names) => `select ${names.map((name) => `(select n from {{ ref('${name}') }})`).join(' + ')} as n`;
// s → a → b → c ← d
const CHAIN = {
  ...dbt({ models: { '+materialized': 'table', shop: { marts: { '+tags': 'daily' } } } }),
  'seeds/s.csv': 'n\n1',
  'models/staging/a.sql': reading('s'),
  'models/staging/d.sql': "{{ config(tags=['daily']) }} select 100 as n",
  'models/marts/b.sql': reading('a'),
  'models/marts/c.sql': reading('b', 'd'),
  'models/schema.yml': { models: [{ name: 'b', columns: [{ name: 'n', tests: [{ unique: { name: 'T' } }] }] }] },
};
const chain = projectWith(CHAIN);
beforeAll(() => chain.build());

test.each([
  ['b', '', 'T b'],
  ['+b', '', 'T a b s'],
  ['b+', '', 'T b c'],
  ['+b+', '', 'T a b c s'],
  ['1+b', '', 'T a b'],
  ['s+1', '', 'a s'],
  ['@a', '', 'T a b c d s'],
  ['a d', '', 'a d'],
  ['tag:daily', '', 'T b c d'],
  ['tag:daily,staging', '', 'd'],
  ['models/staging/', '', 'a d'],
  ['path:models/marts/c.sql', '', 'c'],
  ['shop.marts.*', 'T', 'b c'],
  ['', '+b', 'c d'],
  ['config.materialized:table', 'marts test_name:unique', 'a d'],
  ['T', '', 'T'],
])('select "%s" less "%s" runs %s', async (select, exclude, expected) => {
  const { relations, tests } = await chain.build({ select: select ? [select] : [], exclude: exclude ? [exclude] : [] });
  expect([
    relations.length,
    [...relations.filter(({ isKept }) => !isKept), ...tests]
      .map(({ name }) => name)
      .sort()
      .join(' '),
  ]).toEqual([5, expected]);
});

test.each([
  ['bb+', '"bb" selects nothing. Did you mean "b"?'],
  ['tag:weekly', '"tag:weekly" selects nothing.'],
  ['state:modified', 'The selector "state:" is not supported.'],
])('%s is refused', (selector, message) => {
  expect(cli(chain, 'build', '--select', selector)).toMatchObject({
    status: 1,
    stderr: expect.stringContaining(message),
  });
});

test('tables that are not selected keep their rows, and a model with mistakes can be left out', async () => {
  const project = await built(CHAIN);
  write(project, { 'seeds/s.csv': 'n\n2', 'models/staging/d.sql': 'select 200 as n', 'models/odd.sql': '{{ graph }}' });
  await project.build({ select: ['d+'] });
  expect([await rowsOf(project, 'a'), await rowsOf(project, 'c')]).toEqual([[[1]], [[201]]]);
});

test('what the selection and the facts need is built if no build has it, and sources are read afresh through views', async () => {
  const project = projectWith({
    ...dbt(),
    ...sales('day,amount\n2024-01-01,5'),
    ...source({ name: 't', meta: { external_location: 't.csv' } }),
    't.csv': 'n\n1',
    'models/v.sql': "from {{ source('raw', 't') }}",
    'models/m.sql': `{{ config(materialized='table') }} ${reading('v', 'p')}`,
    'models/idle.sql': 'select 1',
  });
  await duckdb(`copy (select 10 as n) to ${quoted(join(project.directory, 'seeds/p.parquet'))}`);
  expect((await project.build({ select: ['m'] })).relations.map(({ name }) => name).sort()).toEqual([
    'm',
    'p',
    'raw.t',
    'sales',
    'v',
  ]);
  await write(project, { 't.csv': 'n\n2' }).build({ select: ['m'] });
  for (const _ of [1, 2]) await project.build({ select: ['idle'] });
  expect([
    await rowsOf(project, 'm'),
    await rowsOf(project, 'v'),
    await rowsOf(project, 'p'),
    await totals(project, ['revenue']),
  ]).toEqual([[[12]], [[2]], [[10]], { revenue: [5] }]);
});

test('--watch builds on each change, outlasts a mistake, and is not set off by what it writes', async () => {
  const model = (sql) => ({ 'models/m.sql': `{{ config(materialized='external', location='data/out.csv') }} ${sql}` });
  const project = projectWith({
    ...source({ name: 't', meta: { external_location: 'data/in*.csv' } }),
    'data/in1.csv': 'n\n1',
    ...model("select sum(n) from {{ source('raw', 't') }}"),
  });
  const child = spawn(process.execPath, [CLI, 'build', '--watch', '--project', project.directory]);
  let log = '';
  child.stderr.on('data', (text) => {
    log += text;
  });
  const builds = () => log.split('Watching for changes.').length - 1;
  async function after(files) {
    const before = builds();
    write(project, files);
    await vi.waitUntil(() => builds() > before, { timeout: 60_000 });
    return (await rowsOf(project, 'm'))[0][0];
  }
  try {
    const values = [
      await after({}),
      await after({ 'data/in2.csv': 'n\n2' }),
      await after(model('select {{')),
      await after({ 'macros/m.sql': '{% macro n() %}9{% endmacro %}', ...model('select {{ n() }}') }),
    ];
    await new Promise((resolve) => setTimeout(resolve, 1500));
    expect([values, builds()]).toEqual([[1, 3, 3, 9], 4]);
  } finally {
    child.kill();
  }
  expect((await once(child, 'exit'))[0]).toBe(0);
});
