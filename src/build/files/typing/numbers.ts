import type { ColumnType } from '../../../sql/column-type.js';
import { raw, type Sql, sql } from '../../../sql/sql.js';
import { hasShape, matches, type Shortcut, type Spelling } from './spelling.js';

// A leading zero marks a code, and so does a plus before many digits, which is a phone number.
const WHOLE = '(?:0|[1-9][0-9]*)';
const PHONE = String.raw`\+[0-9 ]{8,}`;
const SPACE = '[ \u00a0\u2009\u202f]';
const MINUS = '[-−–]';
/** Not every code is here: `AMD 5600` and `PHP 8.1` are no amounts. */
const CODES = 'USD EUR GBP CHF JPY CNY INR CAD AUD NZD SGD HKD MYR SEK NOK DKK PLN CZK HUF BRL MXN ZAR kr zł Kč';
export const CURRENCY = String.raw`(?:US|CA|AU|NZ|HK|MX|[ACRS])\$|\p{Sc}|${CODES.replaceAll(' ', '|')}`;

/** Digits are plain, and fit an exact type, if their number prints as them but for zeros at its end. */
function printsAs(digits: Sql, { family, name, scale }: ColumnType): Shortcut | undefined {
  if (family !== 'exact') return undefined;
  // Past 18 digits, printing is several times slower.
  const value = sql`try_cast(${digits} as ${raw(name.replace(/\(19,(?=\d\))/, '(18,'))})`;
  if (scale === 0) return { value, isRight: (it) => sql`cast(${it} as varchar) = ${digits}`, keepsText: true };
  return { value, isRight: (it) => sql`prefix(cast(${it} as varchar), ${digits}) and not suffix(${digits}, '.')` };
}

/** Takes out just the signs that the examples have. Any other fails the cast. */
function stripping(shape: string, mark: string): NonNullable<Spelling['shortcut']> {
  return (text, type, examples) => {
    const signs = new Set(examples.flatMap((it) => it.match(new RegExp(`${CURRENCY}|[^-0-9${mark}]`, 'gu')) ?? []));
    if (signs.has('+') || !hasShape('[^−–]*[^-−–]', examples)) return undefined;
    const stripped = [...signs].reduce((it, sign) => sql`replace(${it}, ${sign}, ${sign === '(' ? '-' : ''})`, text);
    const plain = printsAs(mark === ',' ? sql`replace(${stripped}, ',', '.')` : stripped, type);
    const hasItsShape = signs.size > 0 ? matches(text, shape) : mark === '.' || sql`not contains(${text}, '.')`;
    return plain && { value: plain.value, isRight: (it) => sql`${plain.isRight(it)} and ${hasItsShape}` };
  };
}

export const PLAIN_NUMBER: Spelling = {
  type: 'number',
  // An exponent needs a point or a sign with it, because 12E3 is more often a code.
  shape: String.raw`-?${WHOLE}|\+[1-9][0-9]{0,6}|[-+]?(?:${WHOLE}?\.[0-9]+(?:[eE][-+]?[0-9]+)?|${WHOLE}[eE][-+][0-9]+)`,
  convert: (text) => text,
  choices: { decimal_mark: 'point' },
  isPlain: true,
  shortcut: printsAs,
};

/** As spreadsheets show them: `$1,234.50`, `1.234,50 €`, `(20.25)` and `12.5%`. */
function formatted(name: 'point' | 'comma'): Spelling[] {
  const [mark, group] = name === 'point' ? ['.', ','] : [',', '.'];
  const thousands = `[1-9][0-9]{0,2}(?:(?:[${group}'’]|${SPACE})[0-9]{3})+`;
  const lakhs = name === 'point' ? '|[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}' : '';
  const digits = `(?:(?:${WHOLE}|${thousands}${lakhs})(?:[${mark}][0-9]+)?|[${mark}][0-9]+)`;
  const [before, after] = [`(?:(?:${CURRENCY})${SPACE}*)`, `(?:${SPACE}*(?:${CURRENCY}))`];
  const amount = `${before}?${digits}${after}?`;
  const negatives = String.raw`${before}${MINUS}${digits}|${before}?${digits}-${after}?|${before}?\(${SPACE}*${amount}${SPACE}*\)${after}?`;
  // Accountants write a zero amount as a dash.
  const zero = `${before}-|-${after}`;

  const sign = (text: Sql): Sql => sql`if(regexp_matches(${text}, ${String.raw`${MINUS}|\(`}), '-', '')`;
  const unsigned = (text: Sql): Sql => sql`replace(regexp_replace(${text}, ${`[^0-9${mark}]+`}, '', 'g'), ',', '.')`;
  const shape = String.raw`(?:${MINUS}|\+)?${amount}|${negatives}|${zero}`;
  const shared = { type: 'number', choices: { decimal_mark: name } } as const;
  return [
    {
      ...shared,
      shape,
      shortcut: stripping(shape, mark),
      convert: (text) =>
        sql`case when not (prefix(${text}, '+') and ${matches(text, PHONE)}) then coalesce(${sign(text)} || nullif(${unsigned(text)}, ''), '0') end`,
    },
    {
      ...shared,
      shape: String.raw`(?:${MINUS}|\+)?${digits}${SPACE}?%|\(${digits}${SPACE}?%\)`,
      convert: (text) => sql`${sign(text)} || regexp_replace('00' || ${unsigned(text)}, '(\\d\\d)(\\.|$)', '.\\1')`,
    },
  ];
}

const WITH_POINT = formatted('point');

export const NUMBERS: readonly Spelling[] = [PLAIN_NUMBER, ...WITH_POINT, ...formatted('comma')];

/** Stored fractions have a point in every language, so they do not show what a typed `1,500` beside them means. */
export const BESIDE_STORED: readonly Spelling[] = [
  PLAIN_NUMBER,
  ...WITH_POINT,
  ...WITH_POINT.map(
    ({ type, shape, convert }): Spelling => ({
      type,
      shape,
      choices: { decimal_mark: 'comma' },
      convert: (text) => sql`case when ${matches(text, `${PLAIN_NUMBER.shape}|[^.,]*,?[^.,]*`)}
        then ${convert(sql`replace(${text}, ',', '.')`)} end`,
    }),
  ),
];
