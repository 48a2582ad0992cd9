import type { FileOptions } from '../../../project/relations.js';
import { raw, type Sql, sql } from '../../../sql/sql.js';
import type { Session } from '../../../warehouse/database.js';
import { type Cells, cell, tidyMany } from '../cells.js';
import { DataProblem, escapedForPattern, quotedValue } from '../data-problem.js';

// Rows that are no data: empty ones, totals, and those that `skip_rows` names.

const GAP = '\x1f';
const WORDS = `(?:grand |sub-? ?)?totals?|(?:sous-)?total(?: général| general| geral)?|totaux|totale|(?:sub)?totaal|totalt|sum|summa|suma|(?:zwischen|gesamt)?summe|gesamt(?:ergebnis)?|insgesamt|razem|celkem|toplam|jumlah|итого|всего|合計|合计|总计|総計|小計|小计|합계`;
const TOTAL_LABEL = `(?i)(?:${WORDS}) ?:?`;
/** `Total for May` and `North Total` are totals only with more signs, since products have such names too. */
export const LEADING_LABEL = `(?i)(?:${WORDS})(?:[ :][^${GAP}]*)?`;
export const LONGER_LABEL = `${LEADING_LABEL}|[^${GAP}]* (?:sub)?total ?:?`;
const FIGURES = String.raw`(?:${GAP}(?:[^\pL${GAP}]*|(?i:n/?a)|[^\pL${GAP}]*\d[^\pL${GAP}]*\pL{1,3}|\pL{1,3}[^\pL${GAP}]*\d[^\pL${GAP}]*))+`;

export const TOTAL_SETTINGS = ['total_rows: skip', 'total_rows: keep'];

/** The rows that are not empty. In one that is no data either, `extra` has its kind and then its values. */
export function markedRows({ names, rows }: Cells, { likeDbt, totalRows, skipRows = [] }: FileOptions): Sql {
  const [cells, start] = [names.map((_, place) => cell(place)), cell(0)];
  const firstFilled = sql`case when ${start} >= '!' and ${start} < '~' then ${start}
    else regexp_extract(concat_ws(${GAP}, ${cells}), ${`[^${GAP}\\p{Zs}][^${GAP}]*`}) end`;
  const skipped = skipRows.map((text) => text.split('*').map(escapedForPattern).join('.*'));
  const isSkipped =
    skipped.length > 0 && sql`regexp_full_match(${tidyMany(raw('first'))}, ${`(?s)${skipped.join('|')}`})`;
  // Most rows of a large file start with a digit, which spares the pattern.
  const hasLabel =
    totalRows !== 'keep' && sql`first >= 'A' and regexp_full_match(first, ${`(?:${LONGER_LABEL})\\p{Zs}*`})`;
  const joined = sql`array_to_string([coalesce(it, '') for it in suspect], ${GAP})`;
  const isFigures = sql`regexp_full_match(${joined}, ${`[ ${GAP}]*[^${GAP}]+${FIGURES}`})`;
  const hasGap = sql`regexp_matches(${joined}, ${`(?:^|${GAP}) *(?:${GAP}|$)`})`;
  // In small letters and a full row, it is more often an entry in a list of words.
  const isBareLabel = sql`regexp_full_match(trim(first), ${TOTAL_LABEL}) and not regexp_matches(first, '^\\p{Ll}')`;
  const isTotal = sql`regexp_matches(${joined}, ${`${GAP}.*\\d`})
    and (regexp_matches(first, ${`(?i)^(?:${WORDS}) ?:`}) or ${isFigures} and (${isBareLabel} or ${hasGap}))`;
  return sql`(
    select ${cells}, case when suspect is null then null
      when ${isSkipped} then ['skipped', trim(first)] || suspect when ${isTotal} then ['total', trim(first)] || suspect end as extra
    from (
      select *, case when ${isSkipped} or ${hasLabel} then [${cells}] end as suspect
      from (select *, ${firstFilled} as first from ${rows}) where ${likeDbt ? true : raw("first <> ''")}))`;
}

const MOST_NAMED = 3;

/** Throws at a total that no setting speaks for. Otherwise resolves to notes on the rows that are left out. */
export async function checkExtraRows(
  session: Session,
  table: Sql,
  extra: Sql,
  { totalRows, skipRows = [] }: FileOptions,
): Promise<string[]> {
  if (totalRows === 'keep' && skipRows.length === 0) return [];
  const kinds = await session.rows<{ kind: string; count: string; labels: string[]; first: (string | null)[] }>(sql`
    select extra[1] as kind, count(*) as count, min(distinct extra[2], ${MOST_NAMED + 1}) as labels, arg_min(extra[3:], row) as first
    from (select ${extra} as extra, row_number() over () as row from ${table} where ${table}.${extra} is not null) group by kind order by kind`);
  return kinds.map(({ kind, count, labels, first }) => {
    const values = first.flatMap((text) => text?.trim().normalize() || []);
    if (kind === 'total' && !totalRows)
      throw new DataProblem(
        { values },
        `The row ${quotedValue(values[0] ?? '')} looks like a total, which would count its rows twice.`,
        { settings: TOTAL_SETTINGS },
      );
    const named = [...labels.slice(0, MOST_NAMED).map(quotedValue), ...(labels.length > MOST_NAMED ? ['…'] : [])];
    return `${count} ${kind === 'total' ? 'total ' : ''}${count === '1' ? 'row was' : 'rows were'} left out: ${named.join(', ')}.`;
  });
}
