import { join } from 'node:path';
import type { FileOptions } from '../../../project/relations.js';
import { unionAll } from '../../../sql/select.js';
import { headerKey, identifier, join as joinSql, raw, type Sql, sql } from '../../../sql/sql.js';
import type { Session } from '../../../warehouse/database.js';
import { literalPath } from '../../../warehouse/file-readers.js';
import { type Cells, cell } from '../cells.js';
import { type CsvShape, readCsvShape } from './csv-shape.js';
import type { FileSet, FoundFile } from './file-set.js';
import { inFile } from './read-failure.js';
import { LONGEST_ROW, rewriteRows } from './rewrite-rows.js';

export interface CsvFile extends FoundFile {
  readonly shape: CsvShape;
  /** What each of its columns is matched by. */
  readonly keys: readonly string[];
  /** Its rows alone, as plain CSV. */
  readonly rewritten?: string;
  readonly notes: readonly string[];
}

export async function readCsvFile(file: FoundFile, options: FileOptions): Promise<CsvFile> {
  const shape = await inFile(file, readCsvShape(file.path, options));
  const seen = new Map<string, number>();
  const keys = shape.header.cells
    .map(headerKey)
    .map((key) => `${key} ${seen.set(key, (seen.get(key) ?? 0) + 1).get(key)}`);
  const [first, last] = [shape.titles[0]?.lastLine, shape.titles.at(-1)?.lastLine];
  const title = first === last ? `line ${first} was` : `lines ${first} to ${last} were`;
  const notes = first
    ? [`${title} taken for a title, and line ${shape.header.lastLine} for the header. If not, set "header_line".`]
    : [];
  return { ...file, shape, keys, notes };
}

/** Each file has a shape of its own, and columns are matched by their headers. `folder` takes copies. */
export async function csvCells(found: readonly CsvFile[], options: FileOptions, folder: string): Promise<Cells> {
  // DuckDB is fast, but stops alike at a broken row and at harmless things such as mixed line ends.
  async function rewriting(isNeeded: (file: CsvFile) => boolean): Promise<Cells> {
    const files: CsvFile[] = [];
    for (const file of found) {
      const rewritten = join(folder, `rows ${files.length}.csv`);
      const notes = isNeeded(file) && (await inFile(file, rewriteRows(file.path, file.shape, options, rewritten)));
      files.push(notes ? { ...file, rewritten, notes: [...file.notes, ...notes] } : file);
    }
    return combined(files, options);
  }
  return { ...(await rewriting(({ shape }) => !shape.hasPlainHead)), carefully: () => rewriting(() => true) };
}

function combined(files: readonly CsvFile[], { headerLine, quotes }: FileOptions): Cells {
  const columns = new Map<string, string>();
  for (const { keys, shape } of files)
    for (const [place, key] of keys.entries()) if (!columns.has(key)) columns.set(key, shape.header.cells[place] ?? '');
  const partitions = [...(files[0]?.partitions.keys() ?? [])].filter((key) => !columns.has(`${headerKey(key)} 1`));

  const selects = runsOfAlike(files).map((run) => {
    const own = [...columns.keys()].map((key) =>
      run[0].keys.includes(key) ? cell(run[0].keys.indexOf(key)) : raw("''"),
    );
    const more = partitions.map(
      (key) => sql`[${run.map((it) => it.partitions.get(key) ?? '')}][cast(file_index as integer) + 1]`,
    );
    return sql`select ${[...own, ...more].map((text, place) => sql`${text} as ${cell(place)}`)} from ${readCsv(run, quotes)}`;
  });
  const notes = files.flatMap(({ name, keys, notes }) => {
    const lacking = [...columns].flatMap(([key, header]) => (keys.includes(key) ? [] : `"${header.trim()}"`));
    const own = [...notes, ...(lacking.length > 0 ? [`it lacks ${lacking.join(', ')}, which other files have.`] : [])];
    return own.map((note) => (files.length > 1 ? `in ${name}, ${note}` : note));
  });
  return {
    names: [...columns.values(), ...partitions],
    rows: sql`(${unionAll(selects)})`,
    likelyMark: likelyMark(files.map(({ shape }) => shape.delimiter)),
    guessedHeaderLine: headerLine === undefined ? files[0]?.shape.header.lastLine : undefined,
    notes,
  };
}

function likelyMark(delimiters: readonly string[]): Cells['likelyMark'] {
  return delimiters.includes(';') ? 'comma' : delimiters.every((it) => it === ',') ? 'point' : undefined;
}

type Run = [CsvFile, ...CsvFile[]];

function layoutOf({ shape, rewritten, keys }: CsvFile): { delimiter: string; skip: number; keys: readonly string[] } {
  return rewritten
    ? { delimiter: ',', skip: 0, keys }
    : { delimiter: shape.delimiter, skip: shape.header.lastLine, keys };
}

/** Neighbours that are laid out alike share one reader. */
function runsOfAlike(files: readonly CsvFile[]): Run[] {
  const runs: Run[] = [];
  for (const file of files) {
    const last = runs.at(-1);
    if (
      last &&
      !last[0].rewritten === !file.rewritten &&
      JSON.stringify(layoutOf(last[0])) === JSON.stringify(layoutOf(file))
    )
      last.push(file);
    else runs.push([file]);
  }
  return runs;
}

/** DuckDB only splits cells. Unless `nullstr` is set it forgives an empty extra cell, the one sign of a stray comma. */
function readCsv(run: Run, quotes: FileOptions['quotes']): Sql {
  const { delimiter, skip, keys } = layoutOf(run[0]);
  const [cells, quote] = [keys.map((_, place) => cell(place)), quotes === false && !run[0].rewritten ? '' : '"'];
  const rows = sql`read_csv([${run.map((it) => literalPath(it.rewritten ?? it.path))}], auto_detect = false, hive_partitioning = false, header = false, skip = ${skip},
    delim = ${delimiter}, quote = ${quote}, escape = ${quote}, nullstr = '\\N', max_line_size = ${LONGEST_ROW}, buffer_size = ${2 * LONGEST_ROW},
    columns = {${cells.map((it) => sql`${it}: 'varchar'`)}})`;
  if (delimiter !== '\t' || quotes !== undefined) return rows;
  // Many tab-separated files know no quoting. The careful reading says where two stray quotes enclose rows.
  const holdsRows = cells.map((it) => sql`contains(${it}, chr(9)) and contains(${it}, chr(10))`);
  return sql`${rows} where case when ${joinSql(holdsRows, ' or ')} then error('A value holds rows.') else true end`;
}

/** For files that only the engine can open. Just the headers are left to it, since its other guesses can drop rows. */
export async function engineCsvCells(session: Session, set: FileSet, options: FileOptions): Promise<Cells> {
  const [headerLine, quote] = [options.headerLine ?? 1, options.quotes === false ? '' : '"'];
  const delimiter = options.delimiter ?? (/\.tsv\b/i.test(set.files[0].name) ? '\t' : ',');
  const rows = set.read('read_csv', [
    sql`delim = ${delimiter}, quote = ${quote}, escape = ${quote}, comment = '', nullstr = '\\N'`,
    sql`skip = ${Math.max(0, headerLine - 1)}, header = ${headerLine > 0}`,
    raw('all_varchar = true, union_by_name = true, hive_types_autocast = false'),
  ]);
  const names = (await session.describe(sql`from ${rows}`)).map(({ name }) => name);
  const cells = names.map((name, place) => sql`${identifier(name)} as ${cell(place)}`);
  return { names, rows: sql`(select ${cells} from ${rows})`, likelyMark: likelyMark([delimiter]), notes: [] };
}
