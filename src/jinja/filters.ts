import { suggest } from '../diagnostics/nearest-name.js';
import { formatPercent } from './format.js';
import { itemOf } from './members.js';
import { areEqual, operate, order } from './operators.js';
import { fixed, joined, print, printJson } from './print.js';
import { asDict, asInteger, asString } from './signature.js';
import { capitalize, type Methods, methods, replace, strip } from './string-methods.js';
import { checkSize, fail } from './template-error.js';
import { passes } from './tests.js';
import {
  type Call,
  type Callable,
  Dict,
  generator,
  hashOf,
  isNumeric,
  isThing,
  isTrue,
  itemsOf,
  kindOf,
  tuple,
  Undefined,
  type Value,
} from './values.js';

/** An item's attribute by a path such as `address.city` or `0`. Without a path, the item. */
function pick(item: Value, path: Value): Value {
  if (path === null) return item;
  const keys =
    typeof path === 'string' ? path.split('.').map((key) => (/^\d+$/.test(key) ? BigInt(key) : key)) : [path];
  return keys.reduce<Value>(itemOf, item);
}

function keyOf(path: Value, isCaseSensitive: Value | undefined): (item: Value) => Value {
  return (item) => {
    const key = pick(item, path);
    return typeof key === 'string' && !isTrue(isCaseSensitive) ? key.toLowerCase() : key;
  };
}

function sorted(items: readonly Value[], key: (item: Value) => Value, isReversed?: Value): Value[] {
  const compare = (a: Value, b: Value): number => order([key(a)], [key(b)]);
  return items.toSorted((a, b) => (isTrue(isReversed) ? compare(b, a) : compare(a, b)));
}

function itemAt(items: readonly Value[], index: number): Value {
  return items.length > 0 ? (items.at(index) as Value) : new Undefined(undefined, () => 'The list is empty.');
}

function floatOf(value: Value): number | undefined {
  if (value instanceof Undefined) return value.fail();
  if (isNumeric(value) || kindOf(value) === 'decimal') return Number(isThing(value) ? value.rank : value);
  const digits = typeof value === 'string' ? value.trim().replace(/(?<=\d)_(?=\d)/g, '') : '';
  return /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i.test(digits) ? Number(digits) : undefined;
}

function integerOf(value: Value): bigint | undefined {
  if (typeof value === 'bigint') return value;
  const whole =
    (typeof value === 'string' || kindOf(value) === 'decimal') && /^([-+]?\d+)(\.\d*)?$/.exec(print(value).trim());
  if (whole) return BigInt(whole[1] as string);
  const float = floatOf(value);
  return float !== undefined && Number.isFinite(float) ? BigInt(Math.trunc(float)) : undefined;
}

function round(value: Value, decimals: number, method: Value): Value {
  if (!isNumeric(value)) return fail(`A ${kindOf(value)} cannot be rounded.`, 'Use "| float" first.');
  if (method === 'common')
    return typeof value !== 'number' && decimals >= 0 ? BigInt(value) : Number(fixed(Number(value), decimals));
  if (method !== 'ceil' && method !== 'floor') return fail('The method must be "common", "ceil" or "floor".');
  return Math[method](Number(value) * 10 ** decimals) / 10 ** decimals + 0;
}

function selecting(keeps: boolean, byAttribute: boolean): (value: Value) => Callable {
  return (value) =>
    ({ args }) => {
      const [path = null, test, ...rest] = byAttribute ? args : [null, ...args];
      const holds = (it: Value): boolean => (test === undefined ? isTrue(it) : passes(asString(test), it, rest));
      return generator(itemsOf(value ?? []).filter((item) => holds(pick(item, path)) === keeps));
    };
}

function mapping(value: Value): Callable {
  return (call) => {
    const [name, ...args] = call.args;
    const items = itemsOf(value ?? []);
    if (name !== undefined) return generator(items.map((item) => applyFilter(asString(name), item, { ...call, args })));
    const path = call.keywords.get('attribute') ?? fail('"map" needs the name of a filter, or an attribute.');
    const picked = items.map((item) => pick(item, path));
    return generator(picked.map((it) => (it instanceof Undefined ? (call.keywords.get('default') ?? it) : it)));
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
  return groups.map((list) => {
    const pair = [pick(list[0] as Value, path), list];
    const item = (it: Value): Value | undefined =>
      pair[typeof it === 'bigint' ? Number(it) : ['grouper', 'list'].indexOf(print(it))];
    return { kind: 'group', items: () => pair, item };
  });
}

function indent(text: string, width: Value, first: Value, blank: Value): string {
  if (typeof width !== 'string') checkSize(asInteger(width));
  const margin = typeof width === 'string' ? width : ' '.repeat(asInteger(width));
  const lines = text
    .split('\n')
    .map((line, index) => ((index === 0 ? isTrue(first) : line || isTrue(blank)) ? margin + line : line));
  return joined(lines, '\n');
}

const orDefault = (value: Value, [fallback = '', ifFalse]: readonly Value[]): Value =>
  value instanceof Undefined || (isTrue(ifFalse) && !isTrue(value)) ? fallback : value;
const length = (value: Value): Value => BigInt(itemsOf(value).length);

const FILTERS: Methods<Value> = new Map([
  ['map', mapping],
  ['select', selecting(true, false)],
  ['reject', selecting(false, false)],
  ['selectattr', selecting(true, true)],
  ['rejectattr', selecting(false, true)],
  [
    'format',
    (value) =>
      ({ args, keywords }) =>
        formatPercent(print(value), keywords.size > 0 ? new Dict(keywords) : tuple([...args])),
  ],
  ...methods<Value>({
    'default default_value? boolean?': orDefault,
    'd default_value? boolean?': orDefault,
    length,
    count: length,
    string: print,
    safe: print,
    lower: (value) => print(value).toLowerCase(),
    upper: (value) => print(value).toUpperCase(),
    capitalize: (value) => capitalize(print(value)),
    title: (value) => print(value).replace(/[^-\s({[<]+/g, capitalize),
    'trim chars?': (value, [characters = null]) => strip(print(value), characters),
    'replace old new count?': (value, [old, by, count]) =>
      replace(print(value), print(old), print(by), asInteger(count ?? -1n)),
    'indent width? first? blank?': (value, [width = 4n, first, blank]) => indent(asString(value), width, first, blank),
    tojson: (value) => printJson(value, true).replace(/[<>&']/g, (it) => `\\u00${it.charCodeAt(0).toString(16)}`),
    'int default?': (value, [fallback = 0n]) => integerOf(value) ?? fallback,
    'float default?': (value, [fallback = 0]) => floatOf(value) ?? fallback,
    abs: (value) =>
      typeof value === 'number' ? Math.abs(value) : operate('*', value, order(value, 0n) < 0 ? -1n : 1n),
    'round precision? method?': (value, [decimals = 0n, method = 'common']) =>
      round(value, asInteger(decimals), method),
    list: (value) => [...itemsOf(value)],
    first: (value) => itemAt(itemsOf(value), 0),
    last: (value) => itemAt(itemsOf(value), -1),
    reverse: (value) =>
      typeof value === 'string' ? [...value].reverse().join('') : generator(itemsOf(value).toReversed()),
    'join d? attribute?': (value, [separator = '', path = null]) =>
      joined(
        itemsOf(value).map((item) => print(pick(item, path))),
        print(separator),
      ),
    'sum attribute? start?': (value, [path = null, start = 0n]) =>
      itemsOf(value).reduce<Value>((sum, item) => operate('+', sum, pick(item, path)), start),
    'sort reverse? case_sensitive? attribute?': (value, [reverse, byCase, path = null]) => {
      const keys = (typeof path === 'string' ? path.split(',') : [path]).map((it) => keyOf(it, byCase));
      return sorted(itemsOf(value), (item) => keys.map((key) => key(item)), reverse);
    },
    'min case_sensitive? attribute?': (value, [byCase, path = null]) =>
      itemAt(sorted(itemsOf(value), keyOf(path, byCase)), 0),
    'max case_sensitive? attribute?': (value, [byCase, path = null]) =>
      itemAt(sorted(itemsOf(value), keyOf(path, byCase), true), 0),
    'unique case_sensitive? attribute?': (value, [byCase, path = null]) => {
      const [seen, key] = [new Set<string>(), keyOf(path, byCase)];
      return generator(itemsOf(value).filter((item) => seen.size < seen.add(hashOf(key(item))).size));
    },
    'groupby attribute default? case_sensitive?': (value, [path, fallback, byCase]) =>
      fallback === undefined ? grouped(value, path, byCase) : fail('The "default" of "groupby" is not supported.'),
    'batch linecount': (value, [count]) => {
      const [items, size] = [itemsOf(value), Math.max(1, asInteger(count))];
      return generator(items.flatMap((_, index) => (index % size === 0 ? [items.slice(index, index + size)] : [])));
    },
    items: (value) =>
      generator(
        value instanceof Undefined
          ? []
          : asDict(value)
              .entries()
              .map((entry) => tuple([...entry])),
      ),
    'dictsort case_sensitive? by? reverse?': (value, [byCase, by, reverse]) =>
      sorted(
        asDict(value)
          .entries()
          .map((entry) => tuple([...entry])),
        keyOf(by === 'value' ? 1n : 0n, byCase),
        reverse,
      ),
    // dbt's own. They change nothing in SQL, and in YAML each setting reads its value as the type that it needs.
    as_text: (value) => value,
    as_native: (value) => value,
    as_bool: (value) => value,
    as_number: (value) => value,
  }),
]);

export function applyFilter(name: string, value: Value, call: Call): Value {
  const filter =
    FILTERS.get(name) ?? fail(`The Jinja filter "${name}" is not supported.`, suggest(name, FILTERS.keys()));
  return filter(value)(call);
}
