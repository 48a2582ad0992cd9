import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, test } from 'vitest';
import {
  built,
  cli,
  dbt,
  problemsOf,
  projectWith,
  ROOT,
  rowsOf,
  sales,
  source,
  totals,
  write,
} from './support/projects.js';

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
  const program = `import(${JSON.stringify(pathToFileURL(join(ROOT, 'dist/index.js')))}).then((it) => it.openProject(process.argv[1]).build())`;
  execFileSync(process.execPath, ['-e', program, project.directory], { cwd, stdio: 'pipe' });
  expect((await project.show('m')).rows).toEqual([[7]]);
});

test('on the command line, a file has the name that the model gave it, even a computed one', async () => {
  const project = projectWith({
    'data/n.csv': 'n\n7',
    'models/m.sql':
      "from read_csv('data/*.csv', filename = true) union all from read_csv(lower('DATA/N.CSV'), filename = true)",
  });
  expect(cli(project, 'build').status).toBe(0);
  expect(await rowsOf(project, 'm')).toEqual([
    [7, 'data/n.csv'],
    [7, 'data/n.csv'],
  ]);
});

test('independent models run side by side, unless the profile says one thread', async () => {
  const files = Object.fromEntries(['a', 'b', 'c'].map((name) => [`models/${name}.sql`, 'select 1 as n']));
  async function mostAtOnce(more) {
    let [running, most] = [0, 0];
    const onProgress = ({ state }) => {
      running += state === 'started' ? 1 : -1;
      most = Math.max(most, running);
    };
    await built({ ...files, ...more }, { onProgress });
    return most;
  }
  expect([await mostAtOnce({}), await mostAtOnce(dbt({}, { threads: 1 }))]).toEqual([3, 1]);
});

test('views follow what they read, ephemeral models take no name, and facts keep the rows of either', async () => {
  const project = await built({
    ...sales('', undefined, { model: 'frozen' }),
    'seeds/sales.csv': 'n\n1',
    'data/a.csv': 'day,amount\n2024-01-01,5',
    'models/live.sql': "{{ config(materialized='view') }} from read_csv('data/*.csv')",
    'models/hidden.sql': "{{ config(materialized='ephemeral') }} from {{ ref('live') }}",
    'models/frozen.sql': "{{ config(materialized='view') }} from {{ ref('hidden') }}",
    'models/names.sql':
      "select table_name from information_schema.tables where table_schema = 'main' and table_name in ('live', 'hidden') -- {{ ref('frozen') }}",
  });
  write(project, { 'data/b.csv': 'day,amount\n2024-01-02,7' });
  expect([(await project.show('live', { limit: 1 })).rowCount, await rowsOf(project, 'names')]).toEqual([
    2,
    [['live']],
  ]);
  expect(await totals(project, ['revenue'], { grain: 'all', from: '2024-01-01', to: '2024-01-09' })).toEqual({
    revenue: [5],
  });
  expect((await project.factRows({ metric: 'revenue', date: '2024-01-01' }))[0].rows).toHaveLength(1);
});

test('SQL written for DuckDB 1 runs: a PIVOT, an arrow lambda and a bare null', async () => {
  const project = await built({
    ...dbt(),
    'models/wide.sql': "pivot (values ('a', 1), ('b', 2)) as t (k, v) on k using sum(v);",
    'models/old.sql':
      "{{ config(materialized='table') }} select list_transform([1], x -> x + 1)[1] as n, null as nothing",
  });
  expect([await rowsOf(project, 'wide'), await rowsOf(project, 'old')]).toEqual([[[1, 2]], [[2, null]]]);
});

test('hooks run around a model, on its connection, and keep their own tables between builds', async () => {
  const project = await built({
    ...dbt({
      'on-run-start': ['create table if not exists runs (n integer)', 'create or replace macro twice(n) as n * 2'],
      'on-run-end': 'insert into runs values (1)',
      models: { shop: { '+post-hook': 'delete from {{ this }} where n = 2' } },
    }),
    'models/m.sql': `{{ config(materialized='table', schema='x', pre_hook='set variable top = 4', post_hook={'sql': 'update ' ~ this ~ ' set n = twice(n)'}) }}
      select n + (select count(*) from runs) * 100 as n from range(1, getvariable('top')) as numbers (n)`,
  });
  expect(await project.show('m')).toMatchObject({ rows: [[2], [6]], rowCount: 2 });
  await project.build();
  expect(await rowsOf(project, 'm')).toEqual([[202], [204], [206]]);
});

test.each([
  [
    {
      ...dbt(),
      'models/a.sql': "select\n  cast(t as integer) as n from (values ('x')) as v (t)",
      'models/b.sql': "{{ config(materialized='table') }} from {{ ref('a') }}",
    },
    'models/a.sql:2:3 Could not convert',
  ],
  [{ 'models/a.sql': 'from b', 'models/b.sql': "from {{ ref('a') }}" }, "Write {{ ref('b') }}"],
  [
    { 'models/a.sql': "{{ config(alias='b') }} select 1", 'models/b.sql': 'select 1' },
    'would both be the table main.b',
  ],
  [
    { 'models/a.sql': "from {{ ref('b') }}", 'models/b.sql': '{{ config(enabled=false) }}' },
    'The model "b" is disabled.',
  ],
  [
    { 'models/a.sql': "{{ config(materialized='tabel') }} select 1" },
    'a.sql:1:25 "tabel" is not supported for "materialized". Did you mean "table"?',
  ],
  [
    { 'models/a.sql': "{{ config(post_hook='drop table x') }} select 1" },
    'a.sql:1:22 Table with name x does not exist',
  ],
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
