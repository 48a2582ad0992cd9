import { relative, resolve, sep } from 'node:path';
import { unescape as unescapeUrl } from 'node:querystring';
import type { DataFile } from '../../../project/relations.js';
import { identifier, raw, type Sql, sql } from '../../../sql/sql.js';
import type { Session } from '../../../warehouse/database.js';
import { fromFolder, literalPath } from '../../../warehouse/file-readers.js';
import { SqlError } from '../../../warehouse/sql-error.js';
import type { Workshop } from '../../workshop.js';

export interface FoundFile {
  /** Where it is read, which can be a copy. */
  readonly path: string;
  /** As the user knows it. */
  readonly name: string;
  /** The values of its `key=value` folders. */
  readonly partitions: ReadonlyMap<string, string | null>;
}

/** The files that a seed or source stands for. */
export interface FileSet {
  readonly files: readonly [FoundFile, ...FoundFile[]];
  readonly partitions: readonly string[];
  /** The rows of all of them, or of one, through one of the engine's readers. */
  read(reader: string, options: readonly Sql[], file?: FoundFile): Sql;
}

function partitionsIn(path: string): Map<string, string | null> {
  const folders = [...path.matchAll(/([^\\/=?]+)=([^\\/=?]*)(?=[\\/])/g)];
  return new Map(
    folders.map(([, key = '', value = '']) => [
      key,
      /^(NULL|__HIVE_DEFAULT_PARTITION__)$/.test(value) ? null : unescapeUrl(value),
    ]),
  );
}

/** Only the engine can open these. */
export function isRemote({ path }: FoundFile): boolean {
  return /^\w+:\/\//.test(path);
}

export async function findFiles(
  { directory, connections }: Workshop,
  session: Session,
  { isPlain, path: written }: DataFile,
): Promise<FileSet> {
  const pattern = isPlain ? literalPath(resolve(directory, written.text)) : sql`${fromFolder(directory, written.text)}`;
  const found = isPlain
    ? [{ file: resolve(directory, written.text) }]
    : await connections.retrying(() => session.rows<{ file: string }>(sql`from glob(${pattern}) order by file`));
  const [first, ...rest] = found.map(({ file: path }): FoundFile => {
    // A URL's query may hold a secret.
    const name = path.startsWith(directory)
      ? relative(directory, path).replaceAll(sep, '/')
      : path.replace(/\?.*/s, '');
    return { path, name: isPlain ? written.text : name, partitions: partitionsIn(isPlain ? '' : name) };
  });
  if (!first) throw new SqlError(`No file matches "${written.text}".\nPaths start from the project folder.`, 'IO');
  return fileSet([first, ...rest], pattern);
}

/** `all` names the same files to the engine. */
export function fileSet(files: FileSet['files'], all: Sql): FileSet {
  const partitions = [...files[0].partitions.keys()];
  // The folders above the project are no partitions, whatever their names.
  const strays =
    partitions.length > 0 ? [...partitionsIn(files[0].path).keys()].filter((key) => !partitions.includes(key)) : [];
  return {
    files,
    partitions,
    read(reader, options, file) {
      const paths = file && files.length > 1 ? literalPath(file.path) : all;
      const rows = sql`${raw(reader)}(${[paths, sql`hive_partitioning = ${partitions.length > 0}`, ...options]})`;
      return strays.length > 0 ? sql`(select * exclude (${strays.map((key) => identifier(key))}) from ${rows})` : rows;
    },
  };
}
