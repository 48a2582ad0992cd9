import type { ColumnType } from '../../../sql/column-type.js';
import { type Sql, sql } from '../../../sql/sql.js';

export type Setting = 'decimal_mark' | 'date_order' | 'first_year';

/** One way of writing numbers, dates or booleans. A column takes the first that fits all its values. */
export interface Spelling {
  readonly type: 'number' | 'boolean' | 'date' | 'timestamp' | 'timestamptz';
  /** What every value looks like, as a pattern that means the same to JavaScript and to the engine. */
  readonly shape: string;
  /** Of a text with that shape: its value, or null. Numbers come out as plain digits, still text. */
  convert(text: Sql): Sql;
  /** Spellings that differ here may both fit a column and disagree about it. */
  readonly choices?: Readonly<Partial<Record<Setting, string>>>;
  /** How programs write values, and all that dbt understands. */
  readonly isPlain?: boolean;
  /** A cheaper way to values of some type that are written like the examples, for large files. */
  shortcut?(text: Sql, type: ColumnType, examples: readonly string[]): Shortcut | undefined;
}

export interface Shortcut {
  readonly value: Sql;
  /** May be false of a right value, which is then read the long way, but never true of a wrong one. */
  isRight(value: Sql): Sql;
  /** Whether each right value prints as its text. */
  readonly keepsText?: boolean;
}

export function matches(text: Sql, pattern: string): Sql {
  return sql`regexp_full_match(${text}, ${pattern})`;
}

/** The value of any text, or null where it is not written this way. */
export function read(spelling: Spelling, text: Sql): Sql {
  return sql`case when ${matches(text, spelling.shape)} then ${spelling.convert(text)} end`;
}

const patterns = new Map<string, RegExp>();

export function hasShape(shape: string, texts: readonly string[]): boolean {
  const pattern = patterns.get(shape) ?? new RegExp(`^(?:${shape})$`, 'u');
  patterns.set(shape, pattern);
  return texts.every((text) => pattern.test(text));
}
