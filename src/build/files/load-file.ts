import { chmod, constants, copyFile, stat } from 'node:fs/promises';
import { join, relative, resolve, sep } from 'node:path';
import { startOfFile } from '../../diagnostics/place.js';
import type { DataFile } from '../../project/relations.js';
import { describeReadFailure } from '../../project/source-files.js';
import { qualified, raw, type Sql, sql } from '../../sql/sql.js';
import type { Session } from '../../warehouse/database.js';
import { readParquet } from '../../warehouse/file-readers.js';
import { asSqlError, SqlError } from '../../warehouse/sql-error.js';
import type { Made, Workshop } from '../workshop.js';
import { DataProblem, locateInFile } from './data-problem.js';
import { type FileSet, findFiles } from './file-set.js';
import { loadLines } from './load-lines.js';
import { loadText } from './load-text.js';

/** Makes a seed or source readable under its name. Undefined where a problem was reported. */
export async function loadFile(
  workshop: Workshop,
  session: Session,
  file: DataFile,
  asTable: boolean,
): Promise<Made | undefined> {
  const { problems, directory } = workshop;
  try {
    const files = await findFiles(workshop, session, file);
    const rows = typedRows(file, files);
    if (!rows && file.format !== 'lines') return await loadText(workshop, session, file, files);
    const [declared] = file.options.columnTypes ?? [];
    if (declared)
      return problems.add(declared.column.placeOf(), 'This file has its own types.', 'Cast the column in a model.');
    if (!rows) return await loadLines(session, file, files, directory);
    if (file.isPlain && file.format === 'parquet') return await copyParquet(workshop, session, file);
    // Parquet is read in place, since a model may need just one partition of many. Text is read once, and so checked.
    if (file.format === 'parquet' && !asTable)
      return await session.run(sql`create view ${qualified(file.stored)} as from ${rows}`).then(() => ({}));
    return { rowCount: await session.run(sql`create table ${qualified(file.stored)} as from ${rows}`) };
  } catch (error) {
    const place = file.isPlain ? startOfFile(file.path.text) : file.path.placeOf();
    if (error instanceof DataProblem) {
      const path = file.isPlain ? file.path.text : error.path && relative(directory, error.path).replaceAll(sep, '/');
      const at = path ? await locateInFile(resolve(directory, path), path, error.at) : place;
      return problems.add(at, error.message, error.hint);
    }
    if (!(error instanceof SqlError)) return problems.add(place, describeReadFailure(error));
    const [message, hint] = asSqlError(error).parts;
    return problems.add(place, message.replaceAll(`${directory}/`, ''), hint);
  }
}

/**
 * The rows of files that need no typing of ours.
 * A dbt project's models expect the engine's structs and lists from JSON.
 */
function typedRows({ format, options }: DataFile, files: FileSet): Sql | undefined {
  if (format === 'parquet') return files.read('read_parquet', [raw('union_by_name = true')]);
  return format === 'json' && options.likeDbt === 'source'
    ? files.read('read_json', [raw('union_by_name = true, sample_size = -1')])
    : undefined;
}

/** Copying is many times faster than loading, and the build must not see the file change. */
async function copyParquet({ folder, directory }: Workshop, session: Session, file: DataFile): Promise<Made> {
  const [path, copy] = [resolve(directory, file.path.text), `${file.name.replace(/[\\/]/g, '_')}.parquet`];
  await copyFile(path, join(folder, copy), constants.COPYFILE_FICLONE);
  // The copy of a read-only file could not be flushed.
  await chmod(join(folder, copy), (await stat(path)).mode | constants.S_IWUSR);
  const rows = readParquet(join(folder, copy));
  await session.run(sql`create view ${qualified(file.stored)} as from ${rows}`);
  return { file: copy, rowCount: await session.count(sql`select count(*) from ${rows}`) };
}
