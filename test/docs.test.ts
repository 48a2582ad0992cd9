import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { parse } from 'yaml';
import { USUAL_LIMITS } from '../src/policy/limits.js';
import {
  built,
  cli,
  cubeFile,
  duckdb,
  graphqlClient,
  projectWith,
  ROOT,
  rowsOf,
  saasProject,
  totals,
  write,
} from './support/projects.js';
import { SECRET, served } from './support/servers.js';

const PAGES = ['README.md', ...readdirSync(join(ROOT, 'docs')).map((name) => `docs/${name}`)];
const read = (page) => readFileSync(join(ROOT, page), 'utf8');
const blocks = (page, language) =>
  [...read(page).matchAll(new RegExp(`\`\`\`${language}\n(.*?)\`\`\``, 'gs'))].map((it) => it[1]);

const saas = saasProject();
beforeAll(() => saas.build());

const firstProject = () =>
  Object.fromEntries(
    [...read('docs/metrics.md').matchAll(/^`([\w/.]+)`\n\n```\w+\n(.*?)```/gms)].map(([, path, text]) => [path, text]),
  );

test('the first project prints what its page says', async () => {
  const { stdout } = cli(await built(firstProject()), 'query', 'revenue', 'revenue_so_far', 'growth');
  expect(stdout).toBe(blocks('docs/metrics.md', 'text')[0]);
});

test('the settings, source and model examples build', async () => {
  const [[settings], [sources]] = [blocks('docs/files.md', 'yaml'), blocks('docs/data.md', 'yaml')];
  const [incremental, external] = blocks('docs/models.md', 'sql');
  const project = await built({
    'seeds/settings.yml': settings,
    'seeds/orders.csv': 'day;amount;version\n1/5/2024;1.234;1.10\nTotal;1.234;\nSource: us;;',
    'seeds/customers.csv': 'id,region\n1,north',
    'data/orders.csv': 'id,customer_id,updated_at\n7,1,2024-01-01',
    'logs/access-1.txt': 'GET /',
    'models/sources.yml': sources,
    'models/joined.sql': incremental,
    'models/files.sql': external,
  });
  await project.build();
  expect(await Promise.all(['orders', 'joined', 'requests'].map((name) => rowsOf(project, name)))).toEqual([
    [['2024-05-01', 1234, '1.10']],
    [[7, 1, '2024-01-01', 'north']],
    [['GET /', 'logs/access-1.txt', 1]],
  ]);
  expect(readdirSync(join(project.directory, 'out/orders/year=2024'))).toEqual(['month=1']);
});

test('the examples of tests and freshness run on the first project', async () => {
  const [data, metrics, freshness] = blocks('docs/testing.md', 'yaml');
  const project = projectWith({
    ...firstProject(),
    'seeds/tests.yml': data,
    'metrics/tests.yml': metrics,
    'models/sources.yml': freshness,
  });
  // One order was refunded, which "accepted_values" warns of.
  expect((await project.build()).tests.map(({ state }) => state)).toEqual([
    'done',
    'done',
    'done',
    'warned',
    'done',
    'done',
  ]);
  expect(await project.freshness()).toMatchObject([{ state: 'error', loadedAt: '2024-03-31T00:00:00.000Z' }]);
});

test('the Activity Schema example builds', async () => {
  const project = await built({
    'seeds/stream.csv': `activity_id,customer,activity,ts,revenue_impact,feature_json
      1,a,ordered,2024-01-01,5,\n2,a,changed_plan,2024-01-02,,"{""plan"": ""team""}"\n3,a,visited,2024-01-03,,\n4,a,ordered,2024-01-04,7,`,
    'models/visits.sql': blocks('docs/templates.md', 'sql')[0],
  });
  expect((await rowsOf(project, 'visits')).map((row) => row.slice(-4))).toEqual([['2024-01-04', 'team', 1, 5]]);
});

test('each built-in macro and test that a page lists exists', () => {
  const rows = ['docs/templates.md', 'docs/testing.md'].flatMap((page) => [
    ...read(page).matchAll(/^\| `?(dbt\w*)`? \| (.*)/gm),
  ]);
  const missing = rows.flatMap(([, owner, names]) => {
    const text = readdirSync(join(ROOT, 'builtins', owner))
      .map((file) => read(`builtins/${owner}/${file}`))
      .join();
    return names
      .replace(/\(.*\)/, '')
      .match(/\w+(?=`)/g)
      .filter((name) => !new RegExp(`(macro|test) ${name}(?<=_)\\w+\\(|(macro|test) ${name}\\(`).test(text));
  });
  expect([rows.length, missing]).toEqual([6, []]);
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

test('the examples of access and limits hold on the SaaS project, and every default is listed', async () => {
  process.env.METRICUBE_JWT_SECRET = SECRET;
  const settings = ['docs/access.md', 'docs/deployment.md'].map((page) => blocks(page, 'yaml')[0]).join('');
  const project = write(saasProject(), { 'metricube.yml': settings });
  await project.build();
  const token = cli(project, 'token', '--claim', 'segments=smb').stdout.trim();
  const { query } = JSON.parse(/--json '(.*)'/.exec(read('docs/access.md'))[1]);
  const { new_rr } = await totals(saas, ['new_rr'], { where: [{ dimension: 'segment', in: ['smb'] }] });
  const [{ values }] = (await (await served(project)).post(query, token)).body.data.timeSeries.series;
  expect(values.filter(Boolean)).toEqual(new_rr.filter(Boolean));

  const listed = [...read('docs/deployment.md').matchAll(/^\| `(\w+)` \| (\d+|Half)/gm)];
  const defaults = listed.map(([, name, value]) => [name, value === 'Half' ? expect.any(Number) : Number(value)]);
  expect(USUAL_LIMITS).toEqual(Object.fromEntries(defaults));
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

test('links lead to headings that exist', () => {
  const headings = (page) =>
    read(page)
      .match(/^#+ .*/gm)
      .map((it) =>
        it
          .replace(/^#+ |[^\w -]/g, '')
          .replaceAll(' ', '-')
          .toLowerCase(),
      );
  const links = PAGES.flatMap((page) =>
    [...read(page).matchAll(/\]\(([^)#]*)#([^)]+)/g)].map(([, path, heading]) => [
      path ? join(dirname(page), path) : page,
      heading,
    ]),
  );
  expect(links.filter(([page, heading]) => !headings(page).includes(heading))).toEqual([]);
});

test('links lead somewhere', () => {
  const links = PAGES.flatMap((page) =>
    [...read(page).matchAll(/\]\(([^)#]+)/g)].map(([, path]) => join(dirname(page), path)),
  );
  expect(links.length).toBeGreaterThan(10);
  expect(links.filter((path) => !existsSync(join(ROOT, path)))).toEqual([]);
});
