import { spawnSync } from 'node:child_process';
import { cpSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { DuckDBInstance } from '@duckdb/node-api';
import supertest from 'supertest';
import { afterAll } from 'vitest';
import { stringify } from 'yaml';
import { openProject, ProjectError } from '../../src/index.js';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));
export const CLI = join(ROOT, 'dist/cli/main.js');

// Awkward on purpose: a space, an accent, a quote, a glob pattern and what looks like a partition.
const scratch = mkdtempSync(join(tmpdir(), "métri cube's [1] year=2024 "));
const opened = [];
afterAll(async () => {
  for (const project of opened) await project.close();
  rmSync(scratch, { recursive: true, force: true });
});

/** Files by path. A plain object is written as YAML. */
export function write(project, files) {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(project.directory, path)), { recursive: true });
    writeFileSync(join(project.directory, path), content.constructor === Object ? stringify(content) : content);
  }
  return project;
}

export function projectWith(files = {}) {
  const project = openProject(mkdtempSync(join(scratch, 'project-')));
  opened.push(project);
  return write(project, files);
}

export function copyOf(folder, parts = ['.']) {
  const project = projectWith();
  for (const part of parts) cpSync(join(folder, part), join(project.directory, part), { recursive: true });
  return project;
}

export const saasProject = () => copyOf(ROOT, ['seeds', 'models', 'metrics']);

export async function built(files, options?) {
  const project = projectWith(files);
  await project.build(options);
  return project;
}

/** One fact, `sales`, over the given CSV, with a `day` column. A metric is a formula, or the keys of a base metric. */
export function sales(csv, metrics = { revenue: { agg: 'sum', expr: 'amount' } }, fact = {}) {
  return {
    'seeds/sales.csv': csv,
    'metrics/metrics.yml': {
      facts: [{ name: 'sales', model: 'sales', anchor_date: 'day', ...fact }],
      metrics: Object.entries(metrics).map(([name, it]) =>
        typeof it === 'string' ? { name, formula: it } : { name, fact: 'sales', ...it },
      ),
    },
  };
}

/** The total of each metric, by month unless the question says otherwise. */
export async function totals(project, metrics, question = {}) {
  const { series } = await project.query({ metrics, ...question });
  return Object.fromEntries(series.map(({ metric, values }) => [metric, values]));
}

/** Each problem of a project as `file:line:column message hint`. */
export const problemsOf = (files, options?) => problemsIn(projectWith(files).build(options));

export async function problemsIn(work) {
  const error = await work.catch((failure) => failure);
  if (!(error instanceof ProjectError)) throw error instanceof Error ? error : new Error('The build succeeded.');
  return error.problems.map((it) => `${it.file}:${it.line}:${it.column} ${it.message} ${it.hint ?? ''}`.trim());
}

export const rowsOf = async (project, name) => (await project.show(name)).rows;

/** The same in an order that no build decides. */
export const sortedRows = async (project, name) =>
  (await rowsOf(project, name)).toSorted((a, b) => (`${a}` < `${b}` ? -1 : 1));

/** The files of a dbt project named `shop`, whose own database is shop.duckdb. */
export function dbt(project = {}, output = {}) {
  return {
    'dbt_project.yml': { name: 'shop', profile: 'shop', ...project },
    'profiles.yml': { shop: { target: 'dev', outputs: { dev: { type: 'duckdb', path: 'shop.duckdb', ...output } } } },
  };
}

/** models/sources.yml, with one source named `raw`. */
export const source = (table, extra = {}) => ({
  'models/sources.yml': { version: 2, sources: [{ name: 'raw', ...extra, tables: [table].flat() }] },
});

export async function graphqlClient(project, options?) {
  const handler = await project.handler(options);
  return async (query, variables?, operationName?) =>
    (await supertest(handler).post('/graphql').send({ query, variables, operationName })).body;
}

export function cli(project, ...args) {
  return spawnSync(process.execPath, [CLI, ...args, '--project', project.directory], {
    encoding: 'utf8',
    maxBuffer: 1e8,
  });
}

export const quoted = (text) => `'${text.replaceAll("'", "''")}'`;

/** Runs SQL on DuckDB itself, with none of Metricube's code between. */
export async function duckdb(statements, path = ':memory:', mode = path === ':memory:' ? 'read_write' : 'read_only') {
  const instance = await DuckDBInstance.create(path, { access_mode: mode });
  const connection = await instance.connect();
  try {
    return (await connection.runAndReadAll(statements)).getRowObjectsJson();
  } finally {
    connection.closeSync();
    instance.closeSync();
  }
}

export const cubeFile = (project) => join(project.directory, 'target', 'cube.duckdb');

export function isClose(got, wanted) {
  if (got === null || wanted === null || wanted === 0) return got === wanted;
  return Math.abs(got - wanted) <= 1e-9 * Math.max(1, Math.abs(wanted));
}
