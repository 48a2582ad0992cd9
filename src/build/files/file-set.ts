import { resolve } from 'node:path';
import type { DataFile } from '../../project/relations.js';
import { identifier, raw, type Sql, sql } from '../../sql/sql.js';
import type { Session } from '../../warehouse/database.js';
import { fromFolder, literalPath } from '../../warehouse/file-readers.js';
import { SqlError } from '../../warehouse/sql-error.js';
import type { Workshop } from '../workshop.js';

/** The files that a seed or source stands for. */
export interface FileSet {
  readonly first: string;
  /** The keys of their `key=value` folders. */
  readonly partitions: readonly string[];
  /** Their rows, through one of the engine's readers. */
  read(reader: string, ...options: readonly Sql[]): Sql;
}

function partitionKeys(path: string): string[] {
  return [...path.matchAll(/([^\\/=?]+)=[^\\/=?]*(?=[\\/])/g)].map(([, key = '']) => key);
}

export async function findFiles(
  { directory, connections }: Workshop,
  session: Session,
  file: DataFile,
): Promise<FileSet> {
  const pattern = file.isPlain
    ? literalPath(resolve(directory, file.path.text))
    : sql`${fromFolder(directory, file.path.text)}`;
  const [found] = file.isPlain
    ? [{ file: resolve(directory, file.path.text) }]
    : await connections.retrying(() =>
        session.rows<{ file: string }>(sql`from glob(${pattern}) order by file limit 1`),
      );
  if (!found) throw new SqlError(`No file matches "${file.path.text}".\nPaths start from the project folder.`, 'IO');
  // The folders above the project are no partitions, whatever their names.
  const above = found.file.startsWith(directory) ? directory : '';
  const partitions = file.isPlain ? [] : partitionKeys(found.file.slice(above.length));
  const strays = partitions.length > 0 ? partitionKeys(`${above}/`).filter((key) => !partitions.includes(key)) : [];
  return {
    first: found.file,
    partitions,
    read(reader, ...options) {
      const rows = sql`${raw(reader)}(${[pattern, sql`hive_partitioning = ${partitions.length > 0}`, ...options]})`;
      return strays.length > 0 ? sql`(select * exclude (${strays.map((key) => identifier(key))}) from ${rows})` : rows;
    },
  };
}

/** A row for each line that is not empty, numbered within its file. Nothing in a line has a meaning to the reader. */
export function readLines(files: FileSet, directory: string): Sql {
  const options = `columns = {line: 'varchar'}, delim = '', quote = '', escape = '', header = false, auto_detect = false, strict_mode = false, filename = true`;
  const start = `${directory}/`;
  return sql`(
    select line, if(starts_with(filename, ${start}), substr(filename, length(${start}) + 1), filename) as filename,
      row_number() over (partition by filename order by place) as line_number
      ${files.partitions.length > 0 ? sql`, ${files.partitions.map((key) => identifier(key))}` : raw('')}
    from (select *, row_number() over () as place from ${files.read('read_csv', raw(options))}) where line is not null
    order by place)`;
}
