import { chmod, constants, copyFile, stat } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { startOfFile } from '../../diagnostics/place.js';
import type { DataFile } from '../../project/relations.js';
import { describeReadFailure } from '../../project/source-files.js';
import { named } from '../../sql/select.js';
import { identifier, type Sql, sql } from '../../sql/sql.js';
import { type BuiltRelation, relationTable } from '../../store/manifest.js';
import { readParquet } from '../../warehouse/file-readers.js';
import { asSqlError, SqlError } from '../../warehouse/sql-error.js';
import type { Workshop } from '../workshop.js';
import { CELLS, type Cells, cell } from './cells.js';
import { csvCells } from './csv-cells.js';
import { DataProblem, locateInFile } from './data-problem.js';
import { castWithoutLoss, declaredTypes } from './declared-types.js';
import { jsonCells } from './json-cells.js';
import { spellingsFor } from './spellings.js';
import { typeColumns } from './type-columns.js';

/** Makes a seed or source readable under its name. Undefined where a problem was reported. */
export async function loadFile(workshop: Workshop, file: DataFile): Promise<BuiltRelation | undefined> {
  const { database, problems, directory } = workshop;
  const path = resolve(directory, file.path);
  const { name, source, table } = file;
  try {
    if (source) await database.run(sql`create schema if not exists ${identifier(source)}`);
    const loaded = await (file.format === 'parquet' ? loadParquet : loadText)(workshop, file, path);
    return loaded && { name, source, table, ...loaded };
  } catch (error) {
    if (error instanceof DataProblem) {
      return problems.add(await locateInFile(path, file.path, error.at), error.message, error.hint);
    }
    const cause = error instanceof SqlError ? asSqlError(error).parts[0] : describeReadFailure(error);
    return problems.add(startOfFile(file.path), cause);
  }
}

type Result = Promise<Pick<BuiltRelation, 'rowCount' | 'file'> | undefined>;

/** Copying is many times faster than loading, and the build must not see the file change. */
async function loadParquet({ database, folder, problems }: Workshop, file: DataFile, path: string): Result {
  const [declared] = file.options.columnTypes ?? [];
  if (declared)
    return problems.add(declared.column.placeOf(), 'A Parquet file has its own types.', 'Cast the column in a model.');
  const copy = `${file.name.replace(/[\\/]/g, '_')}.parquet`;
  if (folder) {
    await copyFile(path, join(folder, copy), constants.COPYFILE_FICLONE);
    // The copy of a read-only file could not be flushed.
    await chmod(join(folder, copy), (await stat(path)).mode | constants.S_IWUSR);
  }
  const rows = readParquet(folder ? join(folder, copy) : path);
  await database.run(sql`create view ${relationTable(file)} as from ${rows}`);
  return { file: copy, rowCount: await database.count(sql`select count(*) from ${rows}`) };
}

async function loadText(workshop: Workshop, file: DataFile, path: string): Result {
  const { database, problems } = workshop;
  const cells = await (file.format === 'csv'
    ? csvCells(database, path, file.options.delimiter)
    : jsonCells(database, path));
  problems.notes.push(...cells.notes.map((note) => `${file.path}: ${note}`));
  const names = columnNames(cells);

  const declared = await declaredTypes(workshop, file, names);
  if (!declared) return undefined;
  const owner = file.source ? `source table "${file.table}"` : `seed "${file.name}" in a YAML file in seeds/`;
  const text = { ...cells, names, spellings: spellingsFor(file.options), settingsPlace: `in the config of ${owner}` };
  const typed = await typeColumns(
    database,
    text,
    [...names.keys()].filter((place) => declared.get(place)?.family !== 'text'),
  );
  const columns: Sql[] = [];
  for (const [place, name] of names.entries()) {
    const [type, value] = [declared.get(place), typed.get(place) ?? cell(place)];
    columns.push(named(type ? await castWithoutLoss(database, name, place, value, type) : value, name));
  }
  return { rowCount: await database.run(sql`create table ${relationTable(file)} as select ${columns} from ${CELLS}`) };
}

function columnNames({ names }: Cells): string[] {
  const filled = names.map((name, index) => name.normalize() || `column${index + 1}`);
  const seen = new Set<string>();
  for (const name of filled) {
    if (seen.has(name.toLowerCase())) throw new DataProblem({ value: name }, `There are two columns named "${name}".`);
    seen.add(name.toLowerCase());
  }
  return filled;
}
