import { constants, existsSync, lstatSync, readFileSync, realpathSync } from 'node:fs';
import { appendFile, copyFile, mkdir, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { MetricubeError } from '../diagnostics/metricube-error.js';

/** Where the templates and schemas are. */
export const PACKAGE = fileURLToPath(new URL('../..', import.meta.url));

export type NewFile = {
  readonly path: string /** The user's own file of that name is as good. */;
  readonly isOptional?: boolean;
} & ({ readonly text: string } | { readonly copyOf: string });

const IGNORED = ['target/', '.metricube/'];

/** Resolves to the paths that were written. */
export async function writeNewFiles(directory: string, files: readonly NewFile[]): Promise<string[]> {
  const written: string[] = [];
  try {
    const isTaken = ({ path }: NewFile): boolean =>
      Boolean(lstatSync(join(directory, path), { throwIfNoEntry: false }));
    const isThere = (file: NewFile): boolean =>
      'copyOf' in file &&
      existsSync(join(directory, file.path)) &&
      realpathSync(file.copyOf) === realpathSync(join(directory, file.path));
    const clash = files.find((file) => isTaken(file) && !file.isOptional && !isThere(file));
    if (clash)
      throw new MetricubeError(
        'INVALID_ARGUMENT',
        `${join(directory, clash.path)} already exists.`,
        'Move it, or name a new folder.',
      );
    for (const file of files.filter((it) => !isTaken(it))) {
      const path = join(directory, file.path);
      await mkdir(dirname(path), { recursive: true });
      written.push(file.path);
      await ('text' in file ? writeFile(path, file.text) : copyFile(file.copyOf, path, constants.COPYFILE_FICLONE));
    }
    return [...written, ...(await ignoreBuilds(directory))].sort();
  } catch (error) {
    await Promise.all(written.map((path) => rm(join(directory, path), { force: true })));
    const { syscall, code } = error as NodeJS.ErrnoException;
    throw syscall
      ? new MetricubeError('INVALID_ARGUMENT', `A project cannot be written to ${directory} (${code}).`)
      : error;
  }
}

async function ignoreBuilds(directory: string): Promise<string[]> {
  const path = join(directory, '.gitignore');
  const text = existsSync(path) ? readFileSync(path, 'utf8') : '';
  const lacking = IGNORED.filter((line) => !text.split(/\r?\n/).includes(line));
  if (lacking.length === 0) return [];
  await appendFile(path, `${/(^|\n)$/.test(text) ? '' : '\n'}${lacking.join('\n')}\n`);
  return ['.gitignore'];
}
