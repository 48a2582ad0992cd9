import type { FileOptions } from '../../project/relations.js';
import { raw, type Sql, sql } from '../../sql/sql.js';
import type { Session } from '../../warehouse/database.js';
import { type Cells, cell, tidy } from './cells.js';
import { DataProblem, escapedForPattern, quotedValue } from './data-problem.js';

// Rows that are no data: empty ones, totals, and those that `skip_rows` names.

const GAP = '\x1f';
const WORDS = `(?:grand |sub-? ?)?totals?|(?:sous-)?total(?: général| general| geral)?|totaux|totale|(?:sub)?totaal|totalt|sum|summa|suma|(?:zwischen|gesamt)?summe|gesamt(?:ergebnis)?|insgesamt|razem|celkem|toplam|jumlah|итого|всего|合計|合计|总计|総計|小計|小计|합계`;
export const TOTAL_LABEL = `(?i)(?:${WORDS}) ?:?`;
/** `North Total` and `Total for May` are totals only in a row with gaps. In a full one they are products. */
const LONGER_LABEL = `(?i)(?:${WORDS})[ :][^${GAP}]*|[^${GAP}]* (?:sub)?total ?:?`;
const FIGURES = String.raw`(?:${GAP}(?:[^\pL${GAP}]*|(?i:n/?a)|[^\pL${GAP}]*\d[^\pL${GAP}]*\pL{1,3}|\pL{1,3}[^\pL${GAP}]*\d[^\pL${GAP}]*))+`;

export const TOTAL_SETTINGS = ['total_rows: skip', 'total_rows: keep'];

/** The rows that are not empty. In one that is no data either, `extra` has its kind and then its values. */
export function markedRows({ names, rows }: Cells, { likeDbt, totalRows, skipRows = [] }: FileOptions): Sql {
  const cells = names.map((_, place) => cell(place));
  const joined = sql`concat_ws(${GAP}, ${cells.map((it) => sql`coalesce(${it}, '')`)})`;
  const isTotal = sql`case when first is null or not regexp_full_match(first, ${`${TOTAL_LABEL}|${LONGER_LABEL}`}) then false
    else regexp_full_match(${joined}, ${`[ ${GAP}]*[^${GAP}]+${FIGURES}`}) and regexp_matches(${joined}, ${`${GAP}.*\\d`})
      and (regexp_full_match(first, ${TOTAL_LABEL}) or regexp_matches(${joined}, ${`(?:^|${GAP}) *(?:${GAP}|$)`})) end`;
  const skipped = skipRows.map((text) => text.split('*').map(escapedForPattern).join('.*'));
  const isSkipped = skipped.length > 0 && sql`regexp_full_match(first, ${`(?s)${skipped.join('|')}`})`;
  const first = sql`coalesce(${cells.map(tidy)})`;
  // Most rows of a large file do, and so are neither empty nor totals.
  const startsWithDigit = sql`coalesce(${cell(0)} >= '0' and ${cell(0)} < ':', false)`;
  const values = (kind: string): Sql => sql`[${[kind, raw('first'), ...cells]}]`;
  return sql`(
    select ${cells}, case when ${isSkipped} then ${values('skipped')} when ${totalRows !== 'keep' && isTotal} then ${values('total')} end as extra
    from (select *, case when not ${startsWithDigit} or ${skipped.length > 0} then ${first} end as first from ${rows})
    where ${likeDbt ? true : sql`case when ${startsWithDigit} then true else ${first} is not null end`})`;
}

const MOST_NAMED = 3;

/** Throws at a total that no setting speaks for. Otherwise resolves to notes on the rows that are left out. */
export async function checkExtraRows(session: Session, extras: Sql, { totalRows }: FileOptions): Promise<string[]> {
  const kinds = await session.rows<{ kind: string; count: string; labels: string[]; first: (string | null)[] }>(sql`
    select extra[1] as kind, count(*) as count, min(distinct extra[2], ${MOST_NAMED + 1}) as labels, arg_min(extra[3:], row) as first
    from (${extras}) where extra is not null group by kind order by kind`);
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
