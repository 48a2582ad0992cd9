import { join, raw, type Sql, sql } from '../sql/sql.js';

// Arithmetic stays exact for as long as it can, so that amounts which net to zero give 0 and not 1e-13,
// and a rate over them null and not 4e13. Only what cannot be exact becomes floating point.

/** A 38-digit SQL number over a constant whole divisor: `a / 12` and `a * 0.1` lose nothing. */
interface Exact {
  readonly kind: 'exact';
  readonly sql: Sql;
  readonly divisor: bigint;
  /** Digits after the point. */
  readonly scale: number;
  /** The size that `sql` is taken to stay under, which decides whether a result still fits. */
  readonly bound: number;
  /** The value of `sql`, where it is a constant. */
  readonly constant?: bigint;
  readonly isSum?: boolean;
}

interface Float {
  readonly kind: 'float';
  readonly sql: Sql;
  /** Infinity and NaN are turned to null late, just before they could vanish into a finite result. */
  readonly isFinite: boolean;
  readonly isSum?: boolean;
}

export type Value = Exact | Float;

const LARGEST_AMOUNT = 1e15;
const MOST_DIGITS = 38;
const LARGEST_DIVISOR = 10n ** 15n;

export function exact(value: Sql, scale: number): Value {
  return { kind: 'exact', sql: value, divisor: 1n, scale, bound: LARGEST_AMOUNT };
}

export function float(value: Sql): Value {
  return { kind: 'float', sql: value, isFinite: false };
}

export function literal(number: number): Value {
  const [, whole = '0', decimals = '', exponent = '0'] =
    /^(\d+)(?:\.(\d+))?(?:e([+-]\d+))?$/.exec(String(number)) ?? [];
  const shift = BigInt(Number(exponent) - decimals.length);
  const digits = BigInt(whole + decimals);
  const value = shift < 0 ? fraction(digits, 10n ** -shift) : fraction(digits * 10n ** shift, 1n);
  return fits(value) ? value : { kind: 'float', sql: double(sql`${String(number)}`), isFinite: true };
}

/** The same number, read from somewhere else. */
export function storedAs(value: Value, column: Sql): Value {
  return { ...value, sql: column, isSum: false };
}

export function negate(value: Value): Value {
  return multiply(fraction(-1n, 1n), value);
}

export function add(left: Value, operator: '+' | '-', right: Value): Value {
  const combine = (a: Sql, b: Sql): Sql => sql`${a} ${raw(operator)} ${b}`;
  const [a, b] = commonDivisor([left, right]) ?? [];
  if (a?.constant !== undefined && b?.constant !== undefined) {
    return fraction(operator === '+' ? a.constant + b.constant : a.constant - b.constant, a.divisor);
  }
  if (a && b) return { ...enclosing([a, b], combine(a.sql, grouped(b))), bound: a.bound + b.bound, isSum: true };
  return { ...float(combine(toFloat(left).sql, grouped(toFloat(right)))), isSum: true };
}

export function multiply(left: Value, right: Value): Value {
  if (left.kind === 'exact' && right.kind === 'exact') {
    const product = exactProduct(left, right);
    if (fits(product)) return product;
  }
  return float(sql`${grouped(toFloat(left))} * ${tight(toFloat(right).sql)}`);
}

/** The SQL of `right` may be repeated, as may that of the operands of every function below. */
export function divide(left: Value, right: Value): Value {
  if (left.kind === 'exact' && right.kind === 'exact' && right.constant) {
    const quotient = exactProduct(left, fraction(right.divisor, right.constant));
    if (fits(quotient)) return quotient;
  }
  return float(sql`${grouped(toFloat(left))} / nullif(${finite(right)}, 0)`);
}

export function power(base: Value, exponent: Value): Value {
  return float(sql`power(${finite(base)}, ${finite(exponent)})`);
}

export function choose(name: 'abs' | 'least' | 'greatest' | 'coalesce', operands: readonly Value[]): Value {
  // Constants alone would be 32-bit integers, too narrow to go on with.
  const exacts = operands.some((it) => it.kind === 'exact' && it.constant === undefined) && commonDivisor(operands);
  const values = exacts ? atOneScale(exacts) : operands.map(finite);
  let result = sql`${raw(name)}(${values})`;
  if (name === 'least' || name === 'greatest') {
    // DuckDB's own skip nulls.
    result = sql`case when ${join(
      values.map((it) => sql`${it} is not null`),
      ' and ',
    )} then ${result} end`;
  }
  return exacts ? enclosing(exacts, result) : { kind: 'float', sql: result, isFinite: true };
}

/** The double that the cube shows. Adding 0 turns -0 into 0. */
export function published(value: Value): Sql {
  return value.kind === 'exact' ? finite(value) : sql`${finite(value)} + 0`;
}

function finite(value: Value): Sql {
  const { sql: number, isFinite: isSafe } = toFloat(value);
  return isSafe ? number : sql`case when isfinite(${number}) then ${number} end`;
}

function toFloat(value: Value): Float {
  if (value.kind === 'float') return value;
  const number = value.divisor === 1n ? double(value.sql) : sql`${double(value.sql)} / ${value.divisor}`;
  return { kind: 'float', sql: number, isFinite: true };
}

function fraction(numerator: bigint, divisor: bigint): Exact {
  const common = gcd(numerator, divisor) * (divisor < 0 ? -1n : 1n);
  const constant = numerator / common;
  return {
    kind: 'exact',
    sql: sql`${constant}`,
    constant,
    divisor: divisor / common,
    scale: 0,
    bound: Math.abs(Number(constant)),
  };
}

function exactProduct(a: Exact, b: Exact): Exact {
  if (a.constant !== undefined && b.constant !== undefined)
    return fraction(a.constant * b.constant, a.divisor * b.divisor);
  const factors = [a, b].filter((factor) => factor.constant !== 1n);
  return {
    kind: 'exact',
    sql: join(factors.map(grouped), ' * '),
    divisor: a.divisor * b.divisor,
    scale: a.scale + b.scale,
    bound: a.bound * b.bound,
  };
}

/** The values over one divisor, if they and their sum all stay exact. */
function commonDivisor(values: readonly Value[]): Exact[] | undefined {
  if (!values.every((value) => value.kind === 'exact')) return undefined;
  const divisor = values.reduce((multiple, it) => (multiple * it.divisor) / gcd(multiple, it.divisor), 1n);
  const scaled = values.map((it) => {
    return it.divisor === divisor
      ? it
      : { ...exactProduct({ ...it, divisor: 1n }, fraction(divisor / it.divisor, 1n)), divisor };
  });
  const bound = scaled.reduce((sum, it) => sum + it.bound, 0);
  return fits({ ...enclosing(scaled, raw('')), bound }) ? scaled : undefined;
}

/** Asked to choose between two 38-digit numbers, DuckDB would round both to the fewer decimals. */
function atOneScale(values: readonly Exact[]): Sql[] {
  const scale = Math.max(...values.map((it) => it.scale));
  return values.map((it) =>
    it.scale === scale || it.constant === 0n ? it.sql : sql`cast(${it.sql} as decimal(38, ${scale}))`,
  );
}

function enclosing(values: readonly Exact[], result: Sql): Exact {
  return {
    kind: 'exact',
    sql: result,
    divisor: values[0]?.divisor ?? 1n,
    scale: Math.max(...values.map((it) => it.scale)),
    bound: Math.max(...values.map((it) => it.bound)),
  };
}

function fits({ bound, scale, divisor }: Exact): boolean {
  return Math.max(bound, 1) * 10 ** scale < 10 ** MOST_DIGITS && divisor <= LARGEST_DIVISOR;
}

function gcd(a: bigint, b: bigint): bigint {
  if (b !== 0n) return gcd(b, a % b);
  return a < 0 ? -a : a;
}

function grouped(value: Value): Sql {
  return value.isSum ? sql`(${value.sql})` : value.sql;
}

/** Floating point is not associative, so the right side of a product keeps its brackets. */
function tight(value: Sql): Sql {
  return / [-+*/] /.test(value.text) ? sql`(${value})` : value;
}

function double(value: Sql): Sql {
  return sql`cast(${value} as double)`;
}
