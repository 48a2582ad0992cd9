import cluster from 'node:cluster';
import { availableParallelism } from 'node:os';
import type { Metricube, ProjectOptions, ServeOptions } from '../../index.js';
import { settingsOf } from '../../project/read-serving.js';
import { runBuild } from '../build-command.js';
import { stopSignal } from './stop-signal.js';

export interface ServeFlags extends ProjectOptions {
  readonly host: string;
  readonly port: number;
  readonly public?: boolean;
  readonly workers: number;
  readonly rebuild?: string;
  readonly logLevel: NonNullable<ServeOptions['logLevel']>;
}

const LAST_LINES_MILLISECONDS = 1000;

/** Serves until the process is asked to stop. */
export async function runServe(project: Metricube, flags: ServeFlags): Promise<void> {
  const settings = settingsOf(project.directory);
  // Each call to the engine holds one of Node's threads. With all three queues full, stored values must still find one.
  // This takes effect only before the first of them is used.
  const threads = 3 * settings.limits.concurrent_queries + Math.max(4, availableParallelism());
  process.env.UV_THREADPOOL_SIZE ??= String(threads);

  const options = { host: flags.host, port: flags.port, isPublic: flags.public, logLevel: flags.logLevel };
  if (cluster.isWorker) await (await import('./workers.js')).runWorker(project, options, flags.workers);
  else await lead(project, flags, options, settings.timezone?.text);
  // Lines of a log that nobody reads would keep the process for ever.
  setTimeout(() => process.exit(), LAST_LINES_MILLISECONDS).unref();
}

async function lead(
  project: Metricube,
  flags: ServeFlags,
  options: ServeOptions,
  timezone: string | undefined,
): Promise<void> {
  const schedule = flags.rebuild && (await import('./schedule.js')).scheduleOf(flags.rebuild, timezone);
  if (!(await project.isBuilt())) console.error(await runBuild(project, flags));
  const server = await (flags.workers > 1
    ? (await import('./workers.js')).startWorkers(flags.workers, options)
    : project.serve(options));
  const stopped = stopSignal();
  const rebuilds = schedule
    ? (await import('./schedule.js')).startRebuilds(schedule, project.directory, flags)
    : undefined;
  console.log(`Serving GraphQL at ${server.url}`);
  await stopped;
  await Promise.all([server.close(), rebuilds?.stop()]);
}
