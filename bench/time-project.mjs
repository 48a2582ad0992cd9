// usage: node bench/time-project.mjs DIR [options of "build"]
// Times cold builds of a copy of any project, each beside a process that only opens DuckDB.
import { cpSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { CLI, median, OPEN_DUCKDB, timeProcess } from './measure-build.mjs';

const RUNS = 21;
const [source, ...options] = process.argv.slice(2);
const folder = mkdtempSync(join(tmpdir(), 'metricube-bench-'));
try {
  cpSync(source, folder, { recursive: true });
  const [builds, bare] = [[], []];
  for (let run = 0; run < RUNS; run++) {
    for (const output of ['target', '.metricube']) rmSync(join(folder, output), { recursive: true, force: true });
    builds.push(timeProcess(CLI, 'build', '--project', folder, ...options).seconds);
    bare.push(timeProcess('-e', OPEN_DUCKDB).seconds);
  }
  const [build, floor] = [median(builds), median(bare)];
  console.log(`Build ${build.toFixed(2)} s, Node opening DuckDB ${floor.toFixed(2)} s: ${(build / floor).toFixed(1)}x`);
} finally {
  rmSync(folder, { recursive: true, force: true });
}
