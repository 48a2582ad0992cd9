import * as fc from 'fast-check';
import { aliasBomb, DEPTHS, INHERITED, mutated, replacing, shuffling, TYPOS } from './mutations.js';

const SETTINGS = 'timezone: Europe/Zurich\nweek_start: sunday\nfiscal_year_start: 2\n';

const METRICS = `facts:
  - name: sales
    model: orders
    anchor_date: day
    where: amount > 0
    joins:
      - { model: sales, as: other, keys: { id: id }, valid_from: day }
    dimensions: &map
      region: region
      size: { expr: amount > 5, label: Size }
    details: *map
    grains: &list [day, month]
    slices: [[region], [region, size]]
metrics:
  - &item
    name: revenue
    description: >
      All that
      was sold.
    fact: sales
    agg: sum
    expr: &text amount
  - { <<: *item, name: usual, agg: percentile, percentile: 0.5 }
  - { <<: *item, name: stock, snapshot: last, snapshot_by: [region] }
  - name: returned
    fact: sales
    conversion:
      entity: id
      within: 7 days
      steps:
        - { where: amount > 5, fact: sales }
  - name: kept
    fact: sales
    retention:
      entity: id
      cohort: first_seen
      value: active_rate
      after: 1
  - name: growth
    format: percent
    formula: "revenue / prior(revenue, '1 year') - 1"
tests:
  - { name: sound, formula: revenue - usual, min: 0, grains: *list, slices: [[region]], from: 2024-01-01 }
`;

const PROPERTIES = `version: 2
seeds:
  - &item
    name: sales
    description: &text "{{ 'Sales' | upper }}"
    config: &map
      column_types: { id: varchar }
      null_values: &list ["-", none]
      delimiter: ","
      encoding: utf-8
      header_line: 1
      tags: [raw]
sources:
  - name: raw
    meta: { external_location: "data/{name}.csv" }
    freshness: { warn_after: { count: 1, period: day } }
    tables:
      - name: events
        identifier: log
        loaded_at_field: day
models:
  - name: orders
    config:
      materialized: incremental
      unique_key: id
      enabled: true
      pre_hook: select 1
      meta: { owner: *text, since: 2024-01-01 }
    columns:
      - name: id
        quote: true
        data_tests:
          - unique
          - accepted_values: { values: *list, config: { severity: warn } }
          - relationships:
              arguments:
                to: ref('sales')
                field: id
`;

const DBT_PROJECT = `name: shop
profile: shop
model-paths: &list [models]
vars: &map
  start: &text 2024-01-01
  shop: { rate: 1.5 }
on-run-end: [select 1]
models:
  shop: &item
    +materialized: table
    orders:
      +tags: [daily]
seeds:
  +quote_columns: false
`;

const PROFILES = `shop:
  target: &text dev
  outputs:
    dev: &item
      type: duckdb
      path: shop.duckdb
      schema: main
      threads: 2
      extensions: &list [json]
      settings: &map { memory_limit: 1GB }
      attach:
        - { path: other.duckdb, alias: other, read_only: true }
`;

export const PROJECT = {
  'metricube.yml': SETTINGS,
  'metrics/m.yml': METRICS,
  'models/p.yml': PROPERTIES,
  'models/orders.sql': "select * from {{ ref('sales') }}",
  'data/events.csv': 'day\n',
  'seeds/sales.csv': 'id,day,region,amount\n',
};
export const DBT_FILES = { 'dbt_project.yml': DBT_PROJECT, 'profiles.yml': PROFILES };

const asList = (items) => `[${items.join(', ')}]`;
const asMap = (items) => `{ ${items.map((it, at) => `k${at}: ${it} `).join(', ')}}`;

// None is a path that leaves the project's folder.
const VALUES = [
  ['', '~', "''", '[]', '{}', '[[]]', '[~]', '[{}]', '{ a: }', '{ [a]: b }', '{ ~: 1 }', '[a: b]', '|', '>-', '? a'],
  ['0', '-1', '1e999', '.nan', '0x1F', '0o9', '1_', '._', '9'.repeat(400), 'no', '2024-13-45', '0000-00-00 99:99:99'],
  ['"\\0"', '"\\ud800"', '"\\U0011FFFF"', '"a\\nb"', '" "', '"{{"', '"{{ 1 / 0 }}"', '"{{ [] }}"', '"{{ return(1) }}"'],
  ['"{{ none }}"', '"{{ nothing }}"', '"{{ ref }}"', '"{{ this }}"', '"{x"', '"{0}"', '"ref()"', '"("', '$&'],
  [...INHERITED, ...INHERITED.map((key) => `{ ${key}: { a: 1 } }`)],
  ['*map', '*list', '*item', '*text', '*nothing', '[*item ]', '&self [*self ]', '&self { a: *self }'],
  ['{ <<: *item }', '{ <<: [*map , *item ] }', '{ <<: *list }', '{ <<: 1 }', '&self { <<: *self }'],
  [
    '!!binary aGk=',
    '!!set { a }',
    '!!omap [a: 1]',
    '!!pairs [a: 1]',
    '!!timestamp 2024-01-01',
    '!!int x',
    '!!merge <<',
  ],
  [
    asList(aliasBomb(asList)),
    asMap(aliasBomb(asMap)),
    `{ <<: ${asList(aliasBomb((items) => `{ <<: ${asList(items)} }`, '{ a: 1 }'))} }`,
  ],
  DEPTHS.flatMap((depth) => [
    '['.repeat(depth) + ']'.repeat(depth),
    `${'{ a: '.repeat(depth)}1${'}'.repeat(depth)}`,
    `${'{ <<: '.repeat(depth)}{}${'}'.repeat(depth)}`,
    `"{{ ${'('.repeat(depth)}1${')'.repeat(depth)} }}"`,
  ]),
].flat();

const PREFIXES = ['&map ', '&item ', '&text ', '! ', '!x ', '!!str ', '!!map ', '!!seq ', '!!null ', '- ', '? ', '# '];
const LINES = ['---', '...', '%YAML 1.1\n---', '%TAG ! x\n---', '<<: *item', '    <<: *map', '- '.repeat(3000)];
const KEYS = [...new Set(Object.values({ ...PROJECT, ...DBT_FILES }).flatMap((it) => it.match(/\w+(?=:)/g) ?? []))];

const value = fc.constantFrom(...VALUES);
const spaced = value.map((it) => ` ${it}`);
const EDITS = [
  ...TYPOS,
  shuffling((text) => text.split('\n'), '\n'),
  replacing(/(?:)/g, fc.constantFrom(...':-?,[]{}#&*!|>\'"%@` \n')),
  replacing(/(?<=: |- )/g, fc.constantFrom(...PREFIXES)),
  replacing(/^/gm, fc.constantFrom(...LINES.map((it) => `${it}\n`))),
  replacing(/\w+(?=:)/g, fc.constantFrom(...KEYS, ...INHERITED, '<<', '*text ')),
  // Most other edits stop at the parser, so these have more weight: one word, one line, or a key's whole block.
  { weight: 4, arbitrary: replacing(/(?<=: |\[|, )\w+(?=[,\]\n]| })/g, value) },
  { weight: 4, arbitrary: replacing(/(?<=^[ -]*[\w+-]+:| -) .*/gm, spaced) },
  { weight: 4, arbitrary: replacing(/(?<=^( *)\w+:)(?: &\w+)?(?:\n\1 .*)+/gm, spaced) },
];

export const mutatedYaml = (text) => mutated(fc.constant(text), EDITS);
