import { spawnSync } from 'node:child_process';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { DuckDBInstance } from '@duckdb/node-api';
import { quoted } from './make-project.mjs';

export const beside = (path) => fileURLToPath(new URL(path, import.meta.url));
export const CLI = beside('../dist/cli/main.js');
export const OPEN_DUCKDB = "require('@duckdb/node-api').DuckDBInstance.create().then((it) => it.connect())";

export const median = (numbers) => numbers.toSorted((a, b) => a - b)[numbers.length >> 1];

/** The wall time and peak memory of a whole Node process. */
export function timeProcess(...args) {
  const start = performance.now();
  const { status, stderr, output } = spawnSync(process.execPath, ['-r', beside('report-memory.cjs'), ...args], {
    stdio: ['ignore', 'ignore', 'pipe', 'pipe'],
  });
  if (status !== 0) throw new Error(`${args.join(' ')} failed:\n${stderr}`);
  return { seconds: (performance.now() - start) / 1000, megabytes: Number(output[3]) / 1e6 };
}

/** Cold builds by each side in turn: the median time, and the most memory. */
export async function measureBuild(folder, runs) {
  const [baseline, metricube] = [[], []];
  for (let run = 0; run < runs; run++) {
    for (const output of ['baseline.duckdb', 'target']) rmSync(join(folder, output), { recursive: true, force: true });
    metricube.push(timeProcess(CLI, 'build', '--project', folder));
    baseline.push(timeProcess(beside('baseline-build.mjs'), folder));
  }
  const summary = (results) => ({
    seconds: median(results.map(({ seconds }) => seconds)),
    megabytes: Math.max(...results.map(({ megabytes }) => megabytes)),
  });
  return { baseline: summary(baseline), metricube: summary(metricube), agreed: await countAgreeingCells(folder) };
}

/** A fast wrong answer is no result. Left out are the baseline's offsets, which go by rows, and its x / 0. */
async function countAgreeingCells(folder) {
  const instance = await DuckDBInstance.create();
  const db = await instance.connect();
  const reader = await db.runAndReadAll(`
    attach ${quoted(join(folder, 'baseline.duckdb'))} as baseline (read_only);
    attach ${quoted(join(folder, 'target', 'cube.duckdb'))} as ours (read_only);
    select count(*), count(*) filter (where abs(theirs.metric_value - coalesce(mine.metric_value, 0)) > 1e-4)
    from baseline.metrics_cube theirs
    left join ours.metrics_cube mine using (metric_model, date_grain, anchor_date, slice_dimension, slice_value)
    where not regexp_matches(metric_model, 'rate|retention|cmgr|committed') and isfinite(theirs.metric_value)`);
  const [compared, differing] = reader.getRows()[0].map(Number);
  db.closeSync();
  instance.closeSync();
  if (differing > 0 || compared === 0) throw new Error(`${differing} of ${compared} cells differ from the baseline's.`);
  return compared;
}
