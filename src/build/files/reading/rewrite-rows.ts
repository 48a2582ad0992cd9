import { createReadStream, createWriteStream } from 'node:fs';
import { pipeline } from 'node:stream/promises';
import { CsvError, parse } from 'csv-parse';
import type { FileOptions } from '../../../project/relations.js';
import { DataProblem } from '../data-problem.js';
import { type CsvShape, lenientParsing } from './csv-shape.js';
import { filledCount } from './find-header.js';
import { decoding } from './plain-copies.js';

export const LONGEST_ROW = 16_000_000;
const MOST_SKIPPED = 0.8;
const HEADER_HINT = 'If the header is on another line, set "header_line". If it lacks a name, add one.';
const MOST_LINES_NAMED = 10;

export function csvLine(cells: readonly string[]): string {
  return `${cells.map((text) => (/[",\n\r]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text)).join(',')}\n`;
}

/**
 * Writes the rows below the header again as plain CSV, or throws a problem at the first broken one.
 * Resolves to notes on the ragged rows that a setting let through.
 */
export async function rewriteRows(
  path: string,
  { delimiter, header }: CsvShape,
  options: FileOptions,
  copy: string,
): Promise<string[]> {
  const { raggedRows, quotes } = options;
  const width = header.cells.length;
  let rowCount = 0;
  const ragged = { count: 0, lines: [] as number[] };
  let [line, written] = [header.lastLine + 1, ''];

  function take(cells: string[]): void {
    if (filledCount(cells) === 0) return;
    rowCount++;
    // A quote that was closed in the wrong place stays in its cell.
    const isStray = (text: string): boolean =>
      text.includes('\n') && text.includes(delimiter) && (delimiter === '\t' || text.startsWith('"'));
    if (quotes === undefined && cells.some(isStray))
      throw new DataProblem({ line }, 'A quote in this row is closed only in a later one.', {
        settings: ['quotes: false', 'quotes: true'],
      });
    if (cells.length !== width) {
      const canFill = filledCount(cells.slice(width)) === 0;
      if (!raggedRows || (raggedRows === 'fill' && !canFill)) throw raggedRow(line, width, cells, rowCount === 1);
      if (++ragged.count <= MOST_LINES_NAMED) ragged.lines.push(line);
      if (raggedRows === 'skip') return;
    }
    written += csvLine(cells.length === width ? cells : header.cells.map((_, place) => cells[place] ?? ''));
  }
  const parser = parse({
    ...lenientParsing(delimiter, options),
    record_delimiter: '\n',
    max_record_size: LONGEST_ROW / 2,
    // Rows are passed on in batches, since a stream of single rows is several times slower.
    on_record(cells, { lines }) {
      take(cells);
      line = header.lastLine + lines + 1;
      return written.length > 1 << 16 ? [] : null;
    },
  });
  async function* batches(signals: AsyncIterable<unknown>): AsyncIterable<string> {
    for await (const _ of signals) {
      const batch = written;
      written = '';
      if (batch) yield batch;
    }
    yield written;
  }
  await pipeline(
    createReadStream(path),
    decoding('utf-8'),
    below(header.lastLine),
    parser,
    batches,
    createWriteStream(copy),
  ).catch((error) => {
    if (!(error instanceof CsvError)) throw error;
    const hint = 'Inside a quoted value, write a double quote twice.';
    const limit =
      error.code === 'CSV_MAX_RECORD_SIZE' ? `, or the row is over the limit of ${LONGEST_ROW / 2e6} MB` : '';
    throw new DataProblem({ line }, `A quoted value is not closed${limit}.`, { hint, settings: ['quotes: false'] });
  });
  if (ragged.count === 0) return [];
  if (raggedRows === 'skip' && ragged.count > MOST_SKIPPED * rowCount)
    throw new DataProblem(
      { line: ragged.lines[0] ?? 0 },
      `${ragged.count} of ${rowCount} rows do not fit the header, which is too many to leave out.`,
      { hint: HEADER_HINT },
    );
  const lines = `${ragged.count === 1 ? 'line' : 'lines'} ${ragged.lines.join(', ')}`;
  const more = ragged.count > MOST_LINES_NAMED ? ` and ${ragged.count - MOST_LINES_NAMED} more` : '';
  return [`ragged rows were ${raggedRows === 'skip' ? 'left out' : 'fitted to the header'}: ${lines}${more}.`];
}

/** The text after some lines, with one kind of line end. */
function below(lineCount: number): (chunks: AsyncIterable<string>) => AsyncIterable<string> {
  return async function* (chunks) {
    let [toSkip, isAfterReturn] = [lineCount, false];
    for await (const chunk of chunks) {
      let text = (isAfterReturn ? chunk.replace(/^\n/, '') : chunk).replace(/\r\n?/g, '\n');
      isAfterReturn = chunk.endsWith('\r');
      for (; toSkip > 0 && text.includes('\n'); toSkip--) text = text.slice(text.indexOf('\n') + 1);
      if (toSkip === 0) yield text;
    }
  };
}

function raggedRow(line: number, width: number, cells: readonly string[], isFirst: boolean): DataProblem {
  const canFill = filledCount(cells.slice(width)) === 0;
  const settings = [...(canFill ? ['ragged_rows: fill'] : []), 'ragged_rows: skip'];
  const hints = [!canFill && 'A value that holds the separator needs double quotes around it.', isFirst && HEADER_HINT];
  return new DataProblem({ line }, `The header has ${width} cells, and this row has ${cells.length}.`, {
    hint: hints.filter(Boolean).join('\n'),
    // One cell alone is mostly a note under the table.
    settings: cells.length === 1 ? settings.reverse() : settings,
  });
}
