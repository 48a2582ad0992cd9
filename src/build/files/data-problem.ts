import { createReadStream } from 'node:fs';
import { createInterface } from 'node:readline';
import type { Position } from '../../diagnostics/place.js';

/** A mistake in a data file, at a known line or at the first appearance of a value. */
export class DataProblem extends Error {
  readonly hint: string | undefined;
  readonly at: { readonly line: number } | { readonly value: string };

  constructor(at: DataProblem['at'], message: string, hint?: string) {
    super(message);
    this.at = at;
    this.hint = hint;
  }
}

/** Data files can be large, so they are searched only once something is wrong. */
export async function locateInFile(path: string, shownAs: string, at: DataProblem['at']): Promise<Position> {
  const value = 'value' in at && new RegExp(`(?<![\\w.])${at.value.replace(/\W/g, '\\$&')}(?!\\w)`);
  const input = createReadStream(path, 'utf8');
  try {
    let line = 0;
    for await (const sourceLine of createInterface({ input, crlfDelay: Infinity })) {
      line++;
      const index = value ? sourceLine.search(value) : 'line' in at && line === at.line ? 0 : -1;
      if (index !== -1) return { file: shownAs, line, column: index + 1, sourceLine };
    }
    return { file: shownAs, line: 1, column: 1, sourceLine: '' };
  } finally {
    input.destroy();
  }
}
