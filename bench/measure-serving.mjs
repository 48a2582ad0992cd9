import { fork, spawn } from 'node:child_process';
import { once } from 'node:events';
import { Agent, request } from 'node:http';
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

function post(port, body) {
  return new Promise((resolve, reject) => {
    const headers = { 'content-type': 'application/json' };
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

async function rate(port, variables, seconds) {
  const start = performance.now();
  let count = 0;
  async function client() {
    for (; performance.now() - start < seconds * 1000; count++) await post(port, randomRequest(variables));
  }
  await Promise.all(Array.from({ length: CONNECTIONS }, client));
  return (count * 1000) / (performance.now() - start);
}

/** Requests a second on each workload, for `metricube serve` and for a replay of its answers. */
export async function measureServing(folder, seconds) {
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
      const samples = [];
      while (samples.length < 50) samples.push(String(await post(port, randomRequest(variables))));
      replay.send(samples);
      const [replayPort] = await once(replay, 'message');
      for (const warming of [port, replayPort]) await rate(warming, variables, seconds / 3);
      results.push({
        workload,
        served: await rate(port, variables, seconds),
        limit: await rate(replayPort, variables, seconds),
      });
    }
    return results;
  } finally {
    server.kill();
    replay.kill();
    agent.destroy();
  }
}
