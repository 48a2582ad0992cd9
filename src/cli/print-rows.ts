import { once } from 'node:events';
import { keepAsText } from '../query/spreadsheet-text.js';

export const FORMATS = ['table', 'csv', 'json'] as const;
export type Format = (typeof FORMATS)[number];

export interface OutputColumn {
  readonly name: string;
  readonly isNumber?: boolean;
  /** How a table shows a value. CSV and JSON always have it in full. */
  readonly show?: (value: never) => string;
}

type Row = readonly unknown[];

const CHUNK_CHARACTERS = 1 << 16;

export async function printRows(format: Format, columns: readonly OutputColumn[], rows: Iterable<Row>): Promise<void> {
  const lines =
    format === 'table'
      ? await tableLines(columns, [...rows])
      : { csv: csvLines, json: jsonLines }[format](columns, rows);
  let chunk = '';
  for (const line of lines) {
    chunk += `${line}\n`;
    if (chunk.length < CHUNK_CHARACTERS) continue;
    if (!process.stdout.write(chunk)) await once(process.stdout, 'drain');
    chunk = '';
  }
  process.stdout.write(chunk);
}

function asText(value: unknown): string {
  return typeof value === 'object' ? JSON.stringify(value) : String(value);
}

function* csvLines(columns: readonly OutputColumn[], rows: Iterable<Row>): Iterable<string> {
  const cell = (value: unknown): string => {
    if (value === null) return '';
    const text = typeof value === 'string' ? keepAsText(value) : asText(value);
    return /^$|[",\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
  };
  yield columns.map(({ name }) => cell(name)).join(',');
  for (const row of rows) yield row.map(cell).join(',');
}

function* jsonLines(columns: readonly OutputColumn[], rows: Iterable<Row>): Iterable<string> {
  const keys = columns.map(({ name }) => JSON.stringify(name));
  let previous: string | undefined;
  yield '[';
  for (const row of rows) {
    if (previous) yield `${previous},`;
    previous = `  {${row.map((value, index) => `${keys[index]}:${JSON.stringify(value)}`).join(',')}}`;
  }
  if (previous) yield previous;
  yield ']';
}

async function tableLines(columns: readonly OutputColumn[], rows: readonly Row[]): Promise<string[]> {
  const { default: stringWidth } = await import('string-width');
  // Control characters in data could move the cursor or recolour the terminal.
  const measured = (value: string): { text: string; width: number } => {
    const text = value.replace(/\p{Cc}/gu, ' ');
    return { text, width: stringWidth(text) };
  };
  const header = columns.map(({ name }) => measured(name));
  const body = rows.map((row) =>
    columns.map(({ show }, at) => measured(show?.(row[at] as never) ?? asText(row[at] ?? ''))),
  );
  const widths = header.map(({ width }, at) =>
    body.reduce((widest, row) => Math.max(widest, row[at]?.width ?? 0), width),
  );
  const rule = widths.map((width) => ({ text: '─'.repeat(width), width }));
  return [header, rule, ...body].map((row) => {
    const cells = row.map(({ text, width }, at) => {
      const padding = ' '.repeat((widths[at] ?? 0) - width);
      return columns[at]?.isNumber ? padding + text : text + padding;
    });
    return cells.join('  ').trimEnd();
  });
}
