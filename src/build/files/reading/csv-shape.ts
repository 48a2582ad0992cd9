import { open } from 'node:fs/promises';
import type { Options } from 'csv-parse';
import { parse } from 'csv-parse/sync';
import type { FileOptions } from '../../../project/relations.js';
import { DataProblem } from '../data-problem.js';
import { filledCount, findHeader } from './find-header.js';
import { notUtf8 } from './read-failure.js';

interface Row {
  readonly cells: readonly string[];
  readonly lastLine: number;
}

/** How a CSV file is laid out. */
export interface CsvShape {
  readonly delimiter: string;
  readonly titles: readonly Row[];
  readonly header: Row;
  /** The share of the first rows that are as wide as the header. */
  readonly fit: number;
  /**
   * Whether the lines down to the header end alike, and each is a well-quoted row.
   * If not, DuckDB skips rows too and says nothing.
   */
  readonly hasPlainHead: boolean;
}

type Candidate = Omit<CsvShape, 'hasPlainHead'>;

/** Of those that fit alike the first wins, since names and values hold a comma most often. */
const DELIMITERS = ['\t', ';', '|', ','];
const HEAD_BYTES = 1 << 18;
const HEAD_ROWS = 50;

export function lenientParsing(delimiter: string, { quotes }: FileOptions): Options {
  return {
    delimiter,
    quote: quotes === false ? false : '"',
    ltrim: delimiter.trim() !== '',
    relax_column_count: true,
    relax_quotes: true,
  };
}

/** Finds the separator and the header from the first rows. DuckDB's own guess can drop rows. */
export async function readCsvShape(path: string, options: FileOptions): Promise<CsvShape> {
  const { delimiter, headerLine } = options;
  const written = await readHead(path);
  // UTF-16 without a byte-order mark passes for UTF-8.
  if (/^.?\0/s.test(written)) throw notUtf8(1, written.startsWith('\0') ? 'utf-16be' : 'utf-16le');
  const head = written.replace(/\r\n?/g, '\n');
  const declared = /^"?sep=(.)"?[\s,;]*?\n/i.exec(head)?.[1];
  const given = delimiter ?? declared;
  const firstLine = headerLine || (declared ? 2 : 1);
  const shapes = (given ? [given] : DELIMITERS).flatMap((it) => shapeOf(head, it, firstLine, options) ?? []);
  const score = ({ header, fit }: Candidate): number => (header.cells.length > 1 ? 1 + fit : 0);
  const [shape] = shapes.sort(
    (a, b) =>
      score(b) - score(a) ||
      a.titles.length - b.titles.length ||
      Number(b.delimiter === ',' && score(b) === 0) - Number(a.delimiter === ',' && score(a) === 0),
  );
  if (!shape) throw new DataProblem({ line: 1 }, 'The file has no header row.');
  const ends = new Set(written.match(/\r\n?|\n/g)?.slice(0, shape.header.lastLine));
  const mark = shape.delimiter.replace(/\W/g, '\\$&');
  const quotedCell = new RegExp(`(?<=^|${mark})"[^"]*(?:""[^"]*)*"(?=${mark}|$)`, 'g');
  const isWellQuoted = head
    .split('\n', shape.header.lastLine)
    .every((line) => !line.replace(quotedCell, '').includes('"'));
  return { ...shape, hasPlainHead: ends.size <= 1 && (isWellQuoted || options.quotes === false) };
}

async function readHead(path: string): Promise<string> {
  const file = await open(path);
  const { buffer, bytesRead } = await file.read(Buffer.alloc(HEAD_BYTES)).finally(() => file.close());
  return new TextDecoder('utf-8', { fatal: true }).decode(buffer.subarray(0, bytesRead), { stream: true });
}

function shapeOf(head: string, delimiter: string, firstLine: number, options: FileOptions): Candidate | undefined {
  const { headerLine } = options;
  const rows: Row[] = [];
  parse(
    head
      .split('\n')
      .slice(firstLine - 1)
      .join('\n'),
    {
      ...lenientParsing(delimiter, options),
      to: HEAD_ROWS,
      skip_records_with_error: true,
      on_record(cells, { lines }) {
        if (filledCount(cells) > 0) rows.push({ cells, lastLine: firstLine - 1 + lines });
        return cells;
      },
    },
  );
  const headerAt = headerLine === undefined ? findHeader(rows.map(({ cells }) => cells)) : 0;
  const first = rows[headerAt];
  if (!first) return undefined;
  const header = headerLine === 0 ? { cells: first.cells.map(() => ''), lastLine: firstLine - 1 } : first;
  const body = rows.slice(headerAt);
  // A quote stays in a cell that was cut at the wrong separator.
  const fits = ({ cells }: Row): boolean =>
    cells.length === header.cells.length && !cells.some((it) => /^"[^"]*"\W|\W"[^"]*$/.test(it));
  const fit = body.filter(fits).length / body.length;
  return { delimiter, titles: rows.slice(0, headerAt), header, fit };
}
