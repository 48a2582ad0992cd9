import type { ColumnType } from '../sql/column-type.js';
import { type Sql, sql } from '../sql/sql.js';

/** A user's SQL expression that has been checked against a fact's rows. */
export interface Expression {
  /** Safe as an operand of any operator. */
  readonly sql: Sql;
  readonly type: ColumnType;
  /** The columns that it reads, sorted. */
  readonly columns: readonly string[];
  /** A bare column cannot fail, so it can be read on rows that a metric's filter leaves out. */
  readonly isColumn: boolean;
}

export interface Measure {
  readonly value: Expression | undefined;
  readonly where: Expression | undefined;
}

/** A fact as SQL. */
export interface FactRows {
  readonly name: string;
  /** Its model and joins. */
  readonly from: Sql;
  readonly where: Expression | undefined;
  readonly anchorDate: Expression;
  readonly dimensions: ReadonlyMap<string, Expression>;
  /** By the name of the base metric. */
  readonly measures: ReadonlyMap<string, Measure>;
}

export function dayOf({ sql: value, type }: Expression): Sql {
  if (type.family !== 'instant') return sql`cast(${value} as date)`;
  // The plain cast gives the same UTC day, but through a calendar library that is many times slower.
  return sql`case when isfinite(${value}) then cast(make_timestamp(epoch_us(${value})) as date) else cast(${value} as date) end`;
}

/** A dimension's value as text. Equal numbers read alike whatever their type, so facts agree on their slices. */
export function textOf(value: Sql, type: ColumnType): Sql {
  const text = sql`cast(${value} as varchar)`;
  if (type.family === 'timestamp') return sql`replace(${text}, ' ', 'T')`;
  if (type.family === 'instant') return sql`replace(replace(${text}, ' ', 'T'), '+00', 'Z')`;
  if (type.family === 'float') return sql`regexp_replace(cast(${value} + 0 as varchar), '\\.0$', '')`;
  return type.scale > 0 ? sql`rtrim(rtrim(${text}, '0'), '.')` : text;
}
