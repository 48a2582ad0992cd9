import { type Expression, type FactRows, fromClause, onlyWhere } from '../../compiler/rows/fact-rows.js';
import { nested, select } from '../../sql/select.js';
import { sql } from '../../sql/sql.js';
import { relationTable } from '../../store/manifest.js';
import type { Workshop } from '../workshop.js';

const SAMPLED_ROWS = 1_000_000;

/** Whether the values of an expression come twice a day or more. It only picks the quicker of two exact queries. */
export async function repeatsDaily(
  { database }: Workshop,
  rows: Pick<FactRows, 'own' | 'joins' | 'where' | 'anchorDate'>,
  value: Expression | undefined,
  where: Expression | undefined,
): Promise<boolean> {
  const filter = where && onlyWhere(rows.where, where);
  const sample = select({
    columns: [sql`hash(${value?.sql ?? null}, cast(${rows.anchorDate.sql} as date)) as sighting`],
    from: fromClause(relationTable, rows, [rows.where, rows.anchorDate, value, where]),
    where: [rows.where?.sql, filter?.sql],
    limit: SAMPLED_ROWS,
  });
  return (
    (await database.count(sql`select count(*) >= 2 * approx_count_distinct(sighting) from ${nested(sample)}`)) === 1
  );
}
