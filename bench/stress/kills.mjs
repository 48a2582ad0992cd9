import { readdirSync, watch } from 'node:fs';
import { join } from 'node:path';
import { DuckDBInstance } from '@duckdb/node-api';
import { build, serve, start, writeFiles } from './harness.mjs';

const ROWS = 100_000;

// Each build sees only its own batch, so one that is lost from the history never comes back.
const FILES = {
  'models/events.sql': `{{ config(materialized='incremental') }}
    select {{ var('batch') }} as batch, date '2024-01-01' + (i % 365)::int as day, i as id from range(${ROWS}) t(i)`,
  'metrics/all.yml': {
    facts: [{ name: 'events', model: 'events', anchor_date: 'day', dimensions: { batch: 'batch', odd: 'id % 2' } }],
    metrics: [{ name: 'events', fact: 'events', agg: 'count' }],
  },
};
const QUERY = `{ cube: timeSeries(metrics: "events", by: "batch", grain: YEAR) { series { slice values } }
  rows: timeSeries(metrics: "events", by: "batch", grain: YEAR, where: { dimension: "odd", in: ["0", "1"] }) { series { slice values } } }`;

/** The batches in the history's file, read by DuckDB alone. */
async function historyOf(folder) {
  const [file] = readdirSync(join(folder, '.metricube/history')).filter((name) => name.endsWith('.duckdb'));
  const instance = await DuckDBInstance.create(join(folder, '.metricube/history', file), { access_mode: 'read_only' });
  const connection = await instance.connect();
  const rows = (await connection.runAndReadAll('select batch::int, count(*)::int from events group by all')).getRows();
  connection.closeSync();
  instance.closeSync();
  return new Map(rows);
}

/** Publishing takes a few milliseconds of a build, so every other kill is aimed at it. */
function killSoon(child, folder, milliseconds, isAimed, random) {
  const kill = (after) => setTimeout(() => child.kill('SIGKILL'), after);
  if (!isAimed) return kill(random() * milliseconds);
  const delay = random() * 25;
  const watcher = watch(join(folder, 'target/metricube'), (_, name) => name.startsWith('builds.json') && kill(delay));
  return { [Symbol.dispose]: () => watcher.close() };
}

export async function kills({ folder, kills: wanted, random, check }) {
  writeFiles(folder, FILES);
  await build(folder, { batch: 0 });
  const begun = performance.now();
  await build(folder, { batch: 1 });
  const milliseconds = performance.now() - begun;
  const server = await serve(folder);
  const faults = [];
  let [served, stored] = [new Map(), new Map()];

  /** Batches are only ever added, and each is whole. */
  function grown(before, now, what) {
    if ([...before.keys()].some((batch) => !now.has(batch))) faults.push(`${what} lost a batch`);
    if ([...now.values()].some((count) => count !== ROWS)) faults.push(`${what} has part of a batch`);
    return now;
  }
  async function look() {
    const { data, errors } = JSON.parse((await server.ask(QUERY)).body);
    if (errors) return faults.push(errors[0].message);
    if (JSON.stringify(data.cube) !== JSON.stringify(data.rows)) faults.push('the cube and its rows differ');
    served = grown(
      served,
      new Map(data.cube.series.map(({ slice, values }) => [Number(slice.batch), values[0]])),
      'the server',
    );
    stored = grown(new Map([...stored, ...served]), await historyOf(folder), 'the history');
  }

  const outcomes = { 'before anything was stored': 0, 'after the history': 0, 'after publishing': 0 };
  let [batch, killed] = [2, 0];
  for (; killed < wanted && batch < wanted * 4; batch++) {
    const { child, ended, errors } = start(['build', '--project', folder, '--vars', `{batch: ${batch}}`]);
    using _ = killSoon(child, folder, milliseconds, killed % 2 === 1, random);
    const [code, signal] = await ended;
    if (!signal && code !== 0) faults.push(await errors);
    await look();
    if (!signal) continue;
    killed++;
    outcomes[Object.keys(outcomes)[served.has(batch) ? 2 : stored.has(batch) ? 1 : 0]]++;
  }
  await build(folder, { batch });
  await look();
  await server.stop();

  const moments = Object.entries(outcomes).map(([moment, count]) => `${count} ${moment}`);
  check(killed === wanted, `${killed} builds were killed: ${moments.join(', ')}`);
  check(faults.length === 0, `${faults.length} losses or failures ${[...new Set(faults)].join('; ')}`);
  check(
    served.has(batch) && served.size === stored.size,
    `the next build serves all ${stored.size} batches of the history`,
  );
  const left = readdirSync(join(folder, 'target/metricube/builds')).length;
  check(left === 3, `${left} builds are left on the disk`);
}
