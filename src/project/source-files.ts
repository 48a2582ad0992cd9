import { existsSync, readdirSync, readFileSync, realpathSync, type Stats, statSync } from 'node:fs';
import { basename, extname, join, posix, resolve } from 'node:path';
import { type SourceFile, startOfFile } from '../diagnostics/place.js';
import type { Problems } from '../diagnostics/problems.js';
import { parseYaml, type YamlValue } from './yaml-value.js';

const MOST_MEGABYTES = 10;
/** Hidden files, and the lock files and backups that office programs and editors leave behind. */
const NOT_THE_USERS = /^(\.|~\$|#)|~$/;

export const SAVE_AS_UTF8 = 'Save the file as UTF-8.';

/** Undefined too for a path that nothing can have, and for a link to itself, on which `statSync` throws. */
export function statOf(path: string): Stats | undefined {
  return existsSync(path) ? statSync(path, { throwIfNoEntry: false }) : undefined;
}

/** Every file below a folder of the project, as sorted paths relative to the project. */
export function listFiles(directory: string, folder: string, above: readonly string[] = []): string[] {
  if (!statOf(join(directory, folder))?.isDirectory()) return [];
  // A link can lead back to a folder that holds it.
  const real = realpathSync(join(directory, folder));
  if (above.includes(real)) return [];
  return readdirSync(real)
    .filter((name) => !NOT_THE_USERS.test(name))
    .sort()
    .flatMap((name) => {
      const path = posix.join(folder, name);
      return statOf(join(directory, path))?.isDirectory() ? listFiles(directory, path, [...above, real]) : [path];
    });
}

export function readSourceFile(directory: string, path: string, problems: Problems): SourceFile | undefined {
  try {
    if (statSync(resolve(directory, path)).size > MOST_MEGABYTES * 1e6) {
      return problems.add(startOfFile(path), `The file is over the limit of ${MOST_MEGABYTES} MB.`, 'Split it.');
    }
    const text = new TextDecoder('utf-8', { fatal: true }).decode(readFileSync(resolve(directory, path)));
    // Accents take one form here and in seeds, or a filter on 'Zürich' could miss its rows.
    return { path, text: text.replace(/\r\n?/g, '\n').normalize() };
  } catch (error) {
    return problems.add(startOfFile(path), describeReadFailure(error));
  }
}

export function readYamlFile(
  directory: string,
  path: string,
  problems: Problems,
  isDbts = false,
): YamlValue | undefined {
  const file = readSourceFile(directory, path, problems);
  return file && parseYaml(file, problems, isDbts);
}

/**
 * The name of a seed, model or test. macOS may store an accent as a separate character, unlike the name typed in YAML.
 */
export function stemOf(path: string): string {
  return basename(path, extname(path)).normalize();
}

/** Rethrows whatever is not a failure to read or decode a file. */
export function describeReadFailure(error: unknown): string {
  const { code, syscall } = error as NodeJS.ErrnoException;
  if (code === 'ERR_ENCODING_INVALID_ENCODED_DATA') return `The file is not UTF-8 text. ${SAVE_AS_UTF8}`;
  if (syscall) return `The file cannot be read (${code}).`;
  throw error;
}

/** The endings that the engine unpacks by itself. */
export const COMPRESSED = /\.(gz|zst)$/i;
