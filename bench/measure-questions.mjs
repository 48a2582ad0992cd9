import { copyFileSync } from 'node:fs';
import { join } from 'node:path';
import { DuckDBInstance } from '@duckdb/node-api';
import { openProject } from '../dist/index.js';
import { FILTERED_DISTINCT, ROLLING_DISTINCT, TWO_DIMENSIONS } from './hand-written.mjs';
import { quoted } from './make-project.mjs';
import { beside, CLI, median, timeProcess } from './measure-build.mjs';

const daily = (formula) => ({ metrics: [], formulas: [{ name: 'answer', formula }], grain: 'day' });

const RACES = [
  ['unbuilt 2-dimension slice', { metrics: ['net_recurring_revenue'], by: ['channel', 'country'] }, TWO_DIMENSIONS],
  [
    'filtered distinct count',
    { metrics: ['customers'], where: [{ dimension: 'segment', in: ['Enterprise', 'Strategic'] }] },
    FILTERED_DISTINCT,
  ],
  ['28-day rolling distinct', daily("rolling(customers, '28 days')"), ROLLING_DISTINCT],
];

export const WINDOWS = ["rolling(customers, '7 days')", "rolling(customers, '365 days')", 'cumulative(customers)'];

export function buildForQuestions(folder) {
  copyFileSync(beside('questions.yml'), join(folder, 'metrics', 'questions.yml'));
  timeProcess(CLI, 'build', '--project', folder);
}

async function timed(work) {
  const start = performance.now();
  const result = await work();
  return { seconds: (performance.now() - start) / 1000, result };
}

// Both sides open their database anew for each run, so that nothing is cached, and opening it is not timed.

async function ask(folder, question) {
  const project = openProject(folder);
  await project.metrics();
  return timed(() => project.query(question)).finally(() => project.close());
}

async function runByHand(folder, query) {
  const instance = await DuckDBInstance.create(':memory:', { preserve_insertion_order: 'false' });
  const db = await instance.connect();
  const file = (name) => quoted(join(folder, 'seeds', `${name}.parquet`));
  await db.run(`set parquet_metadata_cache = true;
    create view events as from ${file('contract_stream')}; create view customers as from ${file('dim_customer')}`);
  const { seconds, result } = await timed(() => db.runAndReadAll(query));
  const rows = result.getRowsJson();
  db.closeSync();
  instance.closeSync();
  return { seconds, rows };
}

/** For each question, the median time of Metricube and of the quickest query written by hand, taken in turn. */
export async function measureQuestions(folder, runs) {
  const results = [];
  for (const [name, question, queries] of RACES) {
    const [ours, theirs] = [[], queries.map(() => [])];
    for (let run = 0; run < runs; run++) {
      const { seconds, result } = await ask(folder, question);
      ours.push(seconds);
      for (const [index, query] of queries.entries()) {
        const byHand = await runByHand(folder, query);
        requireAgreement(name, result, byHand.rows);
        theirs[index].push(byHand.seconds);
      }
    }
    results.push({ name, metricube: median(ours), byHand: Math.min(...theirs.map(median)) });
  }
  return results;
}

function requireAgreement(name, { dates, series, sources }, rows) {
  if (sources[0].source !== 'fact_rows') throw new Error(`${name} was not answered from the fact rows.`);
  const cells = new Map(
    series.flatMap(({ slice, values }) =>
      values.map((value, at) => [[dates[at], ...Object.values(slice)].join(), value]),
    ),
  );
  const differing = rows.filter((row) => !(Math.abs(cells.get(row.slice(0, -1).join()) - row.at(-1)) < 1e-6));
  if (differing.length > 0 || rows.length === 0)
    throw new Error(`${name}: ${differing.length} of ${rows.length} cells differ.`);
}

/** The median time of each of `WINDOWS`, for every day. */
export async function measureWindows(folder, runs) {
  const medians = [];
  for (const formula of WINDOWS) {
    const times = [];
    for (let run = 0; run < runs; run++) times.push((await ask(folder, daily(formula))).seconds);
    medians.push(median(times));
  }
  return medians;
}
