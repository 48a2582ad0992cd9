import type { FileOptions } from '../../../project/relations.js';
import { type ColumnType, columnType } from '../../../sql/column-type.js';
import { raw, type Sql, sql } from '../../../sql/sql.js';
import type { Fit } from './choose-spellings.js';
import type { Profile } from './evidence.js';
import { matches, read } from './spelling.js';
import type { Reading } from './spellings.js';

/** How the text of one column becomes its values. */
export type Typing =
  | { readonly kind: 'text' }
  /** No value has been met yet. */
  | { readonly kind: 'empty' }
  | Typed;

export interface Typed {
  readonly kind: 'typed';
  readonly type: ColumnType;
  /** Undefined where only the declared type says how to read it. */
  readonly fit: Fit | undefined;
  readonly isDeclared: boolean;
}

/** A bare `numeric` names no digits. DuckDB takes it for three decimals, and it gets more here if the values have them. */
export type Declared = ColumnType | 'numeric';

const MOST_DECIMALS = 18;
/** Past these decimals, values were mostly printed from doubles, which gives at most these digits. */
const PRINTED = { decimals: 12, digits: 17 };
/** Up to here a double keeps the cents. */
const WHOLE_DIGITS_OF_A_DOUBLE = 12;
const EXACT_DIGITS_OF_A_DOUBLE = 15;
const TYPE_NAMES = { boolean: 'BOOLEAN', date: 'DATE', timestamp: 'TIMESTAMP', timestamptz: 'TIMESTAMPTZ' };

export function typingOf(fit: Fit | undefined, declared: Declared | undefined, { likeDbt }: FileOptions): Typing {
  if (declared === 'numeric') {
    const scale = Math.min(Math.max(3, fit?.profile.neededDecimals ?? 0), MOST_DECIMALS);
    return { kind: 'typed', fit, type: columnType(`DECIMAL(${15 + scale},${scale})`), isDeclared: true };
  }
  if (declared)
    return declared.name === 'VARCHAR' ? { kind: 'text' } : { kind: 'typed', fit, type: declared, isDeclared: true };
  const name =
    fit && (fit.spelling.type === 'number' ? numberType(fit.profile, likeDbt) : TYPE_NAMES[fit.spelling.type]);
  return name ? { kind: 'typed', fit, type: columnType(name), isDeclared: false } : { kind: 'text' };
}

/** Undefined for what stays text: a run of digits too long for any exact type, or amounts in several currencies. */
function numberType(profile: Profile, likeDbt: FileOptions['likeDbt']): string | undefined {
  const { wholeDigits, decimals, hasExponent, fitsInteger, fitsBigint, currencies } = profile;
  if (currencies.length > 1) return undefined;
  // A spreadsheet has shortened some of these ids, and a double would change the rest.
  if (hasExponent) return wholeDigits > EXACT_DIGITS_OF_A_DOUBLE ? undefined : 'DOUBLE';
  if (wholeDigits > 38) return undefined;
  // What dbt would make of the column, unless that would lose digits.
  if (likeDbt === 'seed' && fitsInteger) return 'INTEGER';
  if (likeDbt && decimals > 0 && wholeDigits <= WHOLE_DIGITS_OF_A_DOUBLE) return 'DOUBLE';
  if (decimals > MOST_DECIMALS || wholeDigits + decimals > 38) return 'DOUBLE';
  if (decimals > PRINTED.decimals && profile.significantDigits <= PRINTED.digits) return 'DOUBLE';
  if (decimals === 0 && fitsBigint) return 'BIGINT';
  // 64-bit decimals are faster, but a product of two overflows early if they have many decimals.
  if (wholeDigits + decimals <= 18 && decimals <= 4) return `DECIMAL(18,${decimals})`;
  // No wider than needed: where two types would together pass 38 digits, DuckDB drops decimals.
  return `DECIMAL(${Math.max(19, wholeDigits + decimals)},${decimals})`;
}

/** Beyond fitting the type's range, what some digits must meet so that `numberType` would still choose it. */
export function keepsNumberType(typed: Typed, { likeDbt }: FileOptions, digits: Sql): Sql {
  const { type, fit } = typed;
  if (type.family === 'exact')
    return sql`strlen(split_part(${digits}, '.', 2)) <= ${type.scale} and not contains(lower(${digits}), 'e')`;
  if (!fit || fit.profile.hasExponent || fit.profile.decimals > MOST_DECIMALS)
    return sql`strlen(${digits}) <= ${EXACT_DIGITS_OF_A_DOUBLE} or instr(${digits}, '.') between 1 and ${EXACT_DIGITS_OF_A_DOUBLE}`;
  if (likeDbt) return sql`abs(${castTo(typed, digits)}) < 1e${WHOLE_DIGITS_OF_A_DOUBLE}`;
  return sql`strlen(${digits}) <= ${PRINTED.digits + 1} or ${matches(digits, String.raw`-?0\.0*\d{1,17}|-.{18}`)}`;
}

/** A tidy text in the form that its type is cast from, or null. */
export function castable({ fit }: Typed, { isMissing }: Reading, text: Sql): Sql {
  return fit ? read(fit.spelling, text) : sql`case when not ${isMissing(text)} then ${text} end`;
}

export function castTo({ type }: Typed, castable: Sql): Sql {
  return sql`try_cast(${castable} as ${raw(type.name)})`;
}

/** The type of a column once all its values are known. dbt takes one without any for integers. */
export function finalType(typing: Typing, { likeDbt }: FileOptions): Sql {
  if (typing.kind === 'typed') return raw(typing.type.name);
  return raw(typing.kind === 'empty' && likeDbt === 'seed' ? 'INTEGER' : 'VARCHAR');
}

/** The value of a text that is known to fit, and is as a column of text would hold it. */
export function typedValue(
  { options, isMissing }: Reading & { readonly options: FileOptions },
  typing: Typing,
  written: Sql,
  mayBeMissing = true,
): Sql {
  if (typing.kind !== 'typed') return sql`try_cast(${written} as ${finalType(typing, options)})`;
  const text = options.likeDbt ? sql`nullif(trim(${written}), '')` : written;
  const value = castTo(typing, typing.fit?.spelling.convert(text) ?? text);
  return mayBeMissing ? sql`case when not ${isMissing(text)} then ${value} end` : value;
}

/** A declared type must hold every value. A plain cast would round 19.99 to 20. */
export function isLost(typed: Typed, castable: Sql): Sql {
  const double = sql`cast(${castTo(typed, castable)} as double)`;
  const isRounded =
    typed.type.family === 'exact' && sql`abs(try_cast(${castable} as double) - ${double}) > 1e-15 * abs(${double})`;
  return sql`(${castTo(typed, castable)} is null or coalesce(${isRounded}, false))`;
}
