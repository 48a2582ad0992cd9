import { raw, type Sql, sql } from '../../sql/sql.js';

/** A data file as text, before any column has a type. */
export interface Cells {
  readonly names: readonly string[];
  /** A query with one text column for each name: c0, c1 and so on. */
  readonly query: Sql;
  /** Where commas separate the cells, or the file is JSON, a point in a number is a decimal point. */
  readonly pointIsDecimal: boolean;
  readonly notes: readonly string[];
}

export function cell(index: number): Sql {
  return raw(`c${index}`);
}

/** Spaces around a value are never meant, and an empty cell is a missing value. */
export function tidy(text: Sql): Sql {
  return sql`nullif(trim(${text}), '')`;
}
