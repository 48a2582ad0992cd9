import { formatPercent } from './format.js';
import { joined, print } from './print.js';
import { asString } from './signature.js';
import { checkSize, fail } from './template-error.js';
import { Dict, isNumeric, isThing, itemsOf, kindOf, tuple, Undefined, type Value } from './values.js';

function numberIn(value: Value): bigint | number | undefined {
  if (isThing(value)) return value.kind === 'decimal' ? value.rank : undefined;
  return typeof value === 'boolean' ? BigInt(value) : isNumeric(value) ? value : undefined;
}

export function areEqual(a: Value, b: Value): boolean {
  const [x, y] = [numberIn(a), numberIn(b)];
  if (x !== undefined && y !== undefined) return x <= y && x >= y;
  if (a === b || kindOf(a) !== kindOf(b)) return a === b;
  if (Array.isArray(a) && Array.isArray(b))
    return a.length === b.length && a.every((item, index) => areEqual(item, b[index] as Value));
  if (a instanceof Dict && b instanceof Dict)
    return (
      a.size === b.size &&
      a.entries().every(([key, item]) => b.get(key) !== undefined && areEqual(item, b.get(key) as Value))
    );
  if (isThing(a) && isThing(b))
    return a.rank === undefined ? Boolean(a.text) && a.text?.() === b.text?.() : a.rank === b.rank;
  return a instanceof Undefined;
}

/** Below, at or above 0. */
export function order(a: Value, b: Value): number {
  const sign = <Rank>(x: Rank, y: Rank): number => (x < y ? -1 : x > y ? 1 : 0);
  const [x, y] = [numberIn(a), numberIn(b)];
  if (x !== undefined && y !== undefined) return sign(x, y);
  if (typeof a === 'string' && typeof b === 'string') return sign(a, b);
  if (Array.isArray(a) && Array.isArray(b)) {
    const index = a.findIndex((item, at) => at < b.length && !areEqual(item, b[at] as Value));
    return index === -1 ? a.length - b.length : order(a[index] as Value, b[index] as Value);
  }
  return isThing(a) && isThing(b) && a.kind === b.kind && a.rank !== undefined
    ? sign(a.rank, b.rank)
    : refuse('<', a, b);
}

function contains(whole: Value, part: Value): boolean {
  if (typeof whole === 'string') return whole.includes(asString(part));
  return whole instanceof Dict ? whole.get(part) !== undefined : itemsOf(whole).some((item) => areEqual(item, part));
}

export const COMPARISONS: Readonly<Record<string, (a: Value, b: Value) => boolean>> = {
  '==': areEqual,
  '!=': (a, b) => !areEqual(a, b),
  '<': (a, b) => order(a, b) < 0,
  '<=': (a, b) => order(a, b) <= 0,
  '>': (a, b) => order(a, b) > 0,
  '>=': (a, b) => order(a, b) >= 0,
  in: (a, b) => contains(b, a),
  'not in': (a, b) => !contains(b, a),
};

export function operate(operator: string, a: Value, b: Value): Value {
  if (operator === '~') return joined([print(a), print(b)], '');
  if (isNumeric(a) && isNumeric(b)) {
    if (/[/%]/.test(operator) && !b) fail('Division by zero.');
    const isWhole =
      typeof a !== 'number' && typeof b !== 'number' && operator !== '/' && (operator !== '**' || Number(b) >= 0);
    return isWhole ? onIntegers(operator, BigInt(a), BigInt(b)) : onFloats(operator, Number(a), Number(b));
  }
  if (operator === '%' && typeof a === 'string') return formatPercent(a, b);
  if (operator === '*' && (typeof a === 'bigint' || typeof b === 'bigint')) {
    const [times, part] = typeof a === 'bigint' ? [Number(a), b] : [Number(b), a];
    if (typeof part === 'string' || Array.isArray(part)) {
      checkSize(Math.max(1, part.length) * times);
      return concatenate(part, Array(Math.max(0, times)).fill(part));
    }
  }
  if (operator === '+' && (typeof a === 'string' || Array.isArray(a)) && kindOf(a) === kindOf(b)) {
    checkSize(a.length + (b as typeof a).length);
    return concatenate(a, [a, b]);
  }
  const sum = (operator === '+' || operator === '-') && isThing(a) ? a.add?.(b, operator === '+' ? 1 : -1) : undefined;
  return sum ?? refuse(operator, a, b);
}

function concatenate(like: string | Value[], parts: Value[]): Value {
  if (typeof like === 'string') return parts.join('');
  return Object.isFrozen(like) ? tuple(parts.flat()) : parts.flat();
}

const MOST_BITS = 16_384;

function onIntegers(operator: string, a: bigint, b: bigint): bigint {
  if (operator === '+' || operator === '-') return operator === '+' ? a + b : a - b;
  if (operator === '*' || operator === '**') {
    const bits = (value: bigint): number => (value < 0 ? -value : value).toString(2).length - 1;
    if ((operator === '*' ? bits(a) + bits(b) : bits(a) * Number(b)) > MOST_BITS) fail('The number is too large.');
    return operator === '*' ? a * b : a ** b;
  }
  // Python rounds a quotient down, so a remainder has the sign of the divisor.
  const remainder = ((a % b) + b) % b;
  return operator === '%' ? remainder : (a - remainder) / b;
}

function onFloats(operator: string, a: number, b: number): number {
  const remainder = a % b !== 0 && a < 0 !== b < 0 ? (a % b) + b : a % b || 0 * b;
  const results = { '+': a + b, '-': a - b, '*': a * b, '/': a / b, '**': a ** b, '%': remainder };
  return operator === '//' ? Math.round((a - remainder) / b) : results[operator as keyof typeof results];
}

function refuse(operator: string, a: Value, b: Value): never {
  for (const operand of [a, b]) if (operand instanceof Undefined) operand.fail();
  const kinds = [kindOf(a), kindOf(b)];
  const hint = kinds.includes('decimal')
    ? 'Compute it in SQL, or use "| float" first.'
    : kinds.includes('string')
      ? 'Join text with "~", or make a number of it with "| int".'
      : undefined;
  return fail(`"${operator}" cannot be used on a ${kinds[0]} and a ${kinds[1]}.`, hint);
}
