import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import {
  built,
  CLI,
  dbt,
  duckdb,
  problemsIn,
  projectWith,
  quoted,
  ROOT,
  rowsOf,
  sales,
  sortedRows,
  totals,
  write,
} from './support/projects.js';

const model = (config = '', where = '') => ({
  'models/log.sql': `{{ config(materialized='incremental', ${config}) }} from {{ ref('t') }} {% if is_incremental() %}${where}{% endif %}`,
});
const NEWER = 'where id > (select max(id) from {{ this }})';

/** Builds once with each version of the seed. */
async function through(files, ...seeds) {
  const project = projectWith(files);
  for (const seed of seeds) await write(project, { 'seeds/t.csv': seed }).build();
  return project;
}

describe('an incremental model', () => {
  const SEEDS = ['id,kind,n\n1,a,10\n2,,20\n3,a,30', 'id,kind,n\n2,,21\n3,b,31\n4,a,40'];
  test.each([
    ['', NEWER, '1,a,10 2,,20 3,a,30 4,a,40'],
    ["unique_key='id', incremental_strategy='append'", 'where id = 3', '1,a,10 2,,20 3,a,30 3,b,31'],
    ["unique_key='id'", '', '1,a,10 2,,21 3,b,31 4,a,40'],
    ["unique_key=['id', 'kind']", '', '1,a,10 2,,21 3,a,30 3,b,31 4,a,40'],
    ["unique_key='kind'", '', '2,,21 3,b,31 4,a,40'],
    ["unique_key='id % 2', incremental_predicates=['DBT_INCREMENTAL_TARGET.n > 10']", '', '1,a,10 2,,21 3,b,31 4,a,40'],
    ["unique_key=['id', 'kind'], incremental_strategy='merge'", '', '1,a,10 2,,21 3,a,30 3,b,31 4,a,40'],
    ["unique_key='id', incremental_strategy='merge', merge_update_columns=['n']", '', '1,a,10 2,,21 3,a,31 4,a,40'],
    ["unique_key='id', incremental_strategy='merge', merge_exclude_columns=['N']", '', '1,a,10 2,,20 3,b,30 4,a,40'],
  ])('with %s', async (config, where, expected) => {
    expect((await sortedRows(await through(model(config, where), ...SEEDS), 'log')).join(' ')).toBe(expected);
  });

  test('with a key that it lacks fails in its first build, at that key', async () => {
    expect(await problemsIn(through(model("unique_key='idd'"), 'id\n1'))).toEqual([
      expect.stringMatching(/^models\/log.sql:1:51 .*"idd".*Did you mean "id"/),
    ]);
  });

  test('is not merged from rows that repeat its key', async () => {
    const project = await through(model("unique_key='id', incremental_strategy='merge'"), 'id\n1');
    expect(await problemsIn(write(project, { 'seeds/t.csv': 'id\n2\n2' }).build())).toEqual([
      expect.stringMatching(/repeats among its new rows. id +row_count\n2 +2/),
    ]);
  });

  test.each([
    ['ignore', 'id,a,b\n2,y,z', '1,x 2,y'],
    ['ignore', 'id\n2', 'no longer selects "a"'],
    ['fail', 'id,a,b\n2,y,z', 'now selects "b"'],
    ['append_new_columns', 'id,b\n2,z', '1,x, 2,,z'],
    ['sync_all_columns', 'b,id\nz,2', '1, 2,z'],
  ])('on a change of columns, %s', async (rule, seed, expected) => {
    const outcome = await through(model(`on_schema_change='${rule}'`), 'id,a\n1,x', seed).then(
      async (project) => (await sortedRows(project, 'log')).join(' '),
      (error) => error.message,
    );
    expect(outcome).toContain(expected);
  });

  test('widens a column, where an insert would round or refuse a value', async () => {
    const project = await through(model(), 'id,n,code\n1,5,7', 'id,n,code\n2,1.6,007', 'id,n,code\n3,0.125,8');
    expect(await sortedRows(project, 'log')).toEqual([
      [1, 5, '7'],
      [2, 1.6, '007'],
      [3, 0.125, '8'],
    ]);
  });

  test('starts again with --full-refresh, unless it forbids that or is not selected', async () => {
    const files = {
      ...model(),
      'models/guarded.sql': model('full_refresh=false')['models/log.sql'],
      'models/other.sql': model()['models/log.sql'],
    };
    const project = await through(files, 'id\n1');
    await write(project, { 'seeds/t.csv': 'id\n2' }).build({ fullRefresh: true, exclude: ['other'] });
    expect(await Promise.all(['log', 'guarded', 'other'].map((name) => sortedRows(project, name)))).toEqual([
      [[2]],
      [[1], [2]],
      [[1]],
    ]);
  });
});

describe('history that the source no longer has', () => {
  const start = (files = {}) => through({ ...dbt(), ...model('', NEWER), ...files }, 'id\n1', 'id\n2');
  async function expectWhole(project, files = {}) {
    await write(project, { ...model('', NEWER), 'seeds/t.csv': 'id\n3', ...files }).build();
    expect(await sortedRows(project, 'log')).toEqual([[1], [2], [3]]);
  }

  test('survives a build that fails after the model, even with --full-refresh, and is not advanced by it', async () => {
    const project = write(await start(), {
      'seeds/t.csv': 'id\n99',
      'tests/small.sql': "from {{ ref('log') }} where id > 50",
    });
    for (const fullRefresh of [false, true])
      await expect(project.build({ fullRefresh })).rejects.toThrow('The test "small"');
    await expectWhole(project);
  });

  test('survives a build that is killed', async () => {
    const project = write(await start(), {
      'models/slow.sql':
        "{{ config(materialized='table') }} select sum(hash(range)) from range(1e11::bigint), {{ ref('log') }}",
    });
    const child = spawn(process.execPath, [CLI, 'build', '--full-refresh', '--project', project.directory]);
    child.stderr.on('data', (text) => /model +log/.test(text) && child.kill('SIGKILL'));
    await once(child, 'exit');
    await expectWhole(project, { 'models/slow.sql': 'select 1' });
  });

  test('survives the removal of target/, and trial runs', async () => {
    const project = await start({ 'tests/some.sql': "from {{ ref('log') }} where false" });
    rmSync(join(project.directory, 'target'), { recursive: true });
    await write(project, { 'seeds/t.csv': 'id\n99' }).test();
    expect(await project.compile('log')).toContain('where id >');
    await expectWhole(project);
  });

  test.each([
    ['removed', undefined],
    ['disabled', '{{ config(enabled=false) }}'],
    ['made a table', "{{ config(materialized='table') }} select 7 as id"],
    ['moved to another schema', model("schema='x', alias='y'", NEWER)['models/log.sql']],
  ])('survives while its model is %s', async (_, text) => {
    const project = await start();
    rmSync(join(project.directory, 'models/log.sql'));
    await write(project, text ? { 'models/log.sql': text } : {}).build();
    await project.build();
    await expectWhole(project);
  });

  test.each(['LOG', 'journal'])(
    'follows a model that is renamed to %s, with its old name as an alias',
    async (name) => {
      const project = await start();
      rmSync(join(project.directory, 'models/log.sql'));
      await write(project, { [`models/${name}.sql`]: model("alias='log'", NEWER)['models/log.sql'] }).build();
      expect(await sortedRows(project, name)).toEqual([[1], [2]]);
    },
  );

  test('survives a selection that needs its model, which has been made a table', async () => {
    const project = await start({ 'models/reader.sql': "from {{ ref('log') }}" });
    await write(project, { 'models/log.sql': "{{ config(materialized='table') }} select 7 as id" }).build({
      select: ['reader'],
    });
    expect(await rowsOf(project, 'reader')).toEqual([[7]]);
    await expectWhole(project);
  });

  test('is kept apart for each target', async () => {
    const output = { type: 'duckdb', path: 'shop.duckdb' };
    const project = await start({
      'profiles.yml': { shop: { target: 'prod', outputs: { prod: output, dev: output } } },
    });
    await project.build({ target: 'dev' });
    expect(await rowsOf(project, 'log')).toEqual([[2]]);
    await expectWhole(project);
  });

  test('is taken over from dbt', async () => {
    const project = projectWith(dbt());
    await duckdb(
      'create table log as select unnest([1, 2]) as id',
      join(project.directory, 'shop.duckdb'),
      'read_write',
    );
    await expectWhole(project);
  });

  test('goes on from a file in the documented layout, written by an older DuckDB', async () => {
    const project = projectWith(dbt());
    mkdirSync(join(project.directory, '.metricube/history'), { recursive: true });
    const script = `create table log as select unnest([1, 2]) as id; create schema "metricube state";
      create table "metricube state".inventory as select 'log' as name, 'main' as "schema", 'log' as "table", true as keeps_history; checkpoint`;
    const program =
      "require('duckdb-v1').DuckDBInstance.create(process.argv[1]).then((it) => it.connect()).then((it) => it.run(process.argv[2]))";
    execFileSync(process.execPath, ['-e', program, join(project.directory, '.metricube/history/dev.duckdb'), script], {
      cwd: ROOT,
    });
    await expectWhole(project);
  });

  test('stops the build if its file is damaged, which is left as it is', async () => {
    const project = await start();
    const path = join(project.directory, '.metricube/history/dev.duckdb');
    rmSync(path);
    await expect(write(project, { '.metricube/history/dev.duckdb': 'torn' }).build()).rejects.toThrow(
      'restore it from a backup',
    );
    expect(readFileSync(path, 'utf8')).toBe('torn');
  });

  test('counts in metrics', async () => {
    const files = {
      ...model('', NEWER),
      'metrics/m.yml': sales('', undefined, { model: 'log' })['metrics/metrics.yml'],
    };
    const project = await through(files, 'id,day,amount\n1,2024-01-01,5', 'id,day,amount\n2,2024-02-01,7');
    expect(await totals(project, ['revenue'])).toEqual({ revenue: [5, 7] });
  });
});

describe('a snapshot', () => {
  const versions = async (project) =>
    (await project.show('s')).rows.map((row) => [row[0], row[1], ...row.slice(-2)]).sort();

  test('by timestamp ends a version where the next starts, and ignores --full-refresh', async () => {
    const snapshot =
      "{% snapshot s %}{{ config(unique_key='id', strategy='timestamp', updated_at='since') }} from {{ ref('t') }}{% endsnapshot %}";
    const project = await through(
      { 'snapshots/s.sql': snapshot },
      'id,tier,since\n1,a,2024-01-01\n2,a,2024-01-01',
      'id,tier,since\n1,b,2024-02-01\n3,a,2024-02-02',
    );
    await project.build({ fullRefresh: true });
    expect(await versions(project)).toEqual([
      [1, 'a', '2024-01-01', '2024-02-01'],
      [1, 'b', '2024-02-01', null],
      [2, 'a', '2024-01-01', null],
      [3, 'a', '2024-02-02', null],
    ]);
  });

  test('by columns sees a change to or from null, and can end what was deleted', async () => {
    const config = { unique_key: 'id', strategy: 'check', check_cols: ['tier'], hard_deletes: 'invalidate' };
    const files = { 'snapshots/s.yml': { snapshots: [{ name: 's', relation: "ref('t')", config }] } };
    const rows = await versions(await through(files, 'id,tier,n\n1,a,1\n2,a,1\n3,a,1', 'id,tier,n\n1,,1\n3,a,2'));
    expect(rows.map(([id, tier, , end]) => [id, tier, end !== null])).toEqual([
      [1, null, false],
      [1, 'a', true],
      [2, 'a', true],
      [3, 'a', false],
    ]);
    expect(rows[1][3]).toBe(rows[0][2]);
  });
});

describe('an external model', () => {
  const SEED = { 'seeds/t.csv': 'year,month,n\n2024,1,5\n2024,2,7' };
  const files = (project, folder) =>
    readdirSync(join(project.directory, folder), { recursive: true })
      .filter((name) => /\.\w+$/.test(name))
      .sort();

  test.each([
    ["materialized='external', location='out/m', options={'partition_by': 'year, month'}", 'out/m'],
    ["materialized='external', partitioned_by=['year', 'month']", 'm'],
    ["materialized='table', file_format='parquet', partitions=['year', 'month']", 'target/external/m'],
  ])('with %s is partitioned, and a later build replaces all its files', async (config, folder) => {
    const project = await built({ ...SEED, 'models/m.sql': `{{ config(${config}) }} from {{ ref('t') }}` });
    expect(files(project, folder)).toEqual(['year=2024/month=1/data_0.parquet', 'year=2024/month=2/data_0.parquet']);
    await write(project, { 'seeds/t.csv': 'year,month,n\n2025,3,9' }).build();
    expect(files(project, folder)).toEqual(['year=2025/month=3/data_0.parquet']);
    const path = join(project.directory, folder, files(project, folder)[0]).replaceAll('[', '[[]');
    expect(await duckdb(`select n from ${quoted(path)}`)).toEqual([{ n: '9' }]);
  });

  test.each([
    ['+file_format: parquet', 'target/external/s.parquet'],
    ['+partitioned_by: [a]', 'target/external/s/a=1/data_0.parquet'],
  ])('of a seed with %s is Parquet, whatever delimiter the seed is read with', async (config, file) => {
    const project = await built({
      'dbt_project.yml': `name: p\nseeds:\n  +delimiter: ";"\n  ${config}`,
      'seeds/s.csv': 'a;b\n1;x',
    });
    const path = join(project.directory, file).replaceAll('[', '[[]');
    expect(await duckdb(`select b from read_parquet(${quoted(path)})`)).toEqual([{ b: 'x' }]);
  });

  test('is written only when the build is published', async () => {
    const project = await built({
      ...SEED,
      'models/m.sql':
        "{{ config(materialized='external', location='out/m.csv', delimiter=';') }} select max(n) as n, 'x' as t from {{ ref('t') }}",
    });
    const failing = {
      ...sales('day,amount\n2024-01-01,5'),
      'metrics/tests.yml': { tests: [{ name: 'small', formula: 'revenue', max: 1 }] },
    };
    await expect(write(project, { ...failing, 'seeds/t.csv': 'n\n1' }).build()).rejects.toThrow('"small"');
    expect([files(project, 'out'), readFileSync(join(project.directory, 'out/m.csv'), 'utf8')]).toEqual([
      ['m.csv'],
      'n;t\n7;x\n',
    ]);
    expect(existsSync(join(project.directory, '.metricube'))).toBe(false);
  });
});
