import { chmod, constants, copyFile, mkdtempDisposable, stat } from 'node:fs/promises';
import { join } from 'node:path';
import type { DataFile } from '../../project/relations.js';
import { qualified, raw, type Sql, sql } from '../../sql/sql.js';
import type { Session } from '../../warehouse/database.js';
import { readParquet } from '../../warehouse/file-readers.js';
import type { Made, Workshop } from '../workshop.js';
import type { Cells } from './cells.js';
import { loadLines } from './load-lines.js';
import { loadText } from './load-text.js';
import { type CsvFile, csvCells, engineCsvCells, readCsvFile } from './reading/csv-cells.js';
import { type FileSet, type FoundFile, findFiles, isRemote } from './reading/file-set.js';
import { jsonCells } from './reading/json-cells.js';
import { plainCopies } from './reading/plain-copies.js';
import { reportFailure } from './report-failure.js';

/** Makes a seed or source readable under its name. Undefined where a problem was reported. */
export async function loadFile(
  workshop: Workshop,
  session: Session,
  file: DataFile,
  asTable: boolean,
): Promise<Made | undefined> {
  const { problems } = workshop;
  // Beside the build, since the system's own folder for such files may be held in memory.
  await using scratch = await mkdtempDisposable(join(workshop.folder, 'copies-'));
  // Each step may read copies of the files of the one before, and a problem names the last that have its path.
  const known: FoundFile[][] = [];
  try {
    const found = await findFiles(workshop, session, file);
    known.unshift([...found.files]);
    const set = await plainCopies(found, file, scratch.path);
    known.unshift([...set.files]);
    const rows = typedRows(file, set);
    if (!rows && file.format !== 'lines')
      return await loadText(problems, session, file, await readCells(session, file, set, scratch.path, known));
    const [declared] = file.options.columnTypes ?? [];
    if (declared)
      return problems.add(declared.column.placeOf(), 'This file has its own types.', 'Cast the column in a model.');
    if (!rows) return await loadLines(session, file, set);
    if (file.isPlain && file.format === 'parquet' && !isRemote(set.files[0]))
      return await copyParquet(workshop, session, file, set.files[0].path);
    // Parquet is read in place, since a model may need just one partition of many. Text is read once, and so checked.
    if (file.format === 'parquet' && !asTable && set === found)
      return await session.run(sql`create view ${qualified(file.stored)} as from ${rows}`).then(() => ({}));
    return { rowCount: await session.run(sql`create table ${qualified(file.stored)} as from ${rows}`) };
  } catch (error) {
    return await reportFailure(workshop, file, known, error);
  }
}

async function readCells(
  session: Session,
  file: DataFile,
  set: FileSet,
  scratch: string,
  known: FoundFile[][],
): Promise<Cells> {
  const { format, options } = file;
  if (format === 'json') return jsonCells(session, file, set);
  if (set.files.some(isRemote)) return engineCsvCells(session, set, options);
  if (format === 'xlsx') {
    const { copySheets, workbookCells } = await import('./reading/workbook-cells.js');
    const copies = await copySheets(set.files, options, scratch);
    known.unshift(copies);
    return workbookCells(copies, options, scratch);
  }
  const files: CsvFile[] = [];
  for (const it of set.files) files.push(await readCsvFile(it, options));
  return csvCells(files, options, scratch);
}

/**
 * The rows of files that need no typing of ours.
 * A dbt project's models expect the engine's structs and lists from JSON.
 */
function typedRows({ format, options }: DataFile, files: FileSet): Sql | undefined {
  if (format === 'parquet') return files.read('read_parquet', [raw('union_by_name = true')]);
  return format === 'json' && options.likeDbt === 'source' && !options.records
    ? files.read('read_json', [raw('union_by_name = true, sample_size = -1')])
    : undefined;
}

/** Copying is many times faster than loading, and the build must not see the file change. */
async function copyParquet({ folder }: Workshop, session: Session, file: DataFile, path: string): Promise<Made> {
  const copy = `${file.name.replace(/[\\/]/g, '_')}.parquet`;
  await copyFile(path, join(folder, copy), constants.COPYFILE_FICLONE);
  // The copy of a read-only file could not be flushed.
  await chmod(join(folder, copy), (await stat(path)).mode | constants.S_IWUSR);
  const rows = readParquet(join(folder, copy));
  await session.run(sql`create view ${qualified(file.stored)} as from ${rows}`);
  return { file: copy, rowCount: await session.count(sql`select count(*) from ${rows}`) };
}
