import { isUtf8 } from 'node:buffer';
import { createWriteStream } from 'node:fs';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { CsvError, parse } from 'csv-parse';
import { SAVE_AS_UTF8 } from '../../project/source-files.js';
import { type Sql, sql } from '../../sql/sql.js';
import { literalPath } from '../../warehouse/file-readers.js';
import { asSqlError } from '../../warehouse/sql-error.js';
import { type Cells, cell, type StoreCells } from './cells.js';
import { type CsvShape, filledCount, lenientParsing } from './csv-shape.js';
import { DataProblem, linesOf } from './data-problem.js';

export async function csvCells(storeCells: StoreCells, path: string, shape: CsvShape): Promise<Cells> {
  const { header, delimiter, titles } = shape;
  const cells = header.cells.map((_, index) => cell(index));
  const store = (file: string, separator: string, skip: number): Promise<void> =>
    storeCells(cells, readCsv(file, separator, skip, cells));
  // DuckDB is fast, but stops alike at a broken row and at harmless things such as mixed line ends.
  const isStored =
    shape.hasPlainHead && (await store(path, delimiter, header.lastLine).catch(asSqlError)) === undefined;
  if (!isStored) {
    const folder = await mkdtemp(join(tmpdir(), 'metricube-'));
    try {
      await rewriteRows(path, shape, join(folder, 'rows.csv'));
      await store(join(folder, 'rows.csv'), ',', 0);
    } finally {
      await rm(folder, { recursive: true, force: true });
    }
  }
  return {
    names: header.cells.map((name) => name.trim()),
    pointIsDecimal: delimiter === ',',
    notes: titles.map(
      (row) => `line ${row.lastLine} was taken for a title, and line ${header.lastLine} for the header.`,
    ),
  };
}

/** DuckDB only splits cells. Unless `nullstr` is set it forgives an empty extra cell, the one sign of a stray comma. */
function readCsv(path: string, delimiter: string, skip: number, cells: readonly Sql[]): Sql {
  return sql`read_csv(${literalPath(path)}, auto_detect = false, hive_partitioning = false, header = false, skip = ${skip},
    delim = ${delimiter}, quote = '"', escape = '"', nullstr = '\\N', columns = {${cells.map((it) => sql`${it}: 'varchar'`)}})`;
}

/** Writes the rows again as plain CSV, or throws a problem at the first broken one. */
async function rewriteRows(path: string, { delimiter, header }: CsvShape, copy: string): Promise<void> {
  const width = header.cells.length;
  let line = header.lastLine + 1;
  // Latin-1 carries each byte through as it is. Reading as UTF-8 would silently replace the bad ones.
  async function* body(): AsyncIterable<Buffer> {
    let count = 0;
    for await (const text of linesOf(path, 'latin1')) {
      const bytes = Buffer.from(`${text}\n`, 'latin1');
      count++;
      if (!isUtf8(bytes)) throw new DataProblem({ line: count }, 'This line is not UTF-8 text.', SAVE_AS_UTF8);
      if (count > header.lastLine) yield bytes;
    }
  }
  const parser = parse({
    ...lenientParsing(delimiter),
    on_record(cells, { lines }) {
      const isBlank = filledCount(cells) === 0;
      if (!isBlank && cells.length !== width) {
        const hint =
          cells.length > width ? 'A value that holds the separator needs double quotes around it.' : undefined;
        throw new DataProblem({ line }, `The header has ${width} cells, and this row has ${cells.length}.`, hint);
      }
      line = header.lastLine + lines + 1;
      return isBlank ? null : cells;
    },
  });
  async function* quote(rows: AsyncIterable<string[]>): AsyncIterable<string> {
    for await (const cells of rows) yield `${cells.map((text) => `"${text.replaceAll('"', '""')}"`).join(',')}\n`;
  }
  await pipeline(body(), parser, quote, createWriteStream(copy)).catch((error) => {
    if (!(error instanceof CsvError)) throw error;
    throw new DataProblem(
      { line },
      'A quoted value is not closed.',
      'Inside a quoted value, write a double quote twice.',
    );
  });
}
