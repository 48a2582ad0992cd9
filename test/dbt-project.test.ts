import { createHash } from 'node:crypto';
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, expect, test, vi } from 'vitest';
import { built, cli, dbt, duckdb, problemsOf, projectWith, rowsOf, sales, source, totals } from './support/projects.js';

afterEach(() => vi.unstubAllEnvs());

const WHOAMI = "select '{{ this.schema }} {{ config.get('materialized') }} {{ config.get('tags') | join }}' as who";

test('paths and folder settings apply, with or without a plus, and the nearest wins', async () => {
  const project = await built({
    ...dbt({
      'model-paths': ['sql', './more/'],
      'seed-paths': ['data'],
      models: {
        '+tags': 'all',
        shop: {
          materialized: 'table',
          staging: {
            '+materialized': 'view',
            schema: 'stg',
            tags: ['s'],
            b: { '+enabled': "{{ target.name == 'prod' }}" },
          },
        },
      },
      seeds: { shop: { '+schema': 'raw', codes: { column_types: { code: 'varchar' } } } },
    }),
    '.dbtignore': 'sql/drafts/\n',
    'sql/drafts/unfinished.sql': 'select {{',
    'sql/staging/a.sql': WHOAMI,
    'sql/staging/b.sql': 'not even SQL',
    'sql/staging/c.sql': `{{ config(materialized='table', tags='own') }} ${WHOAMI}`,
    'sql/schema.yml': { models: [{ name: 'c', config: { schema: 'yml', materialized: 'ephemeral' } }] },
    'more/d.sql': `${WHOAMI}, code, '{{ ref('codes').schema }}' from {{ ref('codes') }}`,
    'data/codes.csv': 'code\n1.10',
  });
  expect(await Promise.all(['a', 'c', 'd'].map(async (name) => (await rowsOf(project, name))[0]))).toEqual([
    ['main_stg view alls'],
    ['main_yml table allsown'],
    ['main table all', '1.10', 'main_raw'],
  ]);
});

test("a project's own naming macro and the target decide the schema, even one named like the database", async () => {
  const files = {
    ...sales('day,amount\n2024-01-01,5', undefined, { model: 'm', dimensions: { size: 'm.amount' } }),
    'dbt_project.yml': { name: 'shop', profile: 'shop' },
    'elsewhere/profiles.yml': {
      shop: {
        target: "{{ env_var('STAGE', 'dev') }}",
        outputs: {
          dev: { type: 'duckdb', path: "{{ env_var('NOT_SET') }}" },
          prod: { type: 'duckdb', path: 'shop.duckdb' },
        },
      },
    },
    'macros/names.sql':
      "{% macro generate_schema_name(name, node) %}\n{{ 'shop' if node.resource_type == 'model' else generate_schema_name_for_env(name, node) }}\n{% endmacro %}",
    'models/m.sql': "{{ config(alias='other') }} select *, '{{ this }}' as name from {{ ref('sales') }}",
  };
  const project = projectWith(files);
  const profilesDir = join(project.directory, 'elsewhere');
  await expect(project.build({ profilesDir, target: 'prd' })).rejects.toThrow('Did you mean "prod"?');
  await project.build({ profilesDir, target: 'prod' });
  expect(await rowsOf(project, 'm')).toEqual([['2024-01-01', 5, '"shop"."shop"."other"']]);
  expect(await totals(project, ['revenue'], { where: [{ dimension: 'size', gt: '1' }], grain: 'all' })).toEqual({
    revenue: [5],
  });
});

test("seeds have dbt's types, and keep what its models clean up themselves", async () => {
  const project = await built({
    ...dbt(),
    'seeds/t.csv':
      'id,price,whole,shown,us,gap,name,zip,day\n1,19.90,3.0,$5,1/31/2024,n/a, a ,007,2024-01-01\n,,,,,,,,\n2, 0.5,4.0,$6,2/1/2024,2,b,010,2024-01-02',
    'seeds/empty.csv': 'n\n',
    'models/m.sql':
      "select day + id from {{ ref('t') }} where id = 1 and not exists (from {{ ref('empty') }} where n > 1)",
  });
  const { columns, rows } = await project.show('t');
  expect(columns.map(({ type }) => type.name).join()).toBe(
    'INTEGER,DOUBLE,INTEGER,VARCHAR,VARCHAR,VARCHAR,VARCHAR,VARCHAR,DATE',
  );
  expect([rows.length, rows[0], await rowsOf(project, 'm')]).toEqual([
    3,
    [1, 19.9, 3, '$5', '1/31/2024', 'n/a', ' a ', '007', '2024-01-01'],
    [['2024-01-02']],
  ]);
});

test("the profile's settings apply, and its time zone is the project's unless that has one", async () => {
  const project = await built({
    ...dbt(
      {},
      {
        settings: { TimeZone: 'Asia/Tokyo', default_null_order: 'nulls_first', s3_region: 'eu-west-1' },
        extensions: ['httpfs'],
        secrets: [{ type: 's3', key_id: 'k' }],
      },
    ),
    'models/m.sql':
      "{{ config(materialized='table') }} select cast(timestamptz '2024-01-01 20:00Z' as date), list(n order by n) from (values (1), (null)) as v (n)",
  });
  expect(await rowsOf(project, 'm')).toEqual([['2024-01-02', [null, 1]]]);
});

test('what has no effect is named, with its file and line', async () => {
  const { notes } = await projectWith({
    'dbt_project.yml':
      'name: shop\nprofile: shop\nmodel_paths: [x]\nmodels:\n  shop:\n    +grants: {select: [bi]}\n    gone:\n      +materialized: table',
    'profiles.yml': 'shop:\n  target: dev\n  outputs:\n    dev:\n      type: duckdb\n      plugins: [excel]',
    'macros/own.sql':
      '{% materialization fancy, default %}{% endmaterialization %}\n{% macro duckdb__create_table_as() %}{% endmacro %}',
    'models/m.sql': "{{ config(\n  materialised='table') }} select 1 as n",
    'models/schema.yml':
      'models:\n  - name: m\n    test: [unique]\n    description: a\n    description: b\n  - name: gone\nunit_tests: [{name: u}]\nsemantic_models: [{name: s}]',
  }).build();
  expect(notes.toSorted()).toEqual([
    'dbt_project.yml:3: "model_paths" is not supported, and was not applied. Did you mean "model-paths"?',
    'dbt_project.yml:6: "grants" is not supported, and was not applied.',
    'dbt_project.yml:7: the settings under "gone" apply to nothing in the project.',
    'macros/own.sql:1: the materialization "fancy" is not supported, and is not used.',
    `macros/own.sql:2: replacing dbt's "duckdb__create_table_as" is not supported, and has no effect.`,
    'models/m.sql:2: "materialised" is not supported, and was not applied. Did you mean "materialized"?',
    'models/schema.yml:3: "test" is not supported, and was not applied. Did you mean "tests"?',
    'models/schema.yml:5: this key repeats, and replaces its earlier value.',
    'models/schema.yml:6: Unknown model "gone". Its settings and tests were not applied.',
    'models/schema.yml:7: "unit_tests" is not supported, and was not applied.',
    `models/schema.yml:8: dbt's semantic models and metrics are not read. "metricube import" writes them to metrics/.`,
    'profiles.yml:6: "plugins" is not supported, and was not applied.',
  ]);
});

test.each([
  [{ 'models/a.py': 'def model(dbt, session): pass' }, 'models/a.py:1:1 Python models are not supported.'],
  [
    { 'models/a.sql': "{{ config(materialized='incremental', incremental_strategy='microbatch') }} select 1" },
    '"microbatch" is not supported',
  ],
  [
    { 'models/a.sql': "{{ config(materialized='incremental', merge_clauses={'a': 1}) }} select 1" },
    'The config "merge_clauses" is not supported.',
  ],
  [
    { 'models/a.sql': 'select 1', 'models/a.yml': 'models:\n  - name: a\n    versions: [{v: 1}]' },
    'a.yml:3:15 Versions of a model are not supported.',
  ],
  [
    {
      'models/a.sql': "from {{ source('raw', 't') }}",
      ...source({ name: 't', meta: { plugin: 'excel', external_location: 'x()' } }),
    },
    '"plugin" is not supported',
  ],
  [
    { 'models/a.sql': 'select 1', 'models/a.yml': { models: [{ name: 'a', description: "{{ doc('no') }}" }] } },
    'Unknown doc "no".',
  ],
  [{ 'dbt_project.yml': { name: 'shop', profile: 'shp' } }, 'profiles.yml has no profile "shp". Did you mean "shop"?'],
  [{ 'dbt_project.yml': 'name: shop\nvars: &a { b: *a }' }, 'too large or too deeply nested'],
  [dbt({}, { settings: { memory_limt: '1GB' } }), 'memory_limt'],
])('%#: what would change the rows is refused', async (files, message) => {
  expect(await problemsOf({ ...dbt(), ...files })).toEqual([expect.stringContaining(message)]);
});

test("dbt's files are read and never changed, and its database gives the tables that the project lacks", async () => {
  const project = projectWith({
    ...dbt(),
    ...source({ name: 'orders', identifier: 'o' }, { schema: 'landing' }),
    'models/m.sql':
      "{{ config(materialized='external') }} select o.n + extra.n as n from {{ source('raw', 'orders') }}, shop.main.extra",
    'target/manifest.json': '{}',
    'm.parquet': 'written by dbt',
  });
  const setUp =
    'create schema landing; create table landing.o as select 1 as n; create view extra as select 10 as n; create table m as select 0 as n';
  await duckdb(setUp, join(project.directory, 'shop.duckdb'), 'read_write');
  const paths = readdirSync(project.directory, { recursive: true })
    .map((name) => join(project.directory, name))
    .filter((path) => statSync(path).isFile());
  const digests = () => paths.map((path) => createHash('md5').update(readFileSync(path)).digest('hex'));
  const before = digests();
  const { notes, exported } = await project.build({ fullRefresh: true });
  expect([digests(), await rowsOf(project, 'm'), await rowsOf(project, 'orders')]).toEqual([before, [[11]], [[1]]]);
  expect([notes, exported]).toEqual([
    [expect.stringContaining('m.parquet was written by something else')],
    [join(project.directory, 'target/external/m.parquet')],
  ]);
});

test('where dbt reads metrics/, facts and metrics are in metricube/', async () => {
  const { 'metrics/metrics.yml': ours, ...seeds } = sales('day,amount\n2024-01-01,5');
  const project = await built({
    ...dbt({ 'model-paths': ['metrics'] }),
    ...seeds,
    'metricube/m.yml': ours,
    'metrics/dbt.yml': { metrics: [{ name: 'x', type: 'simple' }] },
  });
  expect(await totals(project, ['revenue'])).toEqual({ revenue: [5] });
});

test('debug describes the set-up, and fails on a source that cannot be reached', () => {
  const files = {
    ...dbt({}, { extensions: ['httpfs'] }),
    'models/m.sql': 'select 1',
    'packages.yml': { packages: [{ package: 'dbt-labs/dbt_utils' }, { package: 'a/b' }] },
  };
  const { status, stdout } = cli(projectWith(files), 'debug');
  expect([status, stdout]).toEqual([
    0,
    expect.stringMatching(
      /Target +dev.*httpfs \(installed when first needed\).*dbt_utils \(available\), a\/b \(not installed\).*All checks passed/s,
    ),
  ]);
  const broken = cli(
    projectWith({ ...files, ...source({ name: 't', meta: { external_location: 'data/*.csv' } }) }),
    'debug',
  );
  expect([broken.status, broken.stderr]).toEqual([1, expect.stringContaining('No file matches "data/*.csv"')]);
});

test('compile takes a model, and asks which is meant where a metric has its name', async () => {
  const project = projectWith({ ...sales('day,amount\n2024-01-01,5'), 'models/revenue.sql': 'select {{ 1 + 1 }}' });
  await expect(project.compile('revenue')).rejects.toThrow('Write metric:revenue or model:revenue.');
  expect(cli(project, 'compile', 'model:revenue').stdout).toBe('select 2\n');
  expect(await project.compile('metric:revenue')).toContain('metric_value');
});
