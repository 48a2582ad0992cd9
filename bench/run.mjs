// usage: npm run bench -- [--rows N] [--runs N] [--seconds N] [--seed N]
import { mkdtempSync, rmSync } from 'node:fs';
import { cpus, tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { makeProject } from './make-project.mjs';
import { CLI, measureBuild, OPEN_DUCKDB, timeProcess } from './measure-build.mjs';
import { buildForQuestions, measureQuestions, measureWindows, WINDOWS } from './measure-questions.mjs';
import { measureRestricted, measureServing } from './measure-serving.mjs';

const SERVING_TARGETS = { one_series: 0.2, by_segment: 0.2, dashboard: 0.1, daily_by_country: 0.06 };
const DEFAULTS = { rows: '10000000', runs: '3', seconds: '3', seed: '0' };

const options = Object.fromEntries(
  Object.entries(DEFAULTS).map(([name, value]) => [name, { type: 'string', default: value }]),
);
const { values } = parseArgs({ options });
const [rows, runs, seconds, seed] = Object.keys(DEFAULTS).map((name) => Number(values[name]));
const whole = (number) => Math.round(number).toLocaleString('en');
const line = (name, ...cells) => console.log(name.padEnd(34) + cells.map((cell) => cell.padStart(14)).join(''));

const folder = mkdtempSync(join(tmpdir(), 'metricube-bench-'));
try {
  console.log(`${whole(rows)} rows, Node ${process.version}, ${cpus().length} cores (${cpus()[0].model.trim()})\n`);
  await makeProject(folder, rows, seed);

  const { baseline, metricube, agreed } = await measureBuild(folder, runs);
  line(`Cold build (median of ${runs})`, 'Metricube', 'Baseline', 'Ratio', 'Target');
  const speedUp = `${(baseline.seconds / metricube.seconds).toFixed(1)}x`;
  line('  seconds', metricube.seconds.toFixed(2), baseline.seconds.toFixed(2), speedUp, '3x');
  line('  peak MB', whole(metricube.megabytes), whole(baseline.megabytes), '', 'under 1,000');
  console.log(`  ${whole(agreed)} cells were compared with the baseline's, and agree.\n`);

  line('Requests a second', 'Metricube', 'Limit', 'Share', 'Target');
  for (const { workload, served, limit } of await measureServing(folder, seconds)) {
    line(`  ${workload}`, whole(served), whole(limit), (served / limit).toFixed(3), String(SERVING_TARGETS[workload]));
  }

  console.log('\nWhole process, in seconds');
  line('  Node opening DuckDB', timeProcess('-e', OPEN_DUCKDB).seconds.toFixed(2));
  const commands = [
    ['query', 'total_rr', '--by', 'segment'],
    ['show', 'contract_stream'],
    ['compile', 'total_rr'],
    ['export', '--out', join(folder, 'cube.parquet')],
  ];
  for (const args of commands)
    line(`  metricube ${args[0]}`, timeProcess(CLI, ...args, '--project', folder).seconds.toFixed(2));

  console.log();
  line('With a token and a row filter', 'Metricube', 'Limit', 'Share', 'First, in s');
  for (const { workload, served, limit, firstSeconds } of await measureRestricted(folder, seconds))
    line(`  ${workload}`, whole(served), whole(limit), (served / limit).toFixed(3), firstSeconds.toFixed(2));

  buildForQuestions(folder);
  console.log();
  line('From the fact rows, in seconds', 'Metricube', 'By hand', 'Ratio', 'Target');
  for (const { name, metricube: ours, byHand } of await measureQuestions(folder, runs)) {
    line(`  ${name}`, ours.toFixed(2), byHand.toFixed(2), `${(ours / byHand).toFixed(2)}x`, '1.5x');
  }

  const tenth = join(folder, 'tenth');
  await makeProject(tenth, rows / 10, seed);
  buildForQuestions(tenth);
  const [small, large] = [await measureWindows(tenth, runs), await measureWindows(folder, runs)];
  console.log();
  line('Daily distinct counts, in seconds', whole(rows / 10), whole(rows));
  for (const [index, formula] of WINDOWS.entries())
    line(`  ${formula}`, small[index].toFixed(2), large[index].toFixed(2));
} finally {
  rmSync(folder, { recursive: true, force: true });
}
