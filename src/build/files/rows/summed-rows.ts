import type { FileOptions } from '../../../project/relations.js';
import type { Column } from '../../../sql/column-type.js';
import { identifier, type Sql, sql } from '../../../sql/sql.js';
import type { Session } from '../../../warehouse/database.js';
import { DataProblem, quotedValue } from '../data-problem.js';
import { LEADING_LABEL, LONGER_LABEL, TOTAL_SETTINGS } from './extra-rows.js';

// Totals that their label alone does not give away, and that show in their amounts.

interface Found {
  readonly at: DataProblem['at'];
  readonly row: string;
  readonly finding: string;
  /** Picks it, and others of its kind. */
  readonly condition: Sql;
}

/** Notes may stand under a total. */
const LAST_ROWS = 4;
const LABELLED_ROWS = 20;
const LONGEST_GROUP = 200;

/** Throws at such a total, or leaves it out and resolves to a note. */
export async function checkSums(session: Session, table: Sql, { totalRows }: FileOptions): Promise<string[]> {
  const columns = totalRows === 'keep' ? [] : await session.describe(sql`from ${table}`);
  // A column of that name hides the engine's own.
  if (!columns.some(isAmount) || columns.some(({ name }) => /^rowid$/i.test(name))) return [];
  const notes: string[] = [];
  for (const find of [totalOfGroup, totalOfAll]) {
    const found = await find(session, table, columns);
    if (!found) continue;
    if (!totalRows)
      throw new DataProblem(found.at, `The ${found.row} looks like a total: ${found.finding}.`, {
        settings: TOTAL_SETTINGS,
      });
    const others = (await session.run(sql`delete from ${table} where ${found.condition}`)) - 1;
    notes.push(
      `the ${found.row}${others > 0 ? ` and ${others} more like it were` : ' was'} left out as a total: ${found.finding}.`,
    );
  }
  return notes;
}

function isAmount({ type }: Column): boolean {
  return type.family === 'exact' || type.family === 'float';
}

/** Amounts are often rounded one by one, and their total apart. */
function isSumOf(amount: number, sum: number, count: number, { type }: Column): boolean {
  const rounding = type.scale > 0 ? 10 ** -type.scale * Math.sqrt(count) : 0;
  return amount !== 0 && Math.abs(amount - sum) <= Math.min(rounding, Math.abs(sum) / 1000) + Math.abs(sum) * 1e-9;
}

const digitsOf = (amount: number): number =>
  String(amount)
    .replace(/\D/g, '')
    .replace(/^0+|0+$/g, '').length;

/** A row at either end that is half of its column's sum. */
async function totalOfAll(session: Session, table: Sql, columns: readonly Column[]): Promise<Found | undefined> {
  const texts = sql`[${columns.map(({ name }) => sql`cast(${identifier(name)} as varchar)`)}]`;
  const { first, last, count } = await session.row<Record<'first' | 'last' | 'count', number>>(
    sql`select cast(min(rowid) as double) as first, cast(max(rowid) as double) as last, cast(count(*) as double) as count from ${table}`,
  );
  if (count < 3) return undefined;
  const rows = await session.rows<{ id: number; texts: (string | null)[]; hasLabel: boolean | null }>(sql`
    select id, texts, list_bool_or([regexp_full_match(it, ${`${LONGER_LABEL}|all|overall`}) for it in texts]) as "hasLabel"
    from (select cast(rowid as double) as id, ${texts} as texts from ${table} where rowid = ${first} or rowid > ${last - LAST_ROWS}) order by id desc`);
  const each = (value: (column: Sql, of: Column) => Sql | number): Sql =>
    sql`[${columns.map((it) => sql`cast(${value(identifier(it.name), it)} as double)`)}]`;
  const { sums, filled } = await session.row<Record<'sums' | 'filled', number[]>>(sql`
    select ${each((it, of) => (isAmount(of) ? sql`sum(cast(${it} as double))` : 0))} as sums, ${each((it) => sql`count(${it})`)} as filled from ${table}`);

  let below = 0;
  for (const { id, texts: values, hasLabel } of rows) {
    const amounts = columns.flatMap((column, place) =>
      isAmount(column) && values[place] !== null ? { column, place, amount: Number(values[place]) } : [],
    );
    const isAtEnd = id === first || last - id <= below;
    if (amounts.length === 0) below++;
    const summed = amounts.filter(({ column, place, amount }) =>
      isSumOf(amount, (sums[place] ?? 0) - amount, count, column),
    );
    const [best] = summed.sort((a, b) => digitsOf(b.amount) - digitsOf(a.amount));
    if (!best || !isAtEnd) continue;
    const name = identifier(best.column.name);
    const others = await session.row<{ count: number; largest: number }>(sql`
      select cast(count(*) as double) as count, max(abs(cast(${name} as double))) as largest from ${table} where ${name} <> 0 and rowid <> ${id}`);
    const hasGap = values.some((text, place) => text === null && (filled[place] ?? 0) >= count - 1 - below);
    // Among few and round numbers a sum can be an accident, so it takes two signs.
    const signs = [
      hasLabel,
      hasLabel,
      hasGap,
      digitsOf(best.amount) > 2,
      others.count > 2,
      others.count > 2 && summed.length > 1,
      others.count > 9,
    ];
    if (others.count < 2 || signs.filter(Boolean).length < 2 || !(hasLabel || Math.abs(best.amount) > others.largest))
      continue;
    return {
      at: { amount: values[best.place] ?? '', isLast: id !== first },
      row: id === first ? 'first row' : 'last row',
      finding: `${values[best.place]} in column "${best.column.name}" is the sum of the others`,
      condition: sql`rowid = ${id}`,
    };
  }
  return undefined;
}

/** A row such as `Total income` with the sum of the rows just above it. */
async function totalOfGroup(session: Session, table: Sql, columns: readonly Column[]): Promise<Found | undefined> {
  const [labels, amounts] = [columns[0], columns.find(isAmount)];
  if (labels?.type.family !== 'text' || !amounts) return undefined;
  const [label, amount] = [identifier(labels.name), sql`cast(${identifier(amounts.name)} as double)`];
  const condition = sql`regexp_full_match(${label}, ${LEADING_LABEL})`;
  const rows = await session.rows<{ id: string; text: string; amount: number }>(
    sql`select rowid as id, ${label} as text, ${amount} as amount from ${table} where ${condition} and ${amount} <> 0 limit ${LABELLED_ROWS}`,
  );
  for (const row of rows.filter((it) => digitsOf(it.amount) > 1 && Math.abs(it.amount) >= 100)) {
    const above = await session.rows<{ sum: number }>(sql`
      select sum(${amount}) over (order by rowid desc) as sum from ${table}
      where rowid between ${Number(row.id) - LONGEST_GROUP} and ${Number(row.id) - 1} order by rowid desc`);
    if (!above.some(({ sum }, index) => index > 0 && isSumOf(row.amount, sum, index, amounts))) continue;
    const finding = `${row.amount} in column "${amounts.name}" is the sum of the rows above`;
    return { at: { values: [row.text] }, row: `row ${quotedValue(row.text)}`, finding, condition };
  }
  return undefined;
}
