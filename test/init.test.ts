import { spawnSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import Ajv from 'ajv';
import { describe, expect, test, vi } from 'vitest';
import { parse } from 'yaml';
import { AGGREGATES, RETENTION_VALUES } from '../src/catalog/catalog.js';
import { FILE_SETTINGS } from '../src/project/data-files.js';
import { YamlValue } from '../src/project/yaml-value.js';
import { CLI, graphqlClient, projectWith, ROOT, totals, write } from './support/projects.js';
import { dated, workbook } from './support/seeds.js';

const read = (...path) => readFileSync(join(...path), 'utf8');
const filesIn = ({ directory }) => readdirSync(directory, { recursive: true }).sort();

/** What an editor would find wrong with a file, by the schema that its first line names. */
function complaintsAbout(path, text = read(path)) {
  const [, schema] = /^# yaml-language-server: \$schema=(.*)/.exec(read(path));
  const validate = new Ajv({ allowUnionTypes: true }).compile(JSON.parse(read(dirname(path), schema)));
  return validate(parse(text, { merge: true })) ? [] : validate.errors;
}

async function from(name, content, settings?) {
  const { directory } = projectWith({ [name]: content });
  const project = projectWith();
  const report = await project.init({ from: join(directory, name), settings });
  await project.build();
  expect(
    report.files.filter((it) => it.endsWith('.yml')).flatMap((it) => complaintsAbout(join(project.directory, it))),
  ).toEqual([]);
  return { project, ...report };
}

test.each([
  [undefined, 'net_recurring_revenue'],
  ['ecommerce', 'potential_revenue'],
  ['retail', 'sales'],
])('the template %s builds, and its files meet their schemas', async (template, metric) => {
  const project = projectWith();
  const { files } = await project.init({ template });
  await project.build();
  expect((await project.metrics()).map(({ name }) => name)).toContain(metric);
  const yaml = files.filter((path) => path.endsWith('.yml'));
  expect([yaml.length > 4, yaml.flatMap((path) => complaintsAbout(join(project.directory, path)))]).toEqual([true, []]);
});

describe('the schemas', () => {
  const schema = (name) => JSON.parse(read(ROOT, 'schemas', name));
  const closedObjects = (node) =>
    typeof node === 'object' && node !== null
      ? [
          ...(node.additionalProperties === false ? [Object.keys(node.properties).sort().join()] : []),
          ...Object.values(node).flatMap(closedObjects),
        ]
      : [];

  test('have the keys and the choices that a build takes', async () => {
    const fields = vi.spyOn(YamlValue.prototype, 'fields');
    const project = projectWith();
    await project.init();
    const access = { jwt: { secret_env: 'SECRET' }, api_keys: [{ name: 'bi', sha256: 'a'.repeat(64) }] };
    await write(project, { 'metricube.yml': { access } }).debug();
    const taken = new Set(fields.mock.calls.map(([keys]) => keys.toSorted().join()));
    fields.mockRestore();
    expect(new Set(['metrics.json', 'settings.json'].map(schema).flatMap(closedObjects))).toEqual(taken);
    const { metric, retention } = schema('metrics.json').definitions;
    expect([metric.properties.agg.enum, retention.properties.value.enum]).toEqual([AGGREGATES, RETENTION_VALUES]);
    expect(Object.keys(schema('tables.json').definitions.file.properties)).toEqual(FILE_SETTINGS);
  });

  test('mark a mistake', async () => {
    const project = projectWith();
    await project.init();
    const path = join(project.directory, 'metrics/revenue.yml');
    expect(complaintsAbout(path, read(path).replace('agg: sum', 'agg: total'))).toMatchObject([{ keyword: 'enum' }]);
  });
});

describe('from a data file', () => {
  const ORDERS = [
    'Order ID;Ship Date;Order Date;Customer ID;Région;group;Net Amount (€);Unit Price;Zip;Comment;Weight',
    ...Array.from({ length: 60 }, (_, at) =>
      [
        at + 1,
        '20.03.2024',
        `15.0${1 + (at % 2)}.2024`,
        at % 7,
        ['Nord', 'Süd', 'Ost'][at % 3],
        'a',
        `${at},50`,
        '2,00',
        10115,
        `note ${at}`,
        at === 9 ? '#REF!' : at,
      ].join(';'),
    ),
  ].join('\r\n');

  test('come a fact, dimensions and metrics that suit its columns', async () => {
    const { project, fact, files, notes } = await from('Q1 Orders (2).CSV', ORDERS);
    expect(fact).toEqual({
      rowCount: 60,
      anchorDate: '"Order Date"',
      dimensions: ['region', 'group', 'zip'],
      metrics: [
        'total_net_amount',
        'row_count',
        'distinct_customer_id',
        'average_net_amount',
        'average_unit_price',
        'total_net_amount_growth',
      ],
    });
    expect(files).toEqual(expect.arrayContaining(['seeds/q1_orders_2.csv', 'metrics/q1_orders_2.yml', '.gitignore']));
    expect(notes.join('\n')).toMatch(/"Weight" is not used.*"#REF!".*Not used: "Ship Date", "Comment"/s);
    // The even numbers below 60 add up to 870 and the odd ones to 900, and each has a half more.
    const ask = await graphqlClient(project);
    const { data } = await ask(
      '{ timeSeries(metrics: ["total_net_amount", "distinct_customer_id"]) { series { values } } }',
    );
    expect(data.timeSeries.series).toEqual([{ values: [885, 915] }, { values: [7, 7] }]);
  });

  test.each([
    [
      'a workbook',
      'a.xlsx',
      workbook({
        A: [
          ['day', 'sales'],
          [dated(45296), 5],
        ],
      }),
      '2024-01-01',
    ],
    ['JSON', 'a.json', '[{"createdAt": "2024-01-05T10:00:00Z", "sales": 5}]', '2024-01-01'],
    ['tab-separated text', 'a.txt', 'day\tsales\n2024-01-05\t5', '2024-01-01'],
    ['names in another script', '売上.csv', '日付,地域,sales\n2024-01-05,東,5', '2024-01-01'],
    ['a column named like the file', 'sales.csv', 'day,sales\n2024-01-05,5', '2024-01-01'],
    ['months', 'a.csv', 'month,sales\n2024-03,5', '2024-03-01'],
    ['a year and a month', 'a.csv', 'Year,Month,sales\n2024,3,5', '2024-03-01'],
    ['a year, a month and a day', 'a.csv', 'year,month,date_of_month,sales\n1890,3,5,5', '1890-03-01'],
    ['dates as digits', 'a.csv', 'date,sales\n20240305,5', '2024-03-01'],
    ['seconds since 1970', 'a.csv', 'ts,sales\n1709640000,5', '2024-03-01'],
    ["a spreadsheet's day numbers", 'a.csv', 'date,sales\n45356,5', '2024-03-01'],
    [
      'headers that look like code',
      'a.csv',
      'day,"a"": {{ b }} # c",select,a_b,A-B,sales\n2024-01-05,x,y,z,w,5',
      '2024-01-01',
    ],
  ])('can be %s', async (_name, file, content, month) => {
    const { dates, series } = await (await from(file, content)).project.query({ metrics: ['total_sales'] });
    expect([dates, series[0].values]).toEqual([[month], [5]]);
  });

  test('revenue is price times quantity, where no column has it', async () => {
    const { project } = await from('a.csv', 'day,price,qty\n2024-01-05,2.50,3\n2024-01-06,1,1');
    expect(await totals(project, ['revenue'])).toEqual({ revenue: [8.5] });
  });

  test('a doubt writes nothing, and the flag that it offers settles it', () => {
    const place = projectWith({ 'my data.csv': 'day,zip,amount\n1/5/2024,10115,5' });
    const run = (...args) => spawnSync(process.execPath, [CLI, ...args], { cwd: place.directory, encoding: 'utf8' });
    const refused = run('init', 'shop', '--from', 'my data.csv');
    expect([refused.status, filesIn(place)]).toEqual([1, ['my data.csv']]);
    const [flag] = /--set \S+/.exec(refused.stderr);
    expect(refused.stderr).toContain('my data.csv:2:1: "1/5/2024"');
    const { stdout } = run(
      'init',
      'shop',
      '--from',
      'my data.csv',
      ...flag.split(' '),
      '--set',
      'column_types.zip=varchar',
    );
    expect(stdout).toContain('metricube serve --project shop');
    run('build', '--project', 'shop');
    expect(JSON.parse(run('show', 'my_data', '--project', 'shop', '--format', 'json').stdout)).toEqual([
      { day: '2024-05-01', zip: '10115', amount: 5 },
    ]);
  });

  test.each([
    ['a,b\nx,1', {}, /no column of the file holds only dates. Its columns are "a", "b"/],
    ['day,b\n2024-01-01,1\n2024-01-02,1\nsoon,2', {}, /"day" holds values such as "soon"/],
    ['day,b', {}, /no rows/],
    ['day\n2024-01-01', { dateorder: 'x' }, /Did you mean "date_order"/],
    ['day\n2024-01-01', { date_order: 'dayfirst' }, /Did you mean "day_first"/],
  ])('%j with %j is refused', async (content, settings, problem) => {
    await expect(from('a.csv', content, settings)).rejects.toThrow(problem);
  });
});

test("the user's own files are kept", async () => {
  const own = {
    '.gitignore': 'secret',
    'README.md': 'Mine',
    '.vscode/settings.json': '{}',
    'seeds/a.csv': 'day\n2024-01-05',
  };
  const project = projectWith(own);
  await project.init({ from: join(project.directory, 'seeds/a.csv') });
  expect(Object.keys(own).map((path) => read(project.directory, path))).toEqual([
    'secret\ntarget/\n.metricube/\n',
    'Mine',
    '{}',
    own['seeds/a.csv'],
  ]);
  await expect(project.init()).rejects.toThrow('already holds a project');

  const other = write(projectWith(), { 'seeds/trials.csv': 'mine' });
  await expect(other.init()).rejects.toThrow('trials.csv already exists');
  await expect(other.init({ template: 'retial' })).rejects.toThrow('Did you mean "retail"?');
  expect(filesIn(other)).toEqual(['seeds', 'seeds/trials.csv']);
});
