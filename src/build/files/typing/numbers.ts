import { type Sql, sql } from '../../../sql/sql.js';
import { matches, type Shortcut, type Spelling } from './spelling.js';

// A leading zero marks a code, and so does a plus before many digits, which is a phone number.
const WHOLE = '(?:0|[1-9][0-9]*)';
const PHONE = String.raw`\+[0-9 ]{8,}`;
const SPACE = '[ \u00a0\u2009\u202f]';
const MINUS = '[-−–]';
/** Not every code is here: `AMD 5600` and `PHP 8.1` are no amounts. */
const CODES = 'USD EUR GBP CHF JPY CNY INR CAD AUD NZD SGD HKD MYR SEK NOK DKK PLN CZK HUF BRL MXN ZAR kr zł Kč';
export const CURRENCY = String.raw`(?:US|CA|AU|NZ|HK|MX|[ACRS])\$|\p{Sc}|${CODES.replaceAll(' ', '|')}`;

/** Digits are plain if the number prints as them, but for zeros at its end. */
function printsAs(digits: Sql, type: Sql): Shortcut | undefined {
  if (!/^(bigint|integer|decimal)/i.test(type.text)) return undefined;
  return {
    value: sql`try_cast(${digits} as ${type})`,
    isRight: (value) =>
      /^decimal/i.test(type.text)
        ? sql`prefix(cast(${value} as varchar), ${digits}) and not suffix(${digits}, '.')`
        : sql`cast(${value} as varchar) = ${digits}`,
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
  const shared = { type: 'number', choices: { decimal_mark: name } } as const;
  return [
    {
      ...shared,
      shape: String.raw`(?:${MINUS}|\+)?${amount}|${negatives}|${zero}`,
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

export const NUMBERS: readonly Spelling[] = [PLAIN_NUMBER, ...formatted('point'), ...formatted('comma')];
