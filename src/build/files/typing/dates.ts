import { columnType } from '../../../sql/column-type.js';
import { raw, type Sql, sql } from '../../../sql/sql.js';
import { escapedForPattern } from '../data-problem.js';
import { hasShape, read, type Spelling } from './spelling.js';

const ISO_DAY = '[0-9]{4}[-/][0-9]{1,2}[-/][0-9]{1,2}';
const ISO_TIME = String.raw`[T ][0-9]{1,2}:[0-9]{2}(?::[0-9]{2}(?:\.[0-9]+)?)?`;
const ISO_ZONE = '(?:Z| UTC| ?[-+][0-9]{2}(?::?[0-9]{2})?)';

function iso(type: Spelling['type'], shape: string): Spelling {
  const convert = (text: Sql): Sql => sql`try_cast(${text} as ${raw(type)})`;
  return {
    type,
    shape,
    isPlain: true,
    convert,
    shortcut(text, wanted, examples) {
      const [mask, other] = new Set(examples.map((it) => it.replace(/\d/g, '[0-9]')));
      if (!mask || other || wanted.family !== columnType(type.toUpperCase()).family) return undefined;
      return { value: convert(text), isRight: () => sql`${text} glob ${mask}` };
    },
  };
}

const INSTANT = iso('timestamptz', `${ISO_DAY}(?:${ISO_TIME}${ISO_ZONE}?)?`);

/** DuckDB takes an offset only straight after the seconds, so `10:00 +02` becomes `10:00:00+02`. */
const LOOSE_INSTANT: Spelling = {
  type: 'timestamptz',
  shape: INSTANT.shape,
  convert: (text) =>
    read(
      INSTANT,
      sql`regexp_replace(regexp_replace(${text}, '([T ]\\d+:\\d+)([^:\\d])', '\\1:00\\2'), ' ([-+])', '\\1')`,
    ),
};

const PARTS: Readonly<Record<string, string>> = {
  Y: '[0-9]{4}',
  y: '[0-9]{2}',
  b: '[A-Za-z]{3}',
  B: '[A-Za-z]{3,9}',
  A: '[A-Za-z]{6,9}',
  f: '[0-9]{1,6}',
  p: '[AaPp][Mm]',
};

function shapeOf(format: string): string {
  return escapedForPattern(format)
    .replaceAll(' ', '[ \u202f]+')
    .replace(/%(\w)/g, (_, part) => PARTS[part] ?? '[0-9]{1,2}');
}

const CLOCKS = ['%H:%M', '%H:%M:%S', '%H:%M:%S.%f', '%I:%M %p', '%I:%M:%S %p', '%I:%M%p'];
const TIMES = CLOCKS.flatMap((clock) => [` ${clock}`, `, ${clock}`]);

/** Dates in some of strptime's formats, and the same with times. */
function written(days: readonly string[], choices: Spelling['choices'] = {}, dayShape?: string): Spelling[] {
  const anyOf = (formats: readonly string[]): string => `(?:${formats.map(shapeOf).join('|')})`;
  const firstYear = Number(choices.first_year);
  // Whatever century strptime chose, the year is moved into the hundred that were asked for.
  const placed = (time: Sql): Sql =>
    firstYear ? sql`${time} + to_years(100 * cast(ceil((${firstYear} - year(${time})) / 100) as integer))` : time;
  return (['date', 'timestamp'] as const).map((type) => {
    const formats = type === 'date' ? days : ['', ...TIMES].flatMap((time) => days.map((day) => day + time));
    return {
      type,
      choices,
      shape: `${dayShape ?? anyOf(days)}${type === 'date' ? '' : `${anyOf(TIMES)}?`}`,
      convert: (text) =>
        sql`cast(${placed(sql`try_strptime(replace(${text}, ${'\u202f'}, ' '), [${formats}])`)} as ${raw(type)})`,
      shortcut(text, _, examples) {
        const format = formats.find((it) => hasShape(shapeOf(it), examples));
        if (!format || firstYear) return undefined;
        // strptime also takes a year of fewer digits, and makes 1 January 1900 of words such as `epoch`.
        const isRight = (value: Sql): Sql => sql`${value} >= date '1900-01-02'`;
        return { value: sql`cast(try_strptime(${text}, ${format}) as ${raw(type)})`, isRight };
      },
    };
  });
}

const SEPARATORS = ['/', '.', '-'];
const withMonthNames = (year: string): string[] =>
  ['%b', '%B'].flatMap((month) => [
    ...[' ', '-', '/'].map((it) => `%d${it}${month}${it}${year}`),
    `${month} %d, ${year}`,
  ]);

/** With dashes, or with points and single digits, three short numbers are more often a code or a version. */
const SHORT_DATE = String.raw`(?:[0-9]{1,2}/[0-9]{1,2}/[0-9]{2}|[0-9]{2}\.[0-9]{2}\.[0-9]{2})`;
const SHORT_YEAR_FIRST = String.raw`(?:[0-9]{2}/[0-9]{2}/[0-9]{2}|[0-9]{2}\.[0-9]{2}\.[0-9]{2})`;

function withShortYears(firstYear: number): Spelling[] {
  const inOrder = (date_order: string, format: string, shape: string): Spelling[] =>
    written([format, format.replaceAll('/', '.')], { date_order, first_year: String(firstYear) }, shape);
  return [
    ...inOrder('day_first', '%d/%m/%y', SHORT_DATE),
    ...inOrder('month_first', '%m/%d/%y', SHORT_DATE),
    ...inOrder('year_first', '%y/%m/%d', SHORT_YEAR_FIRST),
    ...written(withMonthNames('%y'), { first_year: String(firstYear) }),
  ];
}

/** These agree on the years 00 to 39, so only later ones need the setting. */
const LIKELY_FIRST_YEARS = [1940, 2000];

export function dateSpellings(firstYear: number | undefined): Spelling[] {
  return [
    iso('date', ISO_DAY),
    iso('timestamp', `${ISO_DAY}(?:${ISO_TIME})?`),
    INSTANT,
    LOOSE_INSTANT,
    ...written(
      SEPARATORS.map((it) => `%d${it}%m${it}%Y`),
      { date_order: 'day_first' },
    ),
    ...written(
      SEPARATORS.map((it) => `%m${it}%d${it}%Y`),
      { date_order: 'month_first' },
    ),
    ...written([...SEPARATORS.map((it) => `%Y${it}%m${it}%d`), '%Y年%m月%d日']),
    ...written([...withMonthNames('%Y'), '%b %d %Y', '%B %d %Y', '%A, %B %d, %Y', '%A, %d %B %Y']),
    ...(firstYear ? [firstYear] : LIKELY_FIRST_YEARS).flatMap(withShortYears),
  ];
}
