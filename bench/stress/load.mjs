import { hash } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { build, serve, writeFiles } from './harness.mjs';

const [ROWS, DAYS, TENANTS, PLANS] = [200_000, 365, 8, 3];
const CALLERS = ['everything', ...Array.from({ length: TENANTS }, (_, tenant) => String(tenant))];
const keyOf = (caller) => `key of ${caller}`.replaceAll(' ', '-');

// Every amount is a multiple of the build's version, so each number in an answer tells which build it is from.
const FILES = {
  'models/events.sql': `select date '2024-01-01' + (i % ${DAYS})::int as day, i % ${TENANTS} as tenant, i % ${PLANS} as plan,
    (1 + i % 7) * {{ var('version') }} as amount from range(${ROWS}) t(i)`,
  'metrics/all.yml': {
    facts: [{ name: 'events', model: 'events', anchor_date: 'day', dimensions: { tenant: 'tenant', plan: 'plan' } }],
    metrics: [
      { name: 'revenue', fact: 'events', agg: 'sum', expr: 'amount' },
      { name: 'so_far', formula: 'cumulative(revenue)' },
    ],
  },
  'metricube.yml': {
    access: {
      api_keys: CALLERS.map((name) => ({
        name,
        sha256: hash('sha256', keyOf(name)),
        claims: { tenants: name, roles: name },
      })),
      row_filters: { tenant: 'tenants' },
      all_rows_for: 'everything',
    },
  },
};

// From stored values, from a window over them, and from the fact rows.
const QUERY = `query($from: Date, $tenant: String) { build { id }
  stored: timeSeries(metrics: "revenue", from: $from) { series { values } }
  running: timeSeries(metrics: "so_far", from: $from) { series { values } }
  rows: timeSeries(metrics: "revenue", by: "plan", where: { dimension: "tenant", in: [$tenant] }) { series { values } } }`;

/** The sums of version 1 by month, added up row by row. */
function monthly(keeps) {
  const sums = Array(12).fill(0);
  for (let i = 0; i < ROWS; i++)
    if (keeps(i)) sums[new Date(Date.UTC(2024, 0, 1 + (i % DAYS))).getUTCMonth()] += 1 + (i % 7);
  return sums;
}

export async function load({ folder, connections, seconds, builds, workers, random, check }) {
  const totals = CALLERS.map((_, at) => monthly((i) => at === 0 || i % TENANTS === at - 1));
  const byPlan = CALLERS.slice(1).map((_, tenant) =>
    Array.from({ length: PLANS }, (_, plan) => monthly((i) => i % TENANTS === tenant && i % PLANS === plan)),
  );
  writeFiles(folder, FILES);
  await build(folder, { version: 1 });
  const server = await serve(folder, { connections, workers });
  const [versions, times, memory, failures] = [new Map(), [], [], []];
  let [mixed, isOver] = [0, false];

  async function ask() {
    const caller = random() < 0.5 ? 0 : 1 + Math.floor(random() * TENANTS);
    const [month, tenant] = [Math.floor(random() * 12), caller > 0 ? caller - 1 : Math.floor(random() * TENANTS)];
    const variables = { from: `2024-${String(month + 1).padStart(2, '0')}-15`, tenant: String(tenant) };
    const begun = performance.now();
    const { status, body } = await server.ask(QUERY, variables, keyOf(CALLERS[caller]));
    times.push(performance.now() - begun);
    const { data, errors } = JSON.parse(body);
    if (status !== 200 || errors) throw new Error(`${status} ${errors?.[0].message}`);
    const own = totals[caller];
    const soFar = own.map((_, at) => own.slice(0, at + 1).reduce((a, b) => a + b));
    const wanted = [own.slice(month), soFar.slice(month), byPlan[tenant]].flat(2);
    const got = [data.stored, data.running, data.rows].flatMap(({ series }) => series.flatMap(({ values }) => values));
    const version = versions.getOrInsert(data.build.id, got[0] / wanted[0]);
    if (!Number.isInteger(version) || String(got) !== String(wanted.map((value) => value * version))) mixed++;
  }
  const clients = Array.from({ length: connections }, async () => {
    while (!isOver) await ask().catch((error) => failures.push(error.message));
  });
  const begun = performance.now();
  const until = (share) => sleep(Math.max(0, begun + share * seconds * 1000 - performance.now()));
  const sampling = (async () => {
    for (; !isOver; await sleep(500))
      memory.push((await server.figure('process_resident_memory_bytes', keyOf('0'))) / 1e6);
  })();
  for (let count = 1; count <= builds; count++) {
    await until((count - 0.75) / builds);
    await build(folder, { version: count + 1 });
  }
  await Promise.all([until(1), sleep(2000)]);
  isOver = true;
  await Promise.all([...clients, sampling]);
  const took = (performance.now() - begun) / 1000;
  const { code, log } = await server.stop();

  times.sort((a, b) => a - b);
  const at = (share) => Math.round(times[Math.floor(share * (times.length - 1))]);
  console.log(
    `  ${times.length} answers on ${connections} connections in ${took.toFixed(0)} s: median ${at(0.5)} ms, p99 ${at(0.99)} ms`,
  );
  check(failures.length === 0, `${failures.length} failed ${[...new Set(failures)].join('; ')}`);
  check(mixed === 0, `${mixed} mixed or wrong`);
  check(new Set(versions.values()).size === builds + 1, `${versions.size} of ${builds + 1} builds were served`);
  const peaks = [0, 1, 2, 3].map((part) =>
    Math.round(Math.max(...memory.slice((part * memory.length) / 4, ((part + 1) * memory.length) / 4))),
  );
  // The first quarter is the warm-up, and a short run is little else.
  check(peaks[3] <= peaks[1] * (seconds < 60 ? 2 : 1.15), `peak memory by quarter: ${peaks.join(', ')} MB`);
  check(code === 0 && log === '', `the server stopped with ${code}, and logged ${log || 'no warning'}`);
}
