import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { runInNewContext } from 'node:vm';
import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { withFormulas } from '../src/catalog/ad-hoc-formulas.js';
import { printFormula } from '../src/catalog/formula.js';
import { RelationGraph } from '../src/catalog/relation-graph.js';
import { resolveCatalog } from '../src/catalog/resolve-catalog.js';
import { resolveMetricTests } from '../src/catalog/resolve-metric-tests.js';
import { Problems, ProjectError } from '../src/diagnostics/problems.js';
import { loadProject } from '../src/project/load-project.js';
import { DBT_FILES, mutatedYaml, PROJECT } from './support/mutated-yaml.js';
import { aliasBomb, DEPTHS, INHERITED, mutated, replacing, shuffling, TYPOS } from './support/mutations.js';
import { projectWith, write } from './support/projects.js';

// For a longer search: SEED=7 RUNS=200 npx vitest run fuzz
const [SEED, RUNS] = [Number(process.env.SEED ?? 1), Number(process.env.RUNS ?? 6)];

function fuzz(title, inputs, perRun, check) {
  test(title, { timeout: RUNS * 30_000 }, async () => {
    await fc.assert(fc.property(inputs, check), {
      seed: SEED,
      numRuns: RUNS * perRun,
      endOnFailure: true,
      unbiased: true,
    });
  });
}

/** The runner's own timeout cannot stop a loop that never yields. */
const inTime = (work) => runInNewContext('work()', { work }, { timeout: 10_000 });

/** All that a build does before it opens a database. */
function read({ directory }) {
  const problems = new Problems();
  const project = loadProject(directory, {}, problems);
  new RelationGraph(project, problems);
  for (const { mistakes } of [...project.relations, ...project.dataTests]) problems.include(mistakes);
  const catalog = resolveCatalog(project, problems);
  resolveMetricTests(project.metricTests, catalog, problems);
  problems.throwIfAny();
  return catalog;
}

/** Fails unless each problem is at a place that its file has. */
function placedProblems(files, project = projectWith()) {
  write(project, files);
  try {
    inTime(() => read(project));
    return [];
  } catch (error) {
    if (!(error instanceof ProjectError)) throw error;
    return error.problems.map(({ file, line, column, message }) => {
      const problem = `${file}:${line}:${column} ${message}`;
      const text = files[file]?.split(/\r\n?|\n/)[line - 1]?.normalize();
      expect(text !== undefined && column >= 1 && column <= text.length + 1, problem).toBe(true);
      return problem;
    });
  }
}

describe('a formula is taken, or refused at one of its characters', () => {
  const catalog = read(projectWith(PROJECT));
  const resolve = (formula) => inTime(() => withFormulas(catalog, [{ name: 'f', formula }]).metric('f').formula);

  function check(formula) {
    let tree: ReturnType<typeof resolve>;
    try {
      tree = resolve(formula);
    } catch (error) {
      if (formula.length > 10_000 && error.code === 'TOO_LARGE') return;
      const [, at] = /^In formula "f", at character (\d+): /.exec(error.message) ?? [];
      if (!(error.code === 'INVALID_FORMULA' && at >= 1 && at <= formula.length + 1)) throw error;
      return;
    }
    // What is taken is understood: no name in it was passed over.
    const names = (text) => text.match(/\b(revenue|usual|stock|growth)\b/g);
    expect(names(printFormula(tree))).toEqual(names(formula));
  }

  const VALID = [
    "revenue / prior(revenue, '1 year') - 1",
    "coalesce(rolling(revenue, '3 months'), 0) * -1.5e3",
    "power(abs(usual - stock), 2) / total(to_date(revenue, 'year'))",
    'least(next(cumulative(revenue)), +growth, (usual + .5))',
  ];
  const TOKEN = /'[^']*'|[\w.]+|\S/g;
  const token = fc.constantFrom(
    ...VALID.join(' ').match(TOKEN),
    ...`[ ] { } ? : . ?. ; ' " \\ ! ~ % ^ ** && == $ this null true f 1e999 1e 1.2.3 0x1F '' '0 days'`.split(' '),
    ...INHERITED,
  );
  const soup = fc.tuple(fc.array(token, { maxLength: 12 }), fc.constantFrom('', ' ')).map(([it, gap]) => it.join(gap));
  const edits = [...TYPOS, shuffling((it) => it.match(TOKEN) ?? [], ' '), replacing(TOKEN, token)];
  const wrappers = [
    '(_)',
    '-_',
    'abs(_)',
    'prior(_)',
    'total(_)',
    '_+1',
    '1/(_)',
    '[_]',
    '_.a',
    '_()',
    '1?1:_',
    '(_',
    '_)',
  ];
  const nested = fc
    .tuple(fc.constantFrom(...wrappers), fc.constantFrom(...DEPTHS), fc.constantFrom(...VALID, 'revenue'))
    .map(([wrapper, depth, core]) =>
      wrapper
        .split('_')
        .map((it) => it.repeat(depth))
        .join(core),
    );

  test.each(VALID)('%s is taken', (formula) => expect(resolve(formula)).toHaveProperty('kind'));
  test('an open quote that ends in a backslash is refused at the end', () => {
    expect(() => resolve("revenue + '\\")).toThrow('at character 13: Invalid formula: Unclosed quote');
  });
  fuzz('of any tokens', soup, 150, check);
  fuzz('with typos', mutated(fc.constantFrom(...VALID), edits), 150, check);
  fuzz('nested deeply', fc.oneof(nested, mutated(nested, edits)), 20, check);
});

describe('a YAML file is taken, or has problems at places in the project', () => {
  const asDbt = { ...PROJECT, ...DBT_FILES };
  test('the files start without problems', () => {
    expect([placedProblems(PROJECT), placedProblems(asDbt)]).toEqual([[], []]);
  });

  const chain = Array.from({ length: 5000 }, (_, at) => `- &m${at + 1} { <<: *m${at} }\n`).join('');
  const bomb = aliasBomb((items) => `{ ${items.map((it, at) => `k${at}: ${it} `)}}`, '{}');
  const many = (item) => Array(500).fill(item).join(', ');
  const located = (name) => `sources: [{ name: a, tables: [{ name: b, meta: { external_location: "${name}.csv" } }] }]`;
  const threads = (count) => DBT_FILES['profiles.yml'].replace('threads: 2', `threads: ${count}`);
  test.each([
    ['lists past the parser', 'metricube.yml', `a:\n${'- '.repeat(9000)}\nb: 1`, /:1:1 .* too deeply nested/],
    ['lists past the limit', 'metricube.yml', '['.repeat(102) + ']'.repeat(102), /:1:102 .* too deeply nested/],
    ['a folder inside itself', 'dbt_project.yml', 'name: shop\nmodels: &a { b: *a }', /:2:17 .* too deeply nested/],
    [
      'a billion folders',
      'dbt_project.yml',
      `name: shop\nmodels:\n${bomb.map((it, at) => `  b${at}: ${it}\n`).join('')}`,
      /:9:\d+ This value is too large/,
    ],
    ['a chain of merges', 'metrics/m.yml', `tests:\n- &m0 {}\n${chain}facts: [*m5000]`, /:101:14 .* too deeply nested/],
    [
      'lists that multiply',
      'metrics/m.yml',
      `facts: [&f { name: a, slices: [&s [${many('x')}], ${many('*s')}] },\n  ${many('*f')}]`,
      /:2:11 This value is too large/,
    ],
    ['a path with a null', 'models/p.yml', located('\\0'), /:1:\d+ There is no file/],
    ['a path too long for a file', 'models/p.yml', located('x'.repeat(400)), /:1:\d+ There is no file/],
    ['endless threads', 'profiles.yml', threads('1e999'), /:8:16 "threads" must be a whole number/],
    ['half a thread', 'profiles.yml', threads('0.5'), /:8:16 "threads" must be a whole number/],
  ])('%s', (_name, path, text, problem) => {
    expect(placedProblems({ ...asDbt, [path]: text })).toContainEqual(
      expect.stringMatching(new RegExp(path + problem.source)),
    );
  });

  test('a link back to its own folder, and a file in place of the packages, are passed over', () => {
    const project = projectWith(asDbt);
    symlinkSync(join(project.directory, 'models'), join(project.directory, 'models/again'), 'junction');
    expect(placedProblems({ ...asDbt, dbt_packages: '' }, project)).toEqual([]);
  });

  for (const [path, files, perRun] of [
    ['metrics/m.yml', PROJECT, 20],
    ['models/p.yml', PROJECT, 20],
    ['metricube.yml', PROJECT, 5],
    ['dbt_project.yml', asDbt, 5],
    ['profiles.yml', asDbt, 5],
  ]) {
    const project = projectWith();
    fuzz(path, mutatedYaml(files[path]), perRun, (text) => void placedProblems({ ...files, [path]: text }, project));
  }
});
