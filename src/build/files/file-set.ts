import { resolve } from 'node:path';
import { unescape as unescapeUrl } from 'node:querystring';
import type { DataFile } from '../../project/relations.js';
import { identifier, raw, type Sql, sql } from '../../sql/sql.js';
import type { Session } from '../../warehouse/database.js';
import { fromFolder, literalPath } from '../../warehouse/file-readers.js';
import { SqlError } from '../../warehouse/sql-error.js';
import type { Workshop } from '../workshop.js';

/** The files that a seed or source stands for. */
export interface FileSet {
  readonly paths: readonly [string, ...string[]];
  /** The keys of their `key=value` folders. */
  readonly partitions: readonly string[];
  partitionsOf(path: string): ReadonlyMap<string, string | null>;
  /** The rows of all of them, or of one, through one of the engine's readers. */
  read(reader: string, options: readonly Sql[], path?: string): Sql;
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

export async function findFiles(
  { directory, connections }: Workshop,
  session: Session,
  file: DataFile,
): Promise<FileSet> {
  const pattern = file.isPlain
    ? literalPath(resolve(directory, file.path.text))
    : sql`${fromFolder(directory, file.path.text)}`;
  const found = file.isPlain
    ? [{ file: resolve(directory, file.path.text) }]
    : await connections.retrying(() => session.rows<{ file: string }>(sql`from glob(${pattern}) order by file`));
  const [first, ...rest] = found.map((it) => it.file);
  if (!first) throw new SqlError(`No file matches "${file.path.text}".\nPaths start from the project folder.`, 'IO');
  // The folders above the project are no partitions, whatever their names.
  const above = first.startsWith(directory) ? directory : '';
  const partitionsOf = (path: string): Map<string, string | null> =>
    partitionsIn(file.isPlain ? '' : path.slice(above.length));
  const partitions = [...partitionsOf(first).keys()];
  const strays =
    partitions.length > 0 ? [...partitionsIn(`${above}/`).keys()].filter((key) => !partitions.includes(key)) : [];
  return {
    paths: [first, ...rest],
    partitions,
    partitionsOf,
    read(reader, options, path) {
      const files = path && rest.length > 0 ? literalPath(path) : pattern;
      const rows = sql`${raw(reader)}(${[files, sql`hive_partitioning = ${partitions.length > 0}`, ...options]})`;
      return strays.length > 0 ? sql`(select * exclude (${strays.map((key) => identifier(key))}) from ${rows})` : rows;
    },
  };
}
