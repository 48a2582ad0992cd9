import { each, generator, mapped, where } from './iteration.js';
import { HEAVY_STEP, spend, spendOnText } from './limits.js';
import { itemOf } from './members.js';
import { areEqual, operate, order } from './operators.js';
import { print } from './print.js';
import { asDict, asInteger, asString, type Methods, methods } from './signature.js';
import { fail, unsupported } from './template-error.js';
import { passes } from './tests.js';
import { joined } from './text.js';
import { type Callable, hashOf, isTrue, itemsOf, kindOf, lengthOf, tuple, Undefined, type Value } from './values.js';

/** An item's attribute by a path such as `address.city` or `0`. Without a path, the item. */
export function pick(item: Value, path: Value, fallback: Value = null): Value {
  if (path === null) return item;
  const keys =
    typeof path === 'string' ? path.split('.').map((key) => (/^\d{1,9}$/.test(key) ? BigInt(key) : key)) : [path];
  spend(keys.length * 2);
  return keys.reduce<Value>((owner, key) => {
    const found = itemOf(owner, key);
    return found instanceof Undefined && fallback !== null ? fallback : found;
  }, item);
}

type Key = (item: Value) => Value;

function keyOf(path: Value, isCaseSensitive: Value | undefined): Key {
  return (item) => {
    const key = pick(item, path);
    if (typeof key !== 'string' || isTrue(isCaseSensitive)) return key;
    spendOnText(key.length);
    return key.toLowerCase();
  };
}

function sorted(items: readonly Value[], key: Key, isReversed?: Value): Value[] {
  const sign = isTrue(isReversed) ? -1 : 1;
  return items
    .map((item) => ({ item, rank: key(item) }))
    .sort((a, b) => sign * order(a.rank, b.rank))
    .map(({ item }) => item);
}

function firstOf(items: Iterable<Value>): Value {
  const next = items[Symbol.iterator]().next();
  return next.done ? new Undefined(undefined, () => 'The list is empty.') : next.value;
}

function* backwards(value: Value, length: number): Iterable<Value> {
  const items = Array.isArray(value) ? value : itemsOf(value);
  for (let at = length - 1; at >= 0 && at < items.length; at--) yield items[at] as Value;
}

function reversed(value: Value): Value {
  if (kindOf(value) === 'generator') return itemsOf(value).toReversed();
  return typeof value === 'string' ? itemsOf(value).reverse().join('') : generator(backwards(value, lengthOf(value)));
}

/** `map` and `select` take anything false for an empty list, and look only when they are first read. */
export function* eachIfAny(value: Value): Iterable<Value> {
  if (isTrue(value)) yield* each(value);
}

function selecting(keeps: boolean, byAttribute: boolean): (value: Value) => Callable {
  return (value) =>
    ({ args, keywords }) => {
      if (keywords.size > 0) unsupported('A named argument of a test');
      const [path = fail('The filter needs an attribute.'), test, ...rest] = byAttribute ? args : [null, ...args];
      const holds = (it: Value): boolean => (test === undefined ? isTrue(it) : passes(asString(test), it, rest));
      return generator(where(eachIfAny(value), (item) => holds(pick(item, path)) === keeps));
    };
}

function grouped(value: Value, path: Value, isCaseSensitive: Value): Value[] {
  const key = keyOf(path, isCaseSensitive);
  const groups: Value[][] = [];
  for (const item of sorted(itemsOf(value), key)) {
    const last = groups.at(-1);
    if (last && areEqual(key(last[0] as Value), key(item))) last.push(item);
    else groups.push([item]);
  }
  spend(groups.length * HEAVY_STEP);
  return groups.map((list) => {
    const pair = [pick(list[0] as Value, path), list];
    const item = (it: Value): Value | undefined =>
      typeof it === 'bigint' ? pair.at(Number(it)) : pair[['grouper', 'list'].indexOf(print(it))];
    return { kind: 'group', items: () => pair, item };
  });
}

function* batches(value: Value, size: number): Iterable<Value> {
  let batch: Value[] = [];
  for (const item of each(value)) {
    if (batch.length === size) {
      spend(HEAVY_STEP);
      yield batch;
      batch = [];
    }
    batch.push(item);
  }
  if (batch.length > 0) yield batch;
}

export const LIST_FILTERS: Methods<Value> = new Map([
  ['select', selecting(true, false)],
  ['reject', selecting(false, false)],
  ['selectattr', selecting(true, true)],
  ['rejectattr', selecting(false, true)],
  ...methods<Value>({
    length: (value) => BigInt(lengthOf(value)),
    count: (value) => BigInt(lengthOf(value)),
    list: (value) => [...itemsOf(value)],
    first: (value) => firstOf(each(value)),
    last: (value) => firstOf(backwards(value, lengthOf(value))),
    reverse: reversed,
    'join d? attribute?': (value, [separator = '', path = null]) =>
      joined(each(value), print(separator), (item) => print(pick(item, path))),
    'sum attribute? start?': (value, [path = null, start = 0n]) =>
      itemsOf(value).reduce<Value>((sum, item) => operate('+', sum, pick(item, path)), start),
    'sort reverse? case_sensitive? attribute?': (value, [reverse, byCase, path = null]) => {
      const keys = (typeof path === 'string' ? path.split(',') : [path]).map((it) => keyOf(it, byCase));
      return sorted(itemsOf(value), (item) => keys.map((key) => key(item)), reverse);
    },
    'min case_sensitive? attribute?': (value, [byCase, path = null]) =>
      firstOf(sorted(itemsOf(value), keyOf(path, byCase))),
    'max case_sensitive? attribute?': (value, [byCase, path = null]) =>
      firstOf(sorted(itemsOf(value), keyOf(path, byCase), true)),
    'unique case_sensitive? attribute?': (value, [byCase, path = null]) => {
      const [seen, key] = [new Set<string>(), keyOf(path, byCase)];
      return generator(where(each(value), (item) => seen.size < seen.add(hashOf(key(item))).size));
    },
    'groupby attribute default? case_sensitive?': (value, [path, fallback, byCase]) =>
      fallback === undefined ? grouped(value, path, byCase) : unsupported('The "default" of "groupby"'),
    'batch linecount': (value, [count]) => generator(batches(value, asInteger(count))),
    items: (value) => generator(value instanceof Undefined ? [] : mapped(asDict(value).live(), (it) => tuple([...it]))),
    'dictsort case_sensitive? by? reverse?': (value, [byCase, by = 'key', reverse]) => {
      if (by !== 'key' && by !== 'value') fail('A dict is sorted by "key" or by "value".');
      const pairs = asDict(value).entries();
      return sorted(
        pairs.map((it) => tuple([...it])),
        keyOf(by === 'value' ? 1n : 0n, byCase),
        reverse,
      );
    },
  }),
]);
