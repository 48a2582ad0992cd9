import { relative } from 'node:path';
import { grouped } from '../diagnostics/grouped.js';
import type { BuildOptions, BuildSummary, Metricube, TestResult } from '../index.js';
import { counted, duration, printFailure, printNotes, progressPrinter } from './progress.js';

/** Paths are shown from here, and workers start here, whatever the working directory becomes. */
export const START = process.cwd();

/** A project can have hundreds of tests, so a build lists only those that did not pass. */
function withProgress(options: BuildOptions): BuildOptions {
  return { ...options, onProgress: progressPrinter(({ stage, state }) => stage !== 'test' || state !== 'done') };
}

export async function runBuild(project: Metricube, options: BuildOptions): Promise<string> {
  return report(await project.build(withProgress(options)));
}

/** Builds on every change, until the process is asked to stop. */
export function runWatch(project: Metricube, options: BuildOptions): Promise<void> {
  const stop = new AbortController();
  for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => stop.abort());
  return project.watch({
    ...withProgress(options),
    signal: stop.signal,
    onBuild(outcome) {
      if (outcome instanceof Error) printFailure(outcome);
      else console.log(report(outcome));
      console.error('Watching for changes.');
    },
  });
}

export function describeTests(tests: readonly TestResult[]): string {
  const warned = tests.filter(({ state }) => state === 'warned').length;
  return `${grouped(tests.length - warned)} of ${counted(tests.length, 'test')} passed${warned > 0 ? `, and ${warned} warned` : ''}.`;
}

function nearby(path: string): string {
  const short = relative(START, path);
  return short.startsWith('..') ? path : short;
}

function report({
  relations,
  metricCount,
  facts,
  tests,
  exported,
  notes,
  milliseconds,
  path,
  bytes,
}: BuildSummary): string {
  printNotes(notes);
  const built = ['seed', 'source', 'model', 'snapshot'].flatMap((kind) => {
    const count = relations.filter(({ resource, isKept }) => resource === kind && !isKept).length;
    return count > 0 ? counted(count, kind) : [];
  });
  const kept = relations.filter(({ isKept }) => isKept).length;
  const rows = counted(
    facts.reduce((sum, fact) => sum + fact.rowCount, 0),
    'fact row',
  );
  const tables = [
    built.length > 0 && `Built ${built.join(', ')}.`,
    kept > 0 && `Kept ${kept} from the last build.`,
    tests.length > 0 && describeTests(tests),
  ];
  return [
    tables.filter(Boolean).join(' '),
    ...exported.map((file) => `Wrote ${nearby(file)}`),
    `Built ${counted(metricCount, 'metric')} from ${rows} in ${duration(milliseconds)}: ${nearby(path)} (${(bytes / 1e6).toFixed(1)} MB)`,
  ]
    .filter(Boolean)
    .join('\n');
}
