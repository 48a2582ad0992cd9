import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { parse } from 'yaml';
import { built, cli, cubeFile, duckdb, graphqlClient, ROOT, saasProject, totals, write } from './support/projects.js';

const PAGES = ['README.md', ...readdirSync(join(ROOT, 'docs')).map((name) => `docs/${name}`)];
const read = (page) => readFileSync(join(ROOT, page), 'utf8');
const blocks = (page, language) =>
  [...read(page).matchAll(new RegExp(`\`\`\`${language}\n(.*?)\`\`\``, 'gs'))].map((it) => it[1]);

const saas = saasProject();
beforeAll(() => saas.build());

test('the first project prints what its page says', async () => {
  const files = [...read('docs/metrics.md').matchAll(/^`([\w/.]+)`\n\n```\w+\n(.*?)```/gms)].map(([, path, text]) => [
    path,
    text,
  ]);
  const { stdout } = cli(await built(Object.fromEntries(files)), 'query', 'revenue', 'revenue_so_far', 'growth');
  expect(stdout).toBe(blocks('docs/metrics.md', 'text')[0]);
});

test('the settings, source and model examples build', async () => {
  const [settings, sources] = blocks('docs/data.md', 'yaml');
  const project = await built({
    'seeds/settings.yml': settings,
    'seeds/orders.csv': 'day;amount;version\n1/5/2024;1.234;1.10',
    'seeds/customers.csv': 'id,region\n1,north',
    'data/orders.csv': 'customer_id\n1',
    'models/sources.yml': sources,
    'models/joined.sql': blocks('docs/data.md', 'sql')[0],
  });
  expect([(await project.show('orders')).rows, (await project.show('joined')).rows]).toEqual([
    [['2024-05-01', 1234, '1.10']],
    [[1, 'north']],
  ]);
});

test('the examples of each kind of metric build and answer', async () => {
  const fact = (name) => ({ name, model: name, anchor_date: 'day' });
  const project = await built({
    ...Object.fromEntries(blocks('docs/kinds.md', 'yaml').map((text, index) => [`metrics/${index}.yml`, text])),
    'metrics/facts.yml': { facts: ['balances', 'events', 'mrr_changes'].map(fact) },
    'seeds/balances.csv': 'day,account,amount\n2024-01-05,1,10\n2024-01-20,2,5\n2024-02-29,2,6',
    'seeds/events.csv':
      'day,user_id,event\n2024-01-01,1,visit\n2024-01-01,2,visit\n2024-01-02,1,cart\n2024-02-29,2,cart',
    'seeds/orders.csv': 'ordered_at,customer_id\n2024-01-03,1\n2024-01-03,2',
    'seeds/tiers.csv': 'id,tier,dbt_valid_from,dbt_valid_to\n1,gold,2024-01-01,',
    'seeds/mrr_changes.csv': 'day,customer_id,change\n2024-01-01,1,10\n2024-02-01,1,5',
  });
  const expected = {
    closing: [5, 6],
    last_known: [15, 16],
    conversion_rate: [0.5, null],
    second_month_retention: [0.5, null],
    net_dollar_retention: [null, 1.5],
  };
  expect(await totals(project, Object.keys(expected))).toEqual(expected);
});

test("the README's definitions are the project's", () => {
  const defined = parse(read('metrics/revenue.yml')).metrics;
  for (const metric of parse(blocks('README.md', 'yaml')[0]).metrics)
    expect(defined).toContainEqual(expect.objectContaining(metric));
});

test.each(PAGES.flatMap((page) => blocks(page, 'graphql')))('GraphQL example %# runs', async (query) => {
  expect(Object.keys(await (await graphqlClient(saas))(query))).toEqual(['data']);
});

const commands = PAGES.flatMap((page) => blocks(page, 'sh')).flatMap(
  (block) => block.match(/(?<=^(npx )?metricube ).*/gm) ?? [],
);
test.each(commands)('metricube %s', (command) => {
  expect(cli(saas, ...command.split(' '))).toMatchObject({ status: 0, stdout: expect.stringMatching(/\d/) });
});

test('the SQL example runs', async () => {
  expect((await duckdb(blocks('docs/cube.md', 'sql')[0], cubeFile(saas))).length).toBeGreaterThan(100);
});

test('the library example runs', () => {
  const { directory } = write(saasProject(), { 'example.mjs': blocks('docs/api.md', 'js')[0] });
  mkdirSync(join(directory, 'node_modules'));
  symlinkSync(ROOT, join(directory, 'node_modules/metricube'), 'junction');
  expect(String(execFileSync(process.execPath, ['example.mjs'], { cwd: directory }))).toContain(
    "segment: 'enterprise'",
  );
});

test('links lead somewhere', () => {
  const links = PAGES.flatMap((page) =>
    [...read(page).matchAll(/\]\(([^)#]+)/g)].map(([, path]) => join(dirname(page), path)),
  );
  expect(links.length).toBeGreaterThan(10);
  expect(links.filter((path) => !existsSync(join(ROOT, path)))).toEqual([]);
});
