import type { FileOptions } from '../../project/relations.js';
import { raw, type Sql, sql } from '../../sql/sql.js';

/** One way of writing numbers, dates or booleans. A column takes the first that fits all its values. */
export interface Spelling {
  /** The value read this way, or null where it does not fit. Numbers come out as plain digits, still text. */
  read(text: Sql): Sql;
  readonly type: 'number' | 'boolean' | 'date' | 'timestamp' | 'timestamptz';
  /** Text that fits needs only a cast, which is much faster than reading it again. */
  readonly isCastable?: boolean;
  /** Spellings that share a setting may both fit a column and disagree about it. */
  readonly choice?: { readonly setting: 'decimal_mark' | 'date_order'; readonly value: string };
}

/** In a column of numbers, dates or booleans these mean "no value". In a column of text they are text. */
const MISSING = ['n/a', 'na', '#n/a', 'null', 'none', 'nan', '\\n'];

// A leading zero marks a code, and so does a plus before many digits, which is a phone number.
const WHOLE = '(0|[1-9][0-9]*)';
const PHONE = String.raw`\+[0-9 ]{8,}`;
const SPACE = String.raw`[ \x{a0}\x{202f}]`;
export const CURRENCY = '[$€£¥₹]';

function matches(text: Sql, pattern: string): Sql {
  return sql`regexp_full_match(${text}, ${pattern})`;
}

const PLAIN_NUMBER: Spelling = {
  type: 'number',
  isCastable: true,
  read(text) {
    // An exponent needs a point or a sign with it, because 12E3 is more often a code.
    const pattern = String.raw`-?${WHOLE}|\+[1-9][0-9]{0,6}|[-+]?(${WHOLE}?\.[0-9]+([eE][-+]?[0-9]+)?|${WHOLE}[eE][-+][0-9]+)`;
    return sql`case when ${matches(text, pattern)} then ${text} end`;
  },
  choice: { setting: 'decimal_mark', value: 'point' },
};

/** Amounts as spreadsheets show them: `$1,234.50`, `1.234,50 €`, `(20.25)`. */
function formattedNumber(value: 'point' | 'comma'): Spelling {
  const [mark, group] = value === 'point' ? ['.', ','] : [',', '.'];
  const thousands = `[1-9][0-9]{0,2}(([${group}'’]|${SPACE})[0-9]{3})+`;
  const lakhs = value === 'point' ? '|[1-9][0-9]?(,[0-9]{2})+,[0-9]{3}' : '';
  const digits = `(${WHOLE}|${thousands}${lakhs})([${mark}][0-9]+)?|[${mark}][0-9]+`;
  const amount = `(${CURRENCY}${SPACE}*)?(${digits})(${SPACE}*${CURRENCY})?`;
  const pattern = String.raw`[-+−]?${amount}|${CURRENCY}${SPACE}*[-−](${digits})|${amount}-|(${CURRENCY}${SPACE}*)?\(${amount}\)`;
  return {
    type: 'number',
    read(text) {
      const sign = sql`if(regexp_matches(${text}, '[-−(]'), '-', '')`;
      const unsigned = sql`replace(regexp_replace(${text}, ${`[^0-9${mark}]`}, '', 'g'), ',', '.')`;
      return sql`case when ${matches(text, pattern)} and not ${matches(text, PHONE)} then ${sign} || ${unsigned} end`;
    },
    choice: { setting: 'decimal_mark', value },
  };
}

const ISO_DAY = '[0-9]{4}[-/][0-9]{1,2}[-/][0-9]{1,2}';
const ISO_TIME = String.raw`[T ][0-9]{1,2}:[0-9]{2}(:[0-9]{2}(\.[0-9]+)?)?`;
const ISO_ZONE = '(Z| UTC| ?[-+][0-9]{2}(:?[0-9]{2})?)';

function iso(type: Spelling['type'], pattern: string): Spelling {
  return {
    type,
    isCastable: true,
    read: (text) => sql`case when ${matches(text, pattern)} then try_cast(${text} as ${raw(type)}) end`,
  };
}

const INSTANT = iso('timestamptz', `${ISO_DAY}(${ISO_TIME}${ISO_ZONE}?)?`);

/** DuckDB takes an offset only straight after the seconds, so `10:00 +02` becomes `10:00:00+02`. */
const LOOSE_INSTANT: Spelling = {
  type: 'timestamptz',
  read: (text) =>
    INSTANT.read(
      sql`regexp_replace(regexp_replace(${text}, '([T ]\\d+:\\d+)([^:\\d])', '\\1:00\\2'), ' ([-+])', '\\1')`,
    ),
};

/** A year of two digits could be in any century, so it stays text. */
function written(days: readonly string[], choice?: Spelling['choice']): Spelling[] {
  const times = ['%H:%M', '%H:%M:%S', '%I:%M %p', '%I:%M:%S %p'];
  const withTimes = days.flatMap((day) => [day, ...times.map((time) => `${day} ${time}`)]);
  return (['date', 'timestamp'] as const).map((type) => ({
    type,
    read: (text) =>
      sql`case when ${matches(text, String.raw`(\w+\W+){2}[0-9]{4}( .*)?`)} then cast(try_strptime(${text}, [${type === 'date' ? days : withTimes}]) as ${raw(type)}) end`,
    ...(choice && { choice }),
  }));
}

const SEPARATORS = ['/', '.', '-'];

const SPELLINGS: readonly Spelling[] = [
  PLAIN_NUMBER,
  formattedNumber('point'),
  formattedNumber('comma'),
  { type: 'boolean', read: (text) => sql`case lower(${text}) when 'true' then true when 'false' then false end` },
  iso('date', ISO_DAY),
  iso('timestamp', `${ISO_DAY}(${ISO_TIME})?`),
  INSTANT,
  LOOSE_INSTANT,
  ...written(
    SEPARATORS.map((it) => `%d${it}%m${it}%Y`),
    { setting: 'date_order', value: 'day_first' },
  ),
  ...written(
    SEPARATORS.map((it) => `%m${it}%d${it}%Y`),
    { setting: 'date_order', value: 'month_first' },
  ),
  ...written(
    ['%b', '%B'].flatMap((month) => [`%d ${month} %Y`, `%d-${month}-%Y`, `${month} %d, %Y`, `${month} %d %Y`]),
  ),
];

/** How the text of one file is read. */
export interface Reading {
  readonly spellings: readonly Spelling[];
  isMissing(text: Sql): Sql;
  readonly likeDbt: FileOptions['likeDbt'];
}

/**
 * A dbt project's models do their own cleaning, of `$5` or `n/a` for one, and would fail on a column that is no longer
 * text.
 */
export function readingOf({ decimalMark, dateOrder, likeDbt }: FileOptions): Reading {
  const chosen = { decimal_mark: decimalMark, date_order: dateOrder };
  const all = SPELLINGS.filter(({ choice }) => !choice || (chosen[choice.setting] ?? choice.value) === choice.value);
  if (!likeDbt) return { spellings: all, likeDbt, isMissing: (text) => sql`lower(${text}) in (${MISSING})` };
  const isDbts = ({ type, isCastable, choice }: Spelling): boolean =>
    Boolean(
      isCastable ||
        type === 'boolean' ||
        (choice && (chosen[choice.setting] || (likeDbt === 'source' && type !== 'number'))),
    );
  const spellings = all.filter(isDbts).map((it) => ({ ...it, read: (text: Sql) => it.read(sql`trim(${text})`) }));
  return { spellings, likeDbt, isMissing: (text) => sql`lower(trim(${text})) in ('', 'null')` };
}
