import { spend } from './limits.js';
import { fail, unsupported } from './template-error.js';
import { strip } from './text.js';
import { isNumeric, isThing, kindOf, Undefined, type Value } from './values.js';

// Python's arithmetic, and its reading and rounding of numbers.

type Numeric = bigint | number | boolean;

/** Python prints no more than 4,300. */
const MOST_DIGITS = 4000;
const TOO_LARGE = 10n ** BigInt(MOST_DIGITS);

function tooLarge(): never {
  return fail('The number is past the limit of 4,000 digits.');
}

function finite(value: number): number {
  return Number.isFinite(value) ? value : unsupported('A float that is infinite or not a number');
}

/** Work on a whole number grows faster than its length. */
export function spendOnInteger(value: bigint): void {
  if (BigInt.asIntN(64, value) !== value) spend(value.toString(16).length);
}

export function wholeNumber(digits: string): bigint {
  spend(digits.length);
  return digits.length > MOST_DIGITS ? tooLarge() : BigInt(digits);
}

export function calculate(operator: string, a: Numeric, b: Numeric): bigint | number {
  if (/[/%]/.test(operator) && !b) fail('Division by zero.');
  // Jinja loses the brackets of a negative constant, and then raises its positive.
  if (operator === '**' && (Number(a) < 0 || Object.is(a, -0))) unsupported('A power of a negative number');
  if (typeof a === 'number' || typeof b === 'number' || (operator === '**' && Number(b) < 0))
    return finite(onFloats(operator, Number(a), Number(b)));
  const [x, y] = [BigInt(a), BigInt(b)];
  spendOnInteger(x);
  spendOnInteger(y);
  if (operator === '/') return finite(quotient(x, y));
  const result = onIntegers(operator, x, y);
  spendOnInteger(result);
  return result < TOO_LARGE && -result < TOO_LARGE ? result : tooLarge();
}

function onIntegers(operator: string, a: bigint, b: bigint): bigint {
  if (operator === '+') return a + b;
  if (operator === '-') return a - b;
  if (operator === '*') return a * b;
  if (operator === '**') return a > 1 && Math.log10(Number(a)) * Number(b) > MOST_DIGITS ? tooLarge() : a ** b;
  // Python rounds a quotient down, so a remainder has the sign of the divisor.
  const remainder = ((a % b) + b) % b;
  return operator === '%' ? remainder : (a - remainder) / b;
}

function onFloats(operator: string, a: number, b: number): number {
  if (operator === '**') return power(a, b);
  const remainder = a % b !== 0 && a < 0 !== b < 0 ? (a % b) + b : a % b || 0 * b;
  if (operator === '//') {
    const near = (a - (a % b)) / b - (a % b !== 0 && a < 0 !== b < 0 ? 1 : 0);
    return Math.floor(near) + (near - Math.floor(near) > 0.5 ? 1 : 0) || 0 * (a / b);
  }
  const results = { '+': a + b, '-': a - b, '*': a * b, '/': a / b, '%': remainder };
  return results[operator as keyof typeof results];
}

/** The float nearest to the fraction. */
function quotient(a: bigint, b: bigint): number {
  if (Number.isSafeInteger(Number(a)) && Number.isSafeInteger(Number(b))) return Number(a) / Number(b);
  spend(2000);
  return Number(`${(a * 10n ** 1100n) / b}e-1100`) || 0 * Math.sign(Number(a * b));
}

/** Worked out exactly, since JavaScript's `**` can be off in the last digit. */
function power(base: number, exponent: number): number {
  if (exponent === 0.5) return Math.sqrt(base);
  if (!Number.isInteger(exponent) || Math.abs(exponent) > 1000) unsupported(`The power ${exponent} of a float`);
  let [top, bottom] = [finite(base), 1n];
  while (!Number.isInteger(top)) [top, bottom] = [top * 2, bottom * 2n];
  const times = BigInt(Math.abs(exponent));
  const [a, b] = [BigInt(top) ** times, bottom ** times];
  spendOnInteger(a + b);
  return exponent < 0 ? quotient(b, a) : quotient(a, b);
}

/** Like `toFixed`, but an exact half goes to the even digit, as in Python. */
export function fixed(value: number, decimals: number): string {
  if (!(Math.abs(value) < 1e21) || decimals < 0 || decimals > 20)
    unsupported(`Rounding ${value} to ${decimals} decimals`);
  if (Object.is(value, -0)) return `-${fixed(0, decimals)}`;
  spend(20);
  const exact = value.toFixed(100);
  const cut = exact.indexOf('.') + 1 + decimals;
  const kept = exact.slice(0, cut).replace(/\.$/, '');
  return /^50*$/.test(exact.slice(cut)) && /[02468]$/.test(kept) ? kept : value.toFixed(decimals);
}

export function round(value: Value, decimals: number, method: Value): Value {
  if (!isNumeric(value)) return fail(`A ${kindOf(value)} cannot be rounded.`, 'Use "| float" first.');
  if (method === 'common')
    return typeof value !== 'number' && decimals >= 0 ? BigInt(value) : Number(fixed(Number(value), decimals));
  if (method !== 'ceil' && method !== 'floor') return fail('The method must be "common", "ceil" or "floor".');
  const scale = calculate('**', 10n, BigInt(decimals));
  const scaled = calculate('*', value, scale);
  return calculate('/', typeof scaled === 'number' ? BigInt(Math[method](scaled)) : scaled, scale);
}

/** The text of a number without its space and underscores. */
function digitsOf(text: string): string {
  spend(text.length);
  const digits = strip(text, null).replace(/(?<=\d)_(?=\d)/g, '');
  if (/^[-+]?(inf|infinity|nan)$/i.test(digits) || /(?!\d)\p{Nd}/u.test(digits))
    unsupported(`Reading "${digits.slice(0, 40)}" as a number`);
  return digits;
}

/** Undefined where Python's `float` refuses the value. */
export function floatOf(value: Value): number | undefined {
  if (value instanceof Undefined) return value.fail();
  if (isNumeric(value) || kindOf(value) === 'decimal') return Number(isThing(value) ? value.rank : value);
  const digits = typeof value === 'string' ? digitsOf(value) : '';
  return /^[-+]?(\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?$/i.test(digits) ? Number(digits) : undefined;
}

export function integerOf(value: Value): bigint | undefined {
  if (typeof value === 'bigint') return value;
  const decimal = isThing(value) && value.kind === 'decimal' ? value.text?.().split('.')[0] : undefined;
  const digits = typeof value === 'string' ? digitsOf(value) : (decimal ?? '');
  if (/^[-+]?\d+$/.test(digits)) return wholeNumber(digits);
  const float = floatOf(value);
  return float === undefined ? undefined : BigInt(Math.trunc(finite(float)));
}
