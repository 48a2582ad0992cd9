import type { SurveyedColumn } from './survey.js';

export interface Anchor {
  readonly expr: string;
  readonly columns: readonly SurveyedColumn[];
  /** Where the rows are of whole months or years. */
  readonly grains?: readonly string[];
}

export const DATED = /(^|_)(date|datum|fecha|day|time|timestamp|ts|at|on|created|month|period)(_|$)/;
/** Dates of a row, but not of what it records. */
const SIDE_DATES = /birth|dob|updated|modified|loaded|due|expir|ship|deliver|cancel|(^|_)(end|to|until|last)(_|$)/;
const MONTH = /(^|_)(month|monat|mes|mois)$/;
const MONTHLY = ['month', 'quarter', 'year'];

/** The column that dates the rows best, and else SQL that makes a date of numbers or text. */
export function chooseAnchor(columns: readonly SurveyedColumn[]): Anchor | undefined {
  const filled = columns.filter((it) => it.filled > 0);
  const yearOf = (text: string | null): number => Number.parseInt(text ?? '', 10);
  const rank = (it: SurveyedColumn): number[] => [
    Number(yearOf(it.least) >= 1950 && yearOf(it.most) < 2100),
    Number(!SIDE_DATES.test(it.name)),
    it.filled,
  ];
  const [date] = filled
    .filter(({ type }) => ['date', 'timestamp', 'instant'].includes(type.family))
    .sort(
      (a, b) =>
        rank(b)
          .map((it, index) => it - (rank(a)[index] ?? 0))
          .find(Boolean) ?? 0,
    );
  if (date) return { expr: date.expr, columns: [date] };
  return filled.flatMap((it) => inDisguise(it) ?? [])[0] ?? fromParts(filled);
}

function isWithin({ type, least, most }: SurveyedColumn, from: number, to: number): boolean {
  return ['exact', 'float'].includes(type.family) && Number(least) >= from && Number(most) <= to;
}

function inDisguise(column: SurveyedColumn): Anchor | undefined {
  const { expr, name, least, most, longest } = column;
  const as = (sql: string, grains?: string[]): Anchor => ({ expr: sql, columns: [column], ...(grains && { grains }) });
  if (longest === 7 && [least, most].every((it) => /^(19|20)\d\d-(0\d|1[0-2])$/.test(it ?? '')))
    return as(`strptime(${expr}, '%Y-%m')`, MONTHLY);
  if (!DATED.test(name)) return undefined;
  if (isWithin(column, 1950_01_01, 2099_12_31)) return as(`strptime(${expr}::varchar, '%Y%m%d')`);
  if (isWithin(column, 1950_01, 2099_12)) return as(`strptime(${expr}::varchar, '%Y%m')`, MONTHLY);
  // Seconds, milliseconds and a spreadsheet's days, each from about 1990 to 2060.
  if (isWithin(column, 6e8, 3e9)) return as(`to_timestamp(${expr})`);
  if (isWithin(column, 6e11, 3e12)) return as(`to_timestamp(${expr} / 1000)`);
  return isWithin(column, 32_000, 59_000) ? as(`date '1899-12-30' + floor(${expr})::int`) : undefined;
}

function fromParts(columns: readonly SurveyedColumn[]): Anchor | undefined {
  const part = (names: RegExp, from: number, to: number): SurveyedColumn | undefined =>
    columns.find(
      (it) => names.test(it.name) && it.type.scale === 0 && it.type.family === 'exact' && isWithin(it, from, to),
    );
  const year = part(/(^|_)(year|yr|jahr|ano|annee)$/, 1700, 2100);
  const month = year && part(MONTH, 1, 12);
  const day = month && part(/(^|_)(day|date|tag|dia|jour)(_of_month)?$/, 1, 31);
  if (!year) return undefined;
  const named =
    !month && columns.find((it) => MONTH.test(it.name) && /^Apr/.test(it.least ?? '') && /^Sep/.test(it.most ?? ''));
  if (named)
    return {
      expr: `strptime(${year.expr} || left(${named.expr}, 3), '%Y%b')`,
      columns: [year, named],
      grains: MONTHLY,
    };
  return {
    expr: `make_date(${year.expr}, ${month?.expr ?? 1}, ${day?.expr ?? 1})`,
    columns: [year, month, day].filter((it) => it !== undefined),
    ...(!day && { grains: month ? MONTHLY : ['year'] }),
  };
}
