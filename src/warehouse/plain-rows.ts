import type { Column } from '../sql/column-type.js';
import { select } from '../sql/select.js';
import { raw, type Sql, sql } from '../sql/sql.js';
import type { Session } from './database.js';

export interface PlainRows {
  readonly columns: readonly Column[];
  /** A number that a double would change, such as a 19-digit id, is given as its exact text. */
  readonly rows: readonly (readonly unknown[])[];
}

/** The rows of a table or subquery as JSON values. */
export async function readPlainRows(session: Session, from: Sql, limit?: number): Promise<PlainRows> {
  const columns = await session.describe(sql`from ${from}`);
  const values = columns.map(({ type }, index) => {
    const value = raw(`#${index + 1}`);
    // The driver would print an instant in the machine's zone.
    return sql`${type.family === 'instant' ? sql`cast(${value} as varchar)` : value} as ${raw(`c${index}`)}`;
  });
  const found = await session.rows<Record<string, unknown>>(select({ columns: values, from, limit }));
  const rows = found.map((row) =>
    Object.values(row).map((it, at) => (columns[at]?.type.family === 'exact' ? numberIfExact(it) : it)),
  );
  return { columns, rows };
}

function numberIfExact(value: unknown): unknown {
  if (typeof value !== 'string') return value;
  const digits = value.replace(/(\.\d*?)0+$/, '$1').replace(/^[-0.]+|\./g, '');
  return digits.length <= 15 || String(Number(value)) === value ? Number(value) : value;
}
