import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { built, CLI, problemsOf, projectWith, sales, totals } from './support/projects.js';

const source = (table, extra = {}) => ({
  'models/sources.yml': { version: 2, sources: [{ name: 'raw', ...extra, tables: [table] }] },
});

test('models are built after what they read, whatever their names', async () => {
  const project = await built({
    'seeds/numbers.csv': 'n\n1\n2',
    'models/a.sql': 'select n * 10 as n from {{ ref("b") }};\n-- done',
    'models/staging/b.sql':
      "{# {{ ref('nothing') }} #} with c as (select 5 as n) select c.n + 1 as n from {{- ref( 'c' ) -}} as c",
    'models/c.sql': "select numbers.n from {{ ref('numbers') }}",
  });
  expect((await project.show('a')).rows).toEqual([[20], [30]]);
});

test('a source is a file, typed like a seed, and a fact can read it directly', async () => {
  const project = await built({
    ...source({ name: 'orders' }, { meta: { external_location: 'data/{name}.csv' } }),
    'data/orders.csv': 'day,code,amount\n2024-01-01,007,1.5',
    'models/codes.sql': "select orders.code from {{ source('raw', 'orders') }}",
    'metrics/m.yml': sales('', undefined, { model: 'raw.orders' })['metrics/metrics.yml'],
  });
  expect([(await project.show('codes')).rows, (await project.show('orders')).rowCount]).toEqual([[['007']], 1]);
  expect(await totals(project, ['revenue'])).toEqual({ revenue: [1.5] });
});

test('a source without a location is the seed of its name', async () => {
  const project = await built({
    ...source({ name: 't' }),
    'seeds/t.csv': 'n\n1',
    'models/m.sql': "from {{ source('raw', 't') }}",
  });
  expect((await project.show('m')).rows).toEqual([[1]]);
});

test('a path in a model starts from the project', async () => {
  const project = await built({ 'data/n.csv': 'n\n7', 'models/m.sql': "select n from read_csv('data/n.csv')" });
  expect((await project.show('m')).rows).toEqual([[7]]);
});

test.each([
  "read_csv('data/n.csv')",
  "read_csv(['data/n.csv'])",
  "read_csv(('data/') || 'n.csv', delim = ',')",
  "read_csv('data/*.csv')",
  "'data/n.csv'",
  `(select 'é', n from "data/n.csv" as file)`,
])('%s is read from the project, though the working directory has that file too', async (from) => {
  const project = projectWith({ 'data/n.csv': 'n\n7', 'models/m.sql': `select n from ${from}` });
  const cwd = projectWith({ 'data/n.csv': 'n\n999' }).directory;
  execFileSync(process.execPath, [CLI, 'build', '--project', project.directory], { cwd, stdio: 'pipe' });
  expect((await project.show('m')).rows).toEqual([[7]]);
});

test.each([
  [
    { 'models/a.sql': "from {{ ref('b') }}", 'models/b.sql': "from {{ ref('a') }}" },
    'models/a.sql:1:14 Models depend on each other: a -> b -> a.',
  ],
  [{ 'models/a.sql': 'select 1', 'seeds/A.csv': 'n\n1' }, '"a" is already defined by seeds/A.csv'],
  [{ 'models/a.sql': 'select {{ 1' }, 'never closed'],
  [{ 'models/a.sql': 'select 1; select 2' }, 'exactly one SELECT'],
  [{ 'models/a.sql': 'drop table b' }, 'Expected one SELECT'],
  [{ 'models/a.sql': 'select 1,\n  2 frm x y' }, 'models/a.sql:2:9 syntax error'],
  [{ 'models/a.sql': "select\n  cast('x' as integer)" }, 'models/a.sql:2:3 Could not convert'],
  [source({ name: 't' }), 'needs an "external_location"'],
  [source({ name: 't', meta: { external_location: 'no.csv' } }), 'There is no file "no.csv"'],
])('%#: one clear problem', async (files, message) => {
  expect(await problemsOf(files)).toEqual([expect.stringContaining(message)]);
});
