// usage: node bench/stress.mjs [--short] [--workers N] [--seed N] [load] [kills] [refusals]
// Puts a real server on loopback under load, killed builds and hostile requests. Exits with 1 if anything gives way.
import { mkdtempDisposableSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { kills } from './stress/kills.mjs';
import { load } from './stress/load.mjs';
import { refusals } from './stress/refusals.mjs';

const { values, positionals } = parseArgs({
  options: {
    short: { type: 'boolean' },
    workers: { type: 'string', default: '1' },
    seed: { type: 'string', default: '1' },
  },
  allowPositionals: true,
});
// The short form is for shared machines, where a limit on time can only catch what has gone badly wrong.
const sizes = values.short
  ? { connections: 64, seconds: 10, builds: 3, kills: 6, milliseconds: 1000 }
  : { connections: 256, seconds: 60, builds: 10, kills: 50, milliseconds: 100 };

let state = Number(values.seed);
function random() {
  state = (state * 48271 + 11) % 2147483647;
  return state / 2147483647;
}

function check(holds, finding) {
  console.log(`  ${holds ? 'ok    ' : 'FAILED'} ${finding}`);
  if (!holds) process.exitCode = 1;
}

const PARTS = { load, kills, refusals };
const LONGEST_MINUTES = 10;
setTimeout(() => {
  console.error(`Not finished after ${LONGEST_MINUTES} minutes.`);
  process.exit(1);
}, LONGEST_MINUTES * 60_000).unref();

for (const name of positionals.length > 0 ? positionals : Object.keys(PARTS)) {
  using folder = mkdtempDisposableSync(join(tmpdir(), 'metricube-stress-'));
  console.log(name);
  await PARTS[name]({ ...sizes, workers: values.workers, folder: folder.path, random, check });
}
