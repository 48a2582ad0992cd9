import { relative } from 'node:path';
import type { BuildSummary, Metricube, ProgressEvent } from '../index.js';

const SPINNER = '⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏';
const CLEAR_LINE = '\r\x1b[K';

export function counted(count: number, noun: string): string {
  return `${count.toLocaleString('en')} ${noun}${count === 1 ? '' : 's'}`;
}

function duration(milliseconds: number): string {
  return milliseconds < 1000 ? `${Math.round(milliseconds)} ms` : `${(milliseconds / 1000).toFixed(1)} s`;
}

/** Builds with progress on stderr: a line for each finished step, and on a terminal the running one too. */
export async function runBuild(project: Metricube): Promise<string> {
  const { stderr } = process;
  const isLive = stderr.isTTY && process.env.TERM !== 'dumb';
  let spinner: NodeJS.Timeout | undefined;

  function onProgress({ stage, name, state, rowCount, milliseconds = 0 }: ProgressEvent): void {
    const step = `${stage.padEnd(6)} ${name.padEnd(28)}`;
    clearInterval(spinner);
    if (state !== 'started') {
      const mark = isLive ? `${CLEAR_LINE}${state === 'done' ? '✓' : '✗'} ` : '';
      const outcome = state === 'failed' ? 'failed' : rowCount === undefined ? '' : counted(rowCount, 'row');
      stderr.write(`${mark}${step} ${outcome.padStart(16)} ${duration(milliseconds).padStart(8)}\n`);
    } else if (isLive) {
      const start = Date.now();
      spinner = setInterval(() => {
        const elapsed = Date.now() - start;
        const line = `${SPINNER[Math.floor(elapsed / 80) % SPINNER.length]} ${step} ${duration(elapsed).padStart(25)}`;
        stderr.write(CLEAR_LINE + line.slice(0, (stderr.columns || 80) - 1));
      }, 80);
    }
  }

  const summary = await project.build({ onProgress });
  for (const note of summary.notes) stderr.write(`Note: ${note}\n`);
  return describe(summary);
}

function describe({ metricCount, facts, milliseconds, path, bytes }: BuildSummary): string {
  const rows = counted(
    facts.reduce((sum, fact) => sum + fact.rowCount, 0),
    'fact row',
  );
  const nearby = relative('.', path);
  const file = `${nearby.startsWith('..') ? path : nearby} (${(bytes / 1e6).toFixed(1)} MB)`;
  return `Built ${counted(metricCount, 'metric')} from ${rows} in ${duration(milliseconds)}: ${file}`;
}
