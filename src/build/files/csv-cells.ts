import { open } from 'node:fs/promises';
import { parse } from 'csv-parse/sync';
import { SAVE_AS_UTF8 } from '../../project/source-files.js';
import { sql } from '../../sql/sql.js';
import { literalPath } from '../../warehouse/file-readers.js';
import type { SqlError } from '../../warehouse/sql-error.js';
import { type Cells, cell, tidy } from './cells.js';
import { DataProblem } from './data-problem.js';

interface Row {
  readonly cells: readonly string[];
  readonly lastLine: number;
}

interface Shape {
  readonly delimiter: string;
  readonly titles: readonly Row[];
  readonly header: Row;
  /** The share of the first rows that are as wide as the header. */
  readonly fit: number;
}

const DELIMITERS = [',', ';', '\t', '|'];
const HEAD_BYTES = 1 << 18;
const HEAD_ROWS = 50;

/** DuckDB's own detection can drop rows and misread values, so it is told everything and only splits cells. */
export async function csvCells(path: string, configuredDelimiter: string | undefined): Promise<Cells> {
  const head = await readHead(path);
  const declared = /^"?sep=(.)"?\s*?[\r\n]/i.exec(head)?.[1];
  const given = configuredDelimiter ?? declared;
  const shapes = (given ? [given] : DELIMITERS).flatMap((it) => shapeOf(head, it, declared ? 2 : 1) ?? []);
  const score = ({ header, fit }: Shape): number => (header.cells.length > 1 ? 1 + fit : 0);
  const [shape] = shapes.sort(
    (a, b) => score(b) - score(a) || a.titles.length - b.titles.length || b.header.cells.length - a.header.cells.length,
  );
  if (!shape) throw new DataProblem({ line: 1 }, 'The file has no header row.');

  const { header, delimiter, titles } = shape;
  const cells = header.cells.map((_, index) => cell(index));
  const options = sql`auto_detect = false, hive_partitioning = false, header = false, skip = ${header.lastLine},
    delim = ${delimiter}, quote = '"', escape = '"', columns = {${cells.map((it) => sql`${it}: 'varchar'`)}}`;
  return {
    names: header.cells.map((name) => name.trim()),
    query: sql`select ${cells.map((it) => sql`${tidy(it)} as ${it}`)} from read_csv(${literalPath(path)}, ${options})`,
    pointIsDecimal: delimiter === ',',
    notes: titles.map(
      (row) => `line ${row.lastLine} was taken for a title, and line ${header.lastLine} for the header.`,
    ),
  };
}

async function readHead(path: string): Promise<string> {
  const file = await open(path);
  const { buffer, bytesRead } = await file.read(Buffer.alloc(HEAD_BYTES)).finally(() => file.close());
  return new TextDecoder('utf-8', { fatal: true }).decode(buffer.subarray(0, bytesRead), { stream: true });
}

function shapeOf(head: string, delimiter: string, firstLine: number): Shape | undefined {
  const rows: Row[] = [];
  parse(head.replace(/\r\n?/g, '\n'), {
    delimiter,
    from_line: firstLine,
    to: HEAD_ROWS,
    ltrim: delimiter !== '\t',
    relax_column_count: true,
    relax_quotes: true,
    skip_records_with_error: true,
    on_record(cells: string[], { lines }) {
      if (cells.some((text) => text.trim())) rows.push({ cells, lastLine: lines });
      return cells;
    },
  });
  const filled = (row: Row): number => row.cells.filter((text) => text.trim()).length;
  const widths = rows.map((row) => row.cells.length).sort((a, b) => a - b);
  const usualWidth = widths[widths.length >> 1] ?? 0;
  const fullest = Math.min(usualWidth, Math.max(...rows.map(filled)));
  // A title starts in the first cell and leaves much of the row empty.
  const headerAt = rows.findIndex((row) => !row.cells[0]?.trim() || filled(row) > fullest / 2);
  const header = rows[headerAt];
  if (!header) return undefined;
  const body = rows.slice(headerAt);
  const fit = body.filter((row) => row.cells.length === header.cells.length).length / body.length;
  return { delimiter, titles: rows.slice(0, headerAt), header, fit };
}

/** DuckDB's report on a broken row, in our words. */
export function explainCsvError({ message }: SqlError): DataProblem | undefined {
  const line = /CSV Error on Line: (\d+)/.exec(message)?.[1];
  if (!line) return undefined;
  const at = { line: Number(line) };
  const [, expected, found] = /Expected Number of Columns: (\d+) Found: (\d+)/.exec(message) ?? [];
  if (expected) {
    const cause = `This row has ${Number(found) > Number(expected) ? 'more' : 'fewer'} cells than the header's ${expected}.`;
    return new DataProblem(at, cause, 'A value that holds the separator needs double quotes around it.');
  }
  if (/unicode|utf-8/i.test(message)) return new DataProblem(at, 'This line is not UTF-8 text.', SAVE_AS_UTF8);
  if (!/unterminated quote/i.test(message)) return new DataProblem(at, message.split('\n')[2] ?? message);
  return new DataProblem(at, 'A quoted value is not closed.', 'Inside a quoted value, write a double quote twice.');
}
