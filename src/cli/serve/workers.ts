import cluster, { type Worker } from 'node:cluster';
import { on } from 'node:events';
import { ClusterRegistry, type Registry } from '@prometheus-io/client';
import { type Metricube, MetricubeError, type RunningServer, type ServeOptions } from '../../index.js';
import { createLog } from '../../server/log.js';
import { START } from '../build-command.js';

type Message =
  | { readonly kind: 'serving'; readonly url: string }
  | { readonly kind: 'stop' }
  | { readonly kind: 'ask figures'; readonly id: number }
  | { readonly kind: 'figures'; readonly id: number; readonly text: string | undefined };

const RESTART_MILLISECONDS = 1000;

/** Runs this same command in some more processes, which share the port. One that dies is replaced. */
export async function startWorkers(count: number, options: ServeOptions): Promise<RunningServer> {
  // The arguments may hold a relative path.
  cluster.setupPrimary({ cwd: START });
  const log = createLog(options);
  const figures = new ClusterRegistry();
  const workers = new Set<Worker>();
  let state: 'starting' | 'serving' | 'stopping' = 'starting';
  // A message to a worker that has just died has nowhere to go.
  const tell = (worker: Worker, message: Message): unknown => worker.send(message, () => {});

  function start(): Promise<string> {
    const worker = cluster.fork({ METRICUBE_WORKERS: state });
    const { promise, resolve, reject } = Promise.withResolvers<string>();
    workers.add(worker);
    worker.on('error', (err) => log.warn({ err }, 'a worker cannot be reached'));
    worker.on('message', async (message: Message) => {
      if (message.kind === 'serving') resolve(message.url);
      if (message.kind === 'serving' && state === 'stopping') tell(worker, { kind: 'stop' });
      if (message.kind === 'ask figures')
        tell(worker, { kind: 'figures', id: message.id, text: await figures.clusterMetrics().catch(() => undefined) });
    });
    worker.on('exit', (code, signal) => {
      workers.delete(worker);
      reject(new MetricubeError('UNAVAILABLE', 'A worker could not start.'));
      if (state !== 'serving') return;
      log.error({ worker: worker.process.pid, code, signal }, 'a worker died, and is being replaced');
      setTimeout(() => state === 'serving' && start().catch(() => {}), RESTART_MILLISECONDS).unref();
    });
    return promise;
  }

  async function close(): Promise<void> {
    state = 'stopping';
    const exits = [...workers].map((worker) => new Promise((resolve) => worker.once('exit', resolve)));
    for (const worker of workers) tell(worker, { kind: 'stop' });
    await Promise.all(exits);
  }

  try {
    // One alone at first, so that a mistake in the settings is reported once.
    const url = await start();
    await Promise.all(Array.from({ length: count - 1 }, start));
    state = 'serving';
    return { url, close };
  } catch (error) {
    await close();
    throw error;
  }
}

export async function runWorker(project: Metricube, options: ServeOptions, size: number): Promise<void> {
  // Ctrl-C reaches every process of the group, and the first one decides for all.
  for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => {});
  try {
    const server = await project.serve({
      ...options,
      team: { size, isRunning: process.env.METRICUBE_WORKERS === 'serving', gather },
    });
    const stopped = received((message) => message.kind === 'stop');
    process.send?.({ kind: 'serving', url: server.url } satisfies Message);
    await stopped;
    await server.close();
  } finally {
    cluster.worker?.disconnect();
  }
}

/** Whichever worker Prometheus reaches answers for all of them. */
function gather(own: Registry): () => Promise<string> {
  ClusterRegistry.setRegistries([own]);
  new ClusterRegistry();
  let count = 0;
  return async () => {
    const id = count++;
    const answer = received((message) => message.kind === 'figures' && message.id === id);
    process.send?.({ kind: 'ask figures', id } satisfies Message);
    const message = await answer;
    if (message.kind === 'figures' && message.text !== undefined) return message.text;
    throw new MetricubeError('UNAVAILABLE', 'A worker did not give its figures.');
  };
}

async function received(isWanted: (message: Message) => boolean): Promise<Message> {
  for await (const [message] of on(process, 'message')) if (isWanted(message)) return message;
  throw new Error('Messages do not end.');
}
