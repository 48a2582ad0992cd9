import { createReadStream } from 'node:fs';
import { createInterface } from 'node:readline';
import type { Position } from '../../diagnostics/place.js';

type Spot =
  | { readonly line: number; readonly column?: number }
  /** The first row that has all these values. */
  | { readonly values: readonly string[] }
  /** The first or last row that has this amount, however it is written. */
  | { readonly amount: string; readonly isLast: boolean };

interface Remedy {
  readonly hint?: string | undefined;
  /** Each of these, as in `date_order: day_first`, would settle it. */
  readonly settings?: readonly string[];
}

/** A mistake in a data file, or a question that its values do not answer. */
export class DataProblem extends Error {
  readonly at: Spot;
  readonly remedy: Remedy;
  /** Which of several files it is in. */
  path: string | undefined;

  constructor(at: Spot, message: string, remedy: Remedy = {}) {
    super(message);
    this.at = at;
    this.remedy = remedy;
  }
}

/** A value as a message shows it. */
export function quotedValue(text: string): string {
  return JSON.stringify(text.length > 60 ? `${text.slice(0, 60)}…` : text);
}

export function escapedForPattern(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
}

export async function* linesOf(path: string, encoding: 'utf8' | 'latin1' = 'utf8'): AsyncIterable<string> {
  const input = createReadStream(path, encoding);
  try {
    yield* createInterface({ input, crlfDelay: Infinity });
  } finally {
    input.destroy();
  }
}

/** Data files can be large, so they are searched only once something is wrong. */
export async function locateInFile(path: string, at: Spot): Promise<Omit<Position, 'file'> | undefined> {
  const columnIn = finderOf(at);
  let [line, found]: [number, Omit<Position, 'file'> | undefined] = [0, undefined];
  for await (const sourceLine of linesOf(path)) {
    const column = columnIn(sourceLine, ++line);
    if (column) found = { line, column, sourceLine };
    if (found && !('isLast' in at && at.isLast)) break;
  }
  return found;
}

/** Gives the column at which a line has what is sought, or 0. */
function finderOf(at: Spot): (text: string, line: number) => number {
  if ('amount' in at) {
    const digits = [...at.amount.replace(/\.0*$|(?<=\.\d+)0+$/, '').replace(/^[-0.]+|\D/g, '')];
    const amount = new RegExp(`(?<![1-9])${digits.join('\\D?')}(?![1-9])`);
    return (text) => text.search(amount) + 1;
  }
  if ('line' in at) return (_, line) => (line === at.line ? (at.column ?? 1) : 0);
  const cells = at.values.map(
    (value) =>
      new RegExp(`${escapedForPattern(value)}(?<=(^|[^\\w\\s.]|\\t)\\s*.{${value.length}})(?=\\s*?($|[^\\w\\s]|\\t))`),
  );
  return (written) => {
    const text = written.normalize();
    return cells.every((cell) => cell.test(text)) ? text.search(cells[0] ?? '') + 1 : 0;
  };
}
