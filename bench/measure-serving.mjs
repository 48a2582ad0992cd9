import { execFileSync, fork, spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { rmSync, writeFileSync } from 'node:fs';
import { Agent, request } from 'node:http';
import { join } from 'node:path';
import { beside, CLI } from './measure-build.mjs';

const QUERY = `query($metrics: [String!]!, $grain: Grain!, $by: [String!], $from: Date, $to: Date) {
  timeSeries(metrics: $metrics, grain: $grain, by: $by, from: $from, to: $to) { dates series { metric slice values } } }`;
const WORKLOADS = {
  one_series: { metrics: ['new_rr'], grain: 'MONTH' },
  by_segment: { metrics: ['net_recurring_revenue'], grain: 'MONTH', by: ['segment'] },
  dashboard: {
    metrics: [
      'new_rr',
      'expansion_rr',
      'contraction_rr',
      'churn_rr',
      'net_recurring_revenue',
      'total_rr',
      'total_subs',
    ],
    grain: 'MONTH',
    by: ['channel'],
  },
  daily_by_country: { metrics: ['new_rr'], grain: 'DAY', by: ['country'] },
};
const CONNECTIONS = 16;
const agent = new Agent({ keepAlive: true });

/** Every request has a date range of its own, so a cache of whole responses would not help. */
function randomRequest(variables) {
  const day = (offset) =>
    new Date(Date.UTC(2021, 0, 1 + offset + Math.floor(Math.random() * 1080))).toISOString().slice(0, 10);
  return JSON.stringify({ query: QUERY, variables: { ...variables, from: day(0), to: day(1080) } });
}

function post(port, body, token) {
  return new Promise((resolve, reject) => {
    const headers = { 'content-type': 'application/json', ...(token && { authorization: `Bearer ${token}` }) };
    request({ host: '127.0.0.1', port, path: '/graphql', method: 'POST', headers, agent }, (reply) => {
      const parts = [];
      reply.on('data', (part) => parts.push(part));
      reply.on('end', () => {
        const bytes = Buffer.concat(parts);
        if (reply.statusCode === 200 && !bytes.includes('"errors"')) resolve(bytes);
        else reject(new Error(`${reply.statusCode} ${bytes.subarray(0, 300)}`));
      });
    })
      .on('error', reject)
      .end(body);
  });
}

async function rate(port, variables, seconds, token) {
  const start = performance.now();
  let count = 0;
  async function client() {
    for (; performance.now() - start < seconds * 1000; count++) await post(port, randomRequest(variables), token);
  }
  await Promise.all(Array.from({ length: CONNECTIONS }, client));
  return (count * 1000) / (performance.now() - start);
}

/** Requests a second on each workload, for `metricube serve` and for a replay of its answers. */
export async function measureServing(folder, seconds, token) {
  const server = spawn(process.execPath, [CLI, 'serve', '--project', folder, '--port', '0'], {
    // Each request is still logged, as it is by default.
    stdio: ['ignore', 'pipe', 'ignore'],
  });
  const replay = fork(beside('replay-server.mjs'));
  try {
    const [announcement] = await once(server.stdout, 'data', { signal: AbortSignal.timeout(30_000) });
    const port = Number(/:(\d+)\//.exec(announcement)[1]);
    const results = [];
    for (const [workload, variables] of Object.entries(WORKLOADS)) {
      const sample = async () => String(await post(port, randomRequest(variables), token));
      const start = performance.now();
      const samples = [await sample()];
      const firstSeconds = (performance.now() - start) / 1000;
      while (samples.length < 50) samples.push(await sample());
      replay.send(samples);
      const [replayPort] = await once(replay, 'message');
      // Node takes some seconds to compile a server's code.
      for (const warming of [port, replayPort])
        await rate(warming, variables, results.length > 0 ? seconds / 3 : seconds, token);
      results.push({
        workload,
        firstSeconds,
        served: await rate(port, variables, seconds, token),
        limit: await rate(replayPort, variables, seconds, token),
      });
    }
    return results;
  } finally {
    server.kill();
    replay.kill();
    agent.destroy();
  }
}

/** The same for a caller with a token, who sees one segment. Only `segment` itself is built by that dimension. */
export async function measureRestricted(folder, seconds) {
  const settings = join(folder, 'metricube.yml');
  process.env.BENCH_SECRET = randomBytes(32).toString('hex');
  writeFileSync(settings, 'access: { jwt: { secret_env: BENCH_SECRET }, row_filters: { segment: segments } }');
  const run = (...args) =>
    String(execFileSync(process.execPath, [CLI, ...args, '--project', folder], { stdio: 'pipe' }));
  run('build');
  try {
    return await measureServing(folder, seconds, run('token', '--claim', 'segments=SMB').trim());
  } finally {
    rmSync(settings);
  }
}
