import { formatPercent } from './format.js';
import { each } from './iteration.js';
import { checkSize, spend, spendOnText } from './limits.js';
import { calculate } from './numbers.js';
import { print } from './print.js';
import { asString } from './signature.js';
import { fail, unsupported } from './template-error.js';
import { orderTexts, repeated, sought } from './text.js';
import { Dict, isNumeric, isThing, kindOf, tuple, Undefined, type Value } from './values.js';

function numberIn(value: Value): bigint | number | undefined {
  if (isThing(value)) return value.kind === 'decimal' ? value.rank : undefined;
  return typeof value === 'boolean' ? BigInt(value) : isNumeric(value) ? value : undefined;
}

/** A range, a row or the keys of a dict. Python has another rule of equality for each. */
function isLikeList(value: Value): boolean {
  return isThing(value) && value.items !== undefined && value.kind !== 'generator';
}

export function areEqual(a: Value, b: Value): boolean {
  spend(1);
  if (typeof a === 'string' && typeof b === 'string') {
    if (a.length === b.length) spendOnText(a.length);
    return a === b;
  }
  if (a !== b && (isLikeList(a) || isLikeList(b)) && [a, b].every((it) => isLikeList(it) || Array.isArray(it)))
    unsupported(`Comparing a ${kindOf(a)} with a ${kindOf(b)}`, 'Use "| list" first.');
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
  spend(1);
  if (Number.isNaN(x) || Number.isNaN(y)) unsupported('The order of a float that is not a number');
  if (x !== undefined && y !== undefined) return sign(x, y);
  if (typeof a === 'string' && typeof b === 'string') return orderTexts(a, b);
  if (Array.isArray(a) && Array.isArray(b) && kindOf(a) === kindOf(b)) {
    const index = a.findIndex((item, at) => at >= b.length || !areEqual(item, b[at] as Value));
    return index === -1 || index >= b.length ? a.length - b.length : order(a[index] as Value, b[index] as Value);
  }
  return isThing(a) && isThing(b) && a.kind === b.kind && a.rank !== undefined
    ? sign(a.rank, b.rank)
    : refuse('<', a, b);
}

function contains(whole: Value, part: Value): boolean {
  if (typeof whole === 'string') return whole.includes(sought(asString(part), whole));
  if (whole instanceof Dict) return whole.get(part) !== undefined;
  for (const item of each(whole)) if (areEqual(item, part)) return true;
  return false;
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
  if (operator === '~') return operate('+', print(a), print(b));
  if (isNumeric(a) && isNumeric(b)) return calculate(operator, a, b);
  if (operator === '%' && typeof a === 'string') return formatPercent(a, b);
  if (operator === '*' && (typeof a === 'bigint' || typeof b === 'bigint')) {
    const [times, part] = typeof a === 'bigint' ? [Number(a), b] : [Number(b), a];
    if (typeof part === 'string') return repeated(part, times);
    if (Array.isArray(part)) return listLike(part, part.length * Math.max(0, times), (at) => part[at % part.length]);
  }
  if (operator === '+' && typeof a === 'string' && typeof b === 'string') {
    checkSize(a.length + b.length);
    return a + b;
  }
  if (operator === '+' && Array.isArray(a) && Array.isArray(b) && kindOf(a) === kindOf(b))
    return listLike(a, a.length + b.length, (at) => (at < a.length ? a[at] : b[at - a.length]));
  const sum = (operator === '+' || operator === '-') && isThing(a) ? a.add?.(b, operator === '+' ? 1 : -1) : undefined;
  return sum ?? refuse(operator, a, b);
}

/** A new list, or a new tuple if the model is one. */
export function listLike(model: Value, length: number, itemAt: (index: number) => Value | undefined): Value[] {
  checkSize(length);
  spend(length);
  const items: Value[] = [];
  for (let index = 0; index < length; index++) items.push(itemAt(index) as Value);
  return kindOf(model) === 'list' ? items : tuple(items);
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
