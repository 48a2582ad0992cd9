import { existsSync } from 'node:fs';
import { basename } from 'node:path';
import { COMPRESSED, describeReadFailure } from '../../project/source-files.js';
import { identifier, raw, type Sql, sql } from '../../sql/sql.js';
import type { Session } from '../../warehouse/database.js';
import { SqlError } from '../../warehouse/sql-error.js';
import type { Cells, StoreCells } from './cells.js';
import { csvCells } from './csv-cells.js';
import { type CsvShape, readCsvShape } from './csv-shape.js';
import { DataProblem } from './data-problem.js';
import type { FileSet } from './file-set.js';

/** The cells of all the CSV files of a seed or source. */
export function csvSetCells(
  session: Session,
  store: StoreCells,
  files: FileSet,
  delimiter: string | undefined,
): Promise<Cells> {
  const canOpen = files.paths.every((path) => !COMPRESSED.test(path) && existsSync(path));
  return canOpen ? localCells(store, files, delimiter) : engineCells(session, store, files, delimiter);
}

/** Each file has a shape of its own, and columns are matched by their headers. */
async function localCells(
  store: StoreCells,
  { paths, partitions, partitionsOf }: FileSet,
  delimiter: string | undefined,
): Promise<Cells> {
  const read: { path: string; shape: CsvShape; keys: string[] }[] = [];
  const columns = new Map<string, string>();
  for (const path of paths) {
    const shape = await inFile(path, readCsvShape(path, delimiter));
    const seen = new Map<string, number>();
    const keys = shape.header.cells.map((written) => {
      const name = written.trim().normalize().toLowerCase();
      const key = `${name} ${seen.set(name, (seen.get(name) ?? 0) + 1).get(name)}`;
      if (!columns.has(key)) columns.set(key, written.trim());
      return key;
    });
    read.push({ path, shape, keys });
  }
  const more = partitions.filter((key) => !columns.has(`${key.toLowerCase()} 1`));
  const notes: string[] = [];
  for (const { path, shape, keys } of read) {
    const values = partitionsOf(path);
    const inOrder = (texts: readonly Sql[]): Sql[] => [
      ...[...columns.keys()].map((key) => texts[keys.indexOf(key)] ?? raw("''")),
      ...more.map((key) => sql`${values.get(key) ?? ''}`),
    ];
    const cells = await inFile(
      path,
      csvCells((texts, from) => store(inOrder(texts), from), path, shape),
    );
    const lacking = [...columns].flatMap(([key, name]) => (keys.includes(key) ? [] : `"${name}"`));
    const own = [
      ...cells.notes,
      ...(lacking.length > 0 ? [`it lacks ${lacking.join(', ')}, which other files have.`] : []),
    ];
    notes.push(...own.map((note) => (paths.length > 1 ? `in ${basename(path)}, ${note}` : note)));
  }
  return {
    names: [...columns.values(), ...more],
    pointIsDecimal: read.every(({ shape }) => shape.delimiter === ','),
    notes,
  };
}

function inFile<Result>(path: string, work: Promise<Result>): Promise<Result> {
  return work.catch((error) => {
    if (error instanceof SqlError) throw error;
    throw Object.assign(
      error instanceof DataProblem ? error : new DataProblem({ line: 1 }, describeReadFailure(error)),
      { path },
    );
  });
}

/** For remote and compressed files. Only the headers are left to the engine, whose other guesses can drop rows. */
async function engineCells(
  session: Session,
  store: StoreCells,
  files: FileSet,
  given: string | undefined,
): Promise<Cells> {
  const delimiter = given ?? (/\.tsv\b/i.test(files.paths[0]) ? '\t' : ',');
  const fixed = sql`delim = ${delimiter}, quote = '"', escape = '"', comment = '', skip = 0, header = true, nullstr = '\\N'`;
  const rows = files.read('read_csv', [
    fixed,
    raw('all_varchar = true, union_by_name = true, hive_types_autocast = false'),
  ]);
  const names = (await session.describe(sql`from ${rows}`)).map(({ name }) => name);
  await store(
    names.map((name) => identifier(name)),
    rows,
  );
  return { names, pointIsDecimal: delimiter === ',', notes: [] };
}
