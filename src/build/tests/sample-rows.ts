import { type Sql, sql } from '../../sql/sql.js';
import type { Session } from '../../warehouse/database.js';

export const SAMPLE_SIZE = 5;
const MOST_COLUMNS = 12;
const ROW_WIDTH = 200;
const LEAST_CELL_WIDTH = 40;

/** A few rows of a query, as a small table for a message. Undefined where it has none. */
export async function sampleRows(session: Session, query: Sql): Promise<string | undefined> {
  const { columns, rows } = await session.script(
    sql`select cast(columns(*) as varchar) from (${query}\n) limit ${SAMPLE_SIZE}`.text,
    (run) => run(),
  );
  return rows.length > 0 ? smallTable([columns.map(({ name }) => name), ...rows]) : undefined;
}

export function smallTable(rows: readonly (readonly unknown[])[]): string {
  const cells = rows.map((row) =>
    row.slice(0, MOST_COLUMNS).map((value) => {
      const text = String(value).replace(/\p{Cc}/gu, ' ');
      const widest = Math.max(LEAST_CELL_WIDTH, Math.floor(ROW_WIDTH / row.length));
      return text.length > widest ? `${text.slice(0, widest - 1)}…` : text;
    }),
  );
  const widthOf = (column: number): number => Math.max(...cells.map((row) => row[column]?.length ?? 0));
  return cells
    .map((row) =>
      row
        .map((text, column) => text.padEnd(widthOf(column)))
        .join('  ')
        .trimEnd(),
    )
    .join('\n');
}
