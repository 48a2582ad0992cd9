import { createReadStream } from 'node:fs';
import { createInterface } from 'node:readline';
import type { Position } from '../../diagnostics/place.js';

/** A mistake in a data file, at a known place or at the first appearance of a value. */
export class DataProblem extends Error {
  readonly hint: string | undefined;
  /** Which of several files it is in. */
  path: string | undefined;
  readonly at: { readonly line: number; readonly column?: number } | { readonly value: string };

  constructor(at: DataProblem['at'], message: string, hint?: string) {
    super(message);
    this.at = at;
    this.hint = hint;
  }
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
export async function locateInFile(path: string, shownAs: string, at: DataProblem['at']): Promise<Position> {
  const value = 'value' in at && new RegExp(`(?<![\\w.])${at.value.replace(/\W/g, '\\$&')}(?!\\w)`);
  let line = 0;
  for await (const sourceLine of linesOf(path)) {
    line++;
    const column = value ? sourceLine.search(value) + 1 : 'line' in at && line === at.line && (at.column ?? 1);
    if (column) return { file: shownAs, line, column, sourceLine };
  }
  return { file: shownAs, line: 1, column: 1, sourceLine: '' };
}
