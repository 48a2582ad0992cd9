import type { FileOptions } from '../../project/relations.js';
import type { Column } from '../../sql/column-type.js';
import { identifier, type Sql, sql } from '../../sql/sql.js';
import type { Session } from '../../warehouse/database.js';
import { DataProblem } from './data-problem.js';
import { TOTAL_LABEL, TOTAL_SETTINGS } from './extra-rows.js';

/** How many amounts must add up to the last before it is no accident, by what else speaks for a total. */
const FEWEST = { withLabel: 2, withGap: 3, alone: 10 };
/** Amounts are often rounded one by one, and their total apart. */
const TOLERANCE = 1e-4;

/** A total that no label gives away shows in its amount. Throws at one, or leaves it out and resolves to a note. */
export async function checkLastRow(
  session: Session,
  table: Sql,
  { totalRows }: FileOptions,
): Promise<string | undefined> {
  const columns = totalRows === 'keep' ? [] : await session.describe(sql`from ${table}`);
  const amounts = columns.filter(({ type }) => type.family === 'exact' || type.family === 'float');
  // A column of that name hides the engine's own.
  if (amounts.length === 0 || columns.some(({ name }) => /^rowid$/i.test(name))) return undefined;
  const lastId = sql`(select max(rowid) from ${table})`;
  const perColumn = (of: readonly Column[], value: (column: Sql) => Sql): Sql =>
    sql`[${of.map(({ name }) => value(identifier(name)))}]`;
  const [last] = await session.rows<{ id: string; texts: (string | null)[]; hasLabel: boolean | null }>(sql`
    select id, texts, list_bool_or([regexp_full_match(it, ${TOTAL_LABEL}) for it in texts]) as "hasLabel"
    from (select rowid as id, ${perColumn(columns, (it) => sql`cast(${it} as varchar)`)} as texts from ${table} where rowid = ${lastId})`);
  if (!last) return undefined;
  const blanks = columns.filter((_, place) => last.texts[place] === null);
  const above = await session.row<{
    sums: (number | null)[];
    largest: number[];
    counts: number[];
    gaps: boolean[];
  }>(sql`
    select ${perColumn(amounts, (it) => sql`sum(cast(${it} as double))`)} as sums,
      ${perColumn(amounts, (it) => sql`greatest(cast(max(${it}) as double), -cast(min(${it}) as double))`)} as largest,
      ${perColumn(amounts, (it) => sql`cast(count_if(${it} <> 0) as double)`)} as counts,
      ${perColumn(blanks, (it) => sql`count(${it}) = count(*)`)} as gaps
    from ${table} where rowid < ${BigInt(last.id)}`);
  const fewest = last.hasLabel ? FEWEST.withLabel : above.gaps.includes(true) ? FEWEST.withGap : FEWEST.alone;
  const summed = amounts.find((column, index) => {
    const [amount, sum] = [Number(last.texts[columns.indexOf(column)]), above.sums[index] ?? 0];
    const standsOut = last.hasLabel || Math.abs(amount) > (above.largest[index] ?? 0);
    return (
      amount !== 0 &&
      standsOut &&
      (above.counts[index] ?? 0) >= fewest &&
      Math.abs(amount - sum) <= TOLERANCE * Math.abs(sum)
    );
  });
  if (!summed) return undefined;
  const finding = `${last.texts[columns.indexOf(summed)]} in column "${summed.name}" is the sum of the rows above`;
  if (!totalRows)
    throw new DataProblem('last row', `The last row looks like a total: ${finding}.`, { settings: TOTAL_SETTINGS });
  await session.run(sql`delete from ${table} where rowid = ${BigInt(last.id)}`);
  return `the last row was left out as a total: ${finding}.`;
}
