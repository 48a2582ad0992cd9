import { lstatSync, mkdirSync, mkdtempSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { MetricubeError } from '../../diagnostics/metricube-error.js';
import { type Located, type SourceFile, startOfFile } from '../../diagnostics/place.js';
import { Problems } from '../../diagnostics/problems.js';
import { readSourceFile } from '../../project/source-files.js';
import type { YamlValue } from '../../project/yaml-value.js';

export interface Folder {
  readonly directory: string;
  /** Relative to `directory`. */
  readonly folder: string;
  readonly problems: Problems;
}

export interface WrittenFile {
  /** Relative to the project. */
  readonly path: string;
  readonly state: 'created' | 'replaced' | 'unchanged';
}

/** The facts and metrics of some files, other than those at `paths`. */
export function namesIn(files: readonly YamlValue[], paths: readonly string[]): Record<'facts' | 'metrics', Located[]> {
  const roots = files.filter(({ place }) => !paths.includes(place.file.path));
  const names = (key: string): Located[] =>
    roots.flatMap((root) => root.get(key).list()).flatMap((item) => item.get('name').text() ?? []);
  return { facts: names('facts'), metrics: names('metrics') };
}

/** Writes nothing if there is any problem, with these files or from before. */
export function writeFiles(target: Folder, files: readonly SourceFile[], force: boolean): WrittenFile[] {
  const { directory, folder, problems } = target;
  if (statSync(join(directory, folder), { throwIfNoEntry: false })?.isDirectory() === false) {
    throw new MetricubeError('INVALID_PROJECT', `${folder} is a file, where the import needs a folder.`);
  }
  const planned = files.map((file) => ({ ...file, state: stateOf(target, file, force) }));
  problems.throwIfAny();
  const changed = planned.filter(({ state }) => state !== 'unchanged');
  try {
    if (changed.length > 0) putInPlace(join(directory, folder), changed);
  } catch (error) {
    const { code, syscall } = error as NodeJS.ErrnoException;
    throw syscall
      ? new MetricubeError('INVALID_PROJECT', `The files in ${folder} cannot be written (${code}).`)
      : error;
  }
  return planned.map(({ path, state }) => ({ path, state }));
}

function stateOf({ directory, problems }: Folder, { path, text }: SourceFile, force: boolean): WrittenFile['state'] {
  const existing = lstatSync(join(directory, path), { throwIfNoEntry: false });
  if (!existing) return 'created';
  // Read as a build would, so that the line ends of a checkout on Windows are no change.
  if (readSourceFile(directory, path, new Problems())?.text === text.normalize()) return 'unchanged';
  if (existing.isDirectory()) {
    problems.add(startOfFile(path), 'The import would write here, but this is a folder.', 'Move it.');
  } else if (!force) {
    problems.add(startOfFile(path), 'The import would change this file.', 'Move it, or replace it with --force.');
  }
  return 'replaced';
}

/** By renaming, so that a full disk damages nothing, and a link is replaced and not written through. */
function putInPlace(folder: string, files: readonly SourceFile[]): void {
  mkdirSync(folder, { recursive: true });
  const staging = mkdtempSync(join(folder, '.import-'));
  try {
    for (const { path, text } of files) writeFileSync(join(staging, basename(path)), text);
    for (const { path } of files) renameSync(join(staging, basename(path)), join(folder, basename(path)));
  } finally {
    rmSync(staging, { recursive: true, force: true });
  }
}
