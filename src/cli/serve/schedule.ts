import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { getPriority, setPriority } from 'node:os';
import { fileURLToPath } from 'node:url';
import { Cron } from 'croner';
import { MetricubeError, type ProjectOptions } from '../../index.js';
import { createLog, type LogOptions } from '../../server/log.js';

const CLI = fileURLToPath(new URL('../main.js', import.meta.url));
/** The end of what a build prints holds its problems. */
const MOST_CHARACTERS_LOGGED = 8000;
const NICE = 10;

/** A cron pattern, read in the project's time zone. */
export function scheduleOf(pattern: string, timezone = 'UTC'): Cron {
  const refuse = (cause: string): MetricubeError =>
    new MetricubeError(
      'INVALID_ARGUMENT',
      `--rebuild "${pattern}": ${cause}`,
      'Write a cron pattern, as in "0 * * * *".',
    );
  let schedule: Cron;
  try {
    schedule = new Cron(pattern, { timezone, protect: true });
    if (schedule.nextRun()) return schedule;
  } catch (error) {
    throw refuse((error as Error).message);
  }
  throw refuse('It never comes.');
}

/** Each build has a process of its own, so that neither its memory nor its failure touches the server. */
export function startRebuilds(
  schedule: Cron,
  directory: string,
  options: ProjectOptions & LogOptions,
): { stop(): Promise<void> } {
  const log = createLog(options);
  const flags = Object.entries({ target: options.target, 'profiles-dir': options.profilesDir, vars: options.vars });
  const args = [
    CLI,
    'build',
    `--project=${directory}`,
    ...flags.flatMap(([name, it]) => (it ? `--${name}=${it}` : [])),
  ];
  let running: ChildProcess | undefined;

  schedule.schedule(async () => {
    const [start, build] = [Date.now(), spawn(process.execPath, args, { stdio: ['ignore', 'ignore', 'pipe'] })];
    running = build;
    let output = '';
    build.stderr.setEncoding('utf8').on('data', (text) => {
      output = (output + text).slice(-MOST_CHARACTERS_LOGGED);
    });
    try {
      if (build.pid) setPriority(build.pid, Math.max(NICE, getPriority()));
      const [code, signal] = await once(build, 'close');
      if (code === 0) log.info({ ms: Date.now() - start }, 'scheduled build published');
      else if (!schedule.isStopped()) log.error({ code, signal, output }, 'scheduled build failed');
    } catch (err) {
      log.error({ err }, 'scheduled build failed');
    }
    running = undefined;
  });
  return {
    async stop() {
      schedule.stop();
      if (running?.kill()) await once(running, 'close');
    },
  };
}
