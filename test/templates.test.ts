import { afterEach, beforeAll, describe, expect, test, vi } from 'vitest';
import { built, dbt, problemsOf, projectWith, rowsOf, sortedRows } from './support/projects.js';

afterEach(() => vi.unstubAllEnvs());

const compiled = async (template, files = {}, options = {}) =>
  (await projectWith({ ...dbt(), ...files, 'models/m.sql': template }).compile('m', options)).replace(/\s+/g, ' ');

test('a template has the names that dbt gives it', async () => {
  vi.stubEnv('REGION', 'north');
  const files = {
    ...dbt(
      { vars: { day: '2024-01-31', n: 1, zone: "{{ env_var('REGION') }}!", shop: { n: 2 }, other: { n: 3 } } },
      { schema: 'prod' },
    ),
    'models/docs.md': '{% docs note %}\nIn {{ var("zone") }}\n{% enddocs %}',
    'models/other.sql': "{{ config(schema='marts', alias='renamed') }} select 1",
  };
  const template = `{{ config(materialized='table', meta={'owner': 'ops'}, tags='a') }}
    {{ this }} {{ ref('other') }} {{ ref('shop', 'other').identifier }} {{ target.name }} {{ target.schema }} {{ target.type }}
    {{ var('n') }} {{ var('given') + 1 }} {{ var('no', 'fallback') }} {{ var('day').strftime('%d') }} {{ doc('note') }} {{ env_var('NO', '-') }}
    {{ is_incremental() }} {{ execute }} {{ model.name }} {{ config.get('meta').owner }} {{ model.config.tags }}`;
  expect(await compiled(template, files, { vars: '{given: 41}' })).toBe(
    `"shop"."prod"."m" "shop"."prod_marts"."renamed" renamed dev prod duckdb 2 42 fallback 31 In north! - False True m ops ['a']`,
  );
});

test("a config that is not set has dbt's default", async () => {
  const template =
    "{{ config.get('materialized') }} {{ model.config.schema is none }} {{ model.config.enabled }} {{ model.meta }} {{ config.get('x', 1) }}";
  expect(await compiled(template)).toBe('view True True {} 1');
});

test("variables are typed as dbt's YAML types them, and no model changes another's", async () => {
  const files = {
    'dbt_project.yml': "name: shop\nvars: { all: [no, 'no', 010, 1_000, 1.50, 1e3, ~, {1: a}], cities: [a] }",
    'profiles.yml': dbt()['profiles.yml'],
    'models/a.sql': "{% do var('cities').append('b') %} select 1",
  };
  expect(await compiled("{{ var('all') }} {{ var('cities') }}", files)).toBe(
    "[False, 'no', 8, 1000, 1.5, '1e3', None, {1: 'a'}] ['a']",
  );
});

test('macros return values, dispatch by adapter, and replace built-in ones as in dbt', async () => {
  const macros = `
    {% macro cents(column, scale=2) %}{{ return(adapter.dispatch('cents')(column, scale)) }}{% endmacro %}
    {% macro default__cents(column, scale) %}default{% endmacro %}
    {% macro duckdb__cents(column, scale) %}round({{ column }} / 100, {{ scale }}){% endmacro %}
    {% macro postgres__cents(column, scale) %}postgres{% endmacro %}
    {% macro evens(numbers) %}{% set kept = [] %}{% for n in numbers if n is even %}{% do kept.append(n) %}{% endfor %}{{ return(kept) }}never{% endmacro %}
    {% macro default__safe_divide(a, b) %}mine({{ dbt_utils.default__safe_divide(a, b) }}){% endmacro %}
    {% macro default__dateadd(a, b, c) %}outranked{% endmacro %}
    {% macro ref(name) %}{{ return(builtins.ref(name).include(database=false)) }}{% endmacro %}`;
  const files = {
    'macros/all.sql': macros,
    'models/a.sql': 'select 1',
    'dbt_packages/money/dbt_project.yml': { name: 'money' },
    'dbt_packages/money/macros/vat.sql':
      "{% macro vat() %}{{ adapter.dispatch('vat', 'money')() }}{% endmacro %}{% macro default__vat() %}0.2{% endmacro %}",
  };
  const text = await compiled(
    "{{ cents('x') }} {{ shop.evens([1, 2, 4]) }} {{ dbt_utils.safe_divide(1, 2) }} {{ ref('a') }} {{ money.vat() }} {{ dateadd('day', 1, 'd') }}",
    files,
  );
  expect(text).toMatch(
    /^round\(x \/ 100, 2\) \[2, 4\] mine\(\(1\) \/ nullif\(\(2\), 0\)\) "main"."a" 0.2 \(\(d\) \+ interval/,
  );
});

test('a template can ask the database, and each statement runs once', async () => {
  const project = await built({
    ...dbt(),
    'seeds/t.csv': 'kind,day\nb,2024-01-31\na,2024-03-01\nb,2024-01-01',
    'models/m.sql': `
      {% do run_query('create temp table counter as select 0 as n') %}
      {% for _ in range(3) %}{% do run_query('update counter set n = n + 1') %}{% endfor %}
      {% set kinds = run_query('select kind, max(day) as day, 0.10 as rate from ' ~ ref('t') ~ ' group by 1 order by 1') %}
      {% call statement('count', fetch_result=true) %}select n from counter{% endcall %}
      select '{% if execute %}{{ kinds.columns[0].values() | join }} {{ kinds.rows[1]['day'] + modules.datetime.timedelta(days=1) }} {{ kinds[0].rate }}
      {{- ' ' ~ load_result('count')['data'][0][0] }} {{ adapter.get_columns_in_relation(ref('t')) | map(attribute='dtype') | join }}
      {{- ' ' ~ adapter.get_relation(this.database, 'main', 't').is_table }} {{ adapter.get_relation(this.database, 'main', 'no') }}{% endif %}' as text`,
  });
  expect(await rowsOf(project, 'm')).toEqual([['ab 2024-02-01 0.10 3 VARCHARDATE True None']]);
  expect(await project.compile('m')).toContain('ab 2024-02-01');
});

test('a pattern finds every model that fits, whatever the order of building', async () => {
  const project = await built({
    ...dbt({}, { threads: 1 }),
    'models/part_0.sql':
      "{{ dbt_utils.union_relations(dbt_utils.get_relations_by_prefix('main', 'part_', exclude='%old'), source_column_name=none) }}",
    'models/part_1.sql': 'select 1 as n',
    'models/part_2.sql': "select 2.5 as N, 'x' as t",
    'models/part_old.sql': 'select 9 as n',
    'models/part_reader.sql': "from {{ ref('part_0') }}",
  });
  expect(await sortedRows(project, 'part_reader')).toEqual([
    [1, null],
    [2.5, 'x'],
  ]);
});

test('what a template logs, and an undefined name that it prints, are noted with their place', async () => {
  const { notes } = await projectWith({
    'models/m.sql': "{{ log('hi', info=true) }}{{ log('quiet') }}\nselect 1 {{ colum }}",
  }).build();
  expect(notes).toEqual(['models/m.sql:1: hi', 'models/m.sql:2: "colum" is undefined, and was rendered as nothing.']);
});

test.each([
  ['select {{ graph.nodes }}', `1:11 dbt's "graph" is not supported.`],
  ['select {{ adapter.drop_relation(this) }}', '"drop_relation" of adapter is not supported.'],
  ['select {{ modules.re }}', '"re" of modules is not supported.'],
  [
    'select {{ dbt_utils.safe_devide(1, 2) }}',
    '1:11 "dbt_utils.safe_devide" is undefined. Did you mean "safe_divide"?',
  ],
  ['select {{ dbt_utils.safe_divide(1) }}', '1:11 "denominator" is undefined. "safe_divide" was called without it.'],
  ['select {{ fivetran.x() }}', '"fivetran" is undefined. If it is a package'],
  ["select {{ var('x') }}", '1:16 The variable "x" is not set.'],
  ["select {{ env_var('NOT_SET_ANYWHERE') }}", 'The environment variable "NOT_SET_ANYWHERE" is not set.'],
  ["select {{ env_var('DBT_ENV_SECRET_X') }}", 'is a secret, which a model cannot read'],
  ["select {{ env_var('constructor') }}", 'is not set'],
  ["from {{ ref('b', v=2) }}", 'A version of a model is not supported.'],
  [
    "{% if execute %}from {{ ref('b') }}{% endif %}",
    '1:30 "b" is read in a way that the order of building cannot see. Add the line: -- depends_on: {{ ref(\'b\') }}',
  ],
  ["select '{{ adapter.get_relation(none, 'main', 'b') }}'", 'depends_on'],
  ["\n{{ exceptions.raise_compiler_error('No way') }}", '2:4 No way'],
  ['{{ return(1) }}', '"return" can be used only inside a macro.'],
  ["{% do run_query('select nope') %} select 1", '1:7 Referenced column "nope"'],
  ['\n\nselect {{ broken() }}', 'macros/m.sql:1:26 Division by zero. Called from models/a.sql:3.'],
  [
    '{% for n in [1, 2] %}\n  {{ "select" if loop.first }} {{ n }} as c{{ n }},\n{% endfor %} nope',
    'models/a.sql:3:14 Referenced column "nope"',
  ],
])('%s', async (template, message) => {
  const files = {
    'models/a.sql': template,
    'models/b.sql': 'select 1',
    'macros/m.sql': '{% macro broken() %}{{ 1 // 0 }}{% endmacro %}',
  };
  expect(await problemsOf(files)).toEqual([expect.stringContaining(message)]);
});

// The expected values are those of dbt 1.11 with dbt-duckdb and dbt_utils.
describe('built-in macros', () => {
  const VALUES = [
    ["dbt.dateadd('month', 1, \"date '2024-01-31'\")", '2024-02-29 00:00:00'],
    ["dbt.dateadd('quarter', '-1', \"timestamp '2024-05-31 10:00'\")", '2024-02-29 10:00:00'],
    ["dbt.dateadd('week', '1 + 1', \"date '2024-01-01'\")", '2024-01-15 00:00:00'],
    ["dbt.datediff(\"date '2023-12-31'\", \"date '2024-01-01'\", 'year')", '1'],
    ["dbt.datediff(\"date '2024-01-06'\", \"date '2024-01-07'\", 'week')", '1'],
    ["dbt.datediff(\"date '2024-01-13'\", \"date '2024-01-07'\", 'week')", '0'],
    ["dbt.datediff(\"'2024-01-01 23:59'\", \"'2024-01-02 00:01'\", 'hour')", '1'],
    ["dbt.date_trunc('quarter', \"timestamp '2024-05-31 10:00'\")", '2024-04-01 00:00:00'],
    ["dbt.last_day(\"date '2024-02-10'\", 'quarter')", '2024-03-31'],
    ['dbt.split_part("\'a-b-c\'", "\'-\'", -1)', 'c'],
    ['dbt.split_part("\'a\'", "\'-\'", 2)', null],
    ["dbt.concat([\"'a'\", 'null'])", null],
    ["dbt.cast('1.5', dbt.type_numeric())", '1.500000'],
    ["dbt.cast('1.55', api.Column.numeric_type(api.Column.translate_type('numeric'), 3, 1))", '1.6'],
    ["dbt.hash('1')", 'c4ca4238a0b923820dcc509a6f75849b'],
    ["dbt_utils.generate_surrogate_key(['1', 'null', \"'a'\"])", '1df5d9e92ec73d6ee701fe06e43e99e6'],
    ["dbt_utils.safe_divide('1 + 1', '2 - 2')", null],
    ["dbt_utils.safe_subtract(['5', 'null', '2'])", '3'],
    ['"\'" ~ dbt_utils.slugify(\'1 Big - Deal!\') ~ "\'"', '_1_big_deal'],
  ];
  const TABLES = {
    "{{ dbt_utils.date_spine('month', \"date '2024-01-31'\", \"date '2024-04-01'\") }}": [
      ['2024-01-31 00:00:00'],
      ['2024-02-29 00:00:00'],
      ['2024-03-31 00:00:00'],
    ],
    "{{ dbt_date.get_base_dates('2024-02-28', '2024-03-01') }}": [['2024-02-28 00:00:00'], ['2024-02-29 00:00:00']],
    '{{ dbt_utils.generate_series(2) }}': [[1], [2]],
    "select max(p_n) from (select {{ dbt_utils.star(ref('t'), 't', except=['KIND'], prefix='p_') }} from {{ ref('t') }} as t)":
      [[3]],
    "{{ dbt_utils.union_relations([ref('t'), ref('u')], exclude=['kind'], where='n <> 2') }}": [
      ['"shop"."main"."t"', 1, null],
      ['"shop"."main"."t"', 3, null],
      ['"shop"."main"."u"', 7, true],
    ],
    "{{ dbt_utils.deduplicate(ref('t'), 'kind', 'n desc') }}": [
      ['a', 2],
      ["o'k", 3],
    ],
    "select {{ dbt_utils.pivot('kind', dbt_utils.get_column_values(ref('t'), 'kind'), then_value='n') }} from {{ ref('t') }}":
      [[3, 3]],
    "{{ dbt_utils.unpivot(ref('u'), exclude=['n']) }}": [[7, 'flag', 'true']],
    "select kind, {{ dbt.listagg('n', \"'+'\", 'order by n desc', 5) }} from {{ ref('t') }} {{ dbt_utils.group_by(1) }}":
      [
        ['a', '2+1'],
        ["o'k", '3'],
      ],
    "select {{ dbt_utils.get_single_value('select max(n) from ' ~ ref('t')) }}": [[3]],
  };
  const templates = [...VALUES.map(([call]) => `select cast({{ ${call} }} as varchar)`), ...Object.keys(TABLES)];
  const expected = [...VALUES.map(([, value]) => [[value]]), ...Object.values(TABLES)];
  const project = projectWith({
    ...dbt({ models: { '+materialized': 'table' } }),
    'seeds/t.csv': "kind,n\na,1\na,2\no'k,3",
    'seeds/u.csv': 'n,flag\n7,true',
    ...Object.fromEntries(templates.map((template, index) => [`models/m${index}.sql`, template])),
  });
  beforeAll(() => project.build());

  test.each([...templates.entries()])('%i: %s', async (index) => {
    expect(await sortedRows(project, `m${index}`)).toEqual(expected[index]);
  });
});
