import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { type SourceFile, startOfFile } from '../diagnostics/place.js';
import type { Problems } from '../diagnostics/problems.js';

const MOST_MEGABYTES = 10;
/** Hidden files, and the lock files and backups that office programs and editors leave behind. */
const NOT_THE_USERS = /^(\.|~\$|#)|~$/;

export const SAVE_AS_UTF8 = 'Save the file as UTF-8.';

/** Every file below a folder of the project, as sorted paths relative to the project. */
export function listFiles(directory: string, folder: string): string[] {
  if (!existsSync(join(directory, folder)) || !statSync(join(directory, folder)).isDirectory()) return [];
  return readdirSync(join(directory, folder))
    .filter((name) => !NOT_THE_USERS.test(name))
    .sort()
    .flatMap((name) => {
      const path = `${folder}/${name}`;
      const isFolder = statSync(join(directory, path), { throwIfNoEntry: false })?.isDirectory();
      return isFolder ? listFiles(directory, path) : [path];
    });
}

export function readSourceFile(directory: string, path: string, problems: Problems): SourceFile | undefined {
  try {
    if (statSync(join(directory, path)).size > MOST_MEGABYTES * 1e6) {
      return problems.add(startOfFile(path), `The file is over the limit of ${MOST_MEGABYTES} MB.`, 'Split it.');
    }
    const text = new TextDecoder('utf-8', { fatal: true }).decode(readFileSync(join(directory, path)));
    // Accents take one form here and in seeds, or a filter on 'Zürich' could miss its rows.
    return { path, text: text.replace(/\r\n?/g, '\n').normalize() };
  } catch (error) {
    return problems.add(startOfFile(path), describeReadFailure(error));
  }
}

/** Rethrows whatever is not a failure to read or decode a file. */
export function describeReadFailure(error: unknown): string {
  const { code, syscall } = error as NodeJS.ErrnoException;
  if (code === 'ERR_ENCODING_INVALID_ENCODED_DATA') return `The file is not UTF-8 text. ${SAVE_AS_UTF8}`;
  if (syscall) return `The file cannot be read (${code}).`;
  throw error;
}
