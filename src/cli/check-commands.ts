import type { BuildOptions, Metricube, ProjectOptions } from '../index.js';
import { describeTests } from './build-command.js';
import { type Format, printRows } from './print-rows.js';
import { printNotes, progressPrinter } from './progress.js';

export async function runTests(project: Metricube, options: BuildOptions): Promise<void> {
  const onProgress = progressPrinter(({ stage, state }) => stage === 'test' || state === 'failed');
  const { tests, notes } = await project.test({ ...options, onProgress });
  printNotes(notes);
  console.log(tests.length > 0 ? describeTests(tests) : 'There are no tests to run.');
}

export async function runFreshness(
  project: Metricube,
  options: BuildOptions & { readonly format: Format },
): Promise<void> {
  const sources = await project.freshness(options);
  const columns = [{ name: 'source' }, { name: 'state' }, { name: 'loaded_at' }, { name: 'age_hours', isNumber: true }];
  const hours = (seconds: number | null): number | null => (seconds === null ? null : Math.round(seconds / 36) / 100);
  await printRows(
    options.format,
    columns,
    sources.map((it) => [it.source, it.state, it.loadedAt, hours(it.ageSeconds)]),
  );
  if (sources.length === 0) console.error('No source has a "freshness".');
  if (sources.some(({ state }) => state === 'error')) process.exitCode = 1;
}

export async function runDebug(project: Metricube, options: ProjectOptions): Promise<void> {
  const { findings, notes, error } = await project.debug(options);
  for (const [label, text] of findings) console.log(`${label.padEnd(12)} ${text}`);
  if (error) throw error;
  printNotes(notes);
  console.log('All checks passed.');
}
