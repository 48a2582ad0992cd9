import { mapped } from './iteration.js';
import { checkSize, spend, spendOnText } from './limits.js';
import { areEqual, listLike, order } from './operators.js';
import { print, represent } from './print.js';
import { asInteger, entriesOf, type Methods, methods } from './signature.js';
import { STRING_METHODS } from './string-methods.js';
import { fail, unsupported } from './template-error.js';
import { charactersOf } from './text.js';
import { Dict, isNumeric, isThing, isTrue, itemsOf, kindOf, tuple, Undefined, type Value } from './values.js';

/** Replaces items from an index on, and pays for moving those after them. */
function splice(list: Value[], index: number, removed: number, ...added: Value[]): Value | undefined {
  spend(Math.max(0, index < 0 ? Math.min(-index, list.length) : list.length - index) / 8);
  return list.splice(index, removed, ...added)[0];
}

function indexIn(list: readonly Value[], value: Value): number {
  const index = list.findIndex((item) => areEqual(item, value));
  return index === -1 ? fail(`${represent(value)} is not in the list.`) : index;
}

const TUPLE_METHODS: Methods<Value[]> = new Map(
  methods<Value[]>({
    'index value': (list, [value]) => BigInt(indexIn(list, value)),
    'count value': (list, [value]) => BigInt(list.filter((item) => areEqual(item, value)).length),
  }),
);

const LIST_METHODS: Methods<Value[]> = new Map([
  ...TUPLE_METHODS,
  ...methods<Value[]>({
    'append value': (list, [value]) => void list.push(value),
    'extend items': (list, [items]) => {
      const added = [...itemsOf(items)];
      checkSize(list.length + added.length);
      for (const item of added) list.push(item);
      return null;
    },
    'insert index value': (list, [index, value]) => splice(list, asInteger(index), 0, value),
    'remove value': (list, [value]) => void splice(list, indexIn(list, value), 1),
    'pop index?': (list, [index = -1n]) =>
      list.at(asInteger(index)) === undefined ? fail('The list has no such item.') : splice(list, asInteger(index), 1),
    'sort reverse?': (list, [reverse]) => void list.sort((a, b) => (isTrue(reverse) ? order(b, a) : order(a, b))),
    reverse: (list) => void itemsOf(list).reverse(),
    clear: (list) => void list.splice(0),
    copy: (list) => [...itemsOf(list)],
  }),
]);

/** Python's views of a dict follow its changes, and can be looped over, but not indexed or printed as lists. */
function view(dict: Dict, partOf: (entry: readonly [Value, Value]) => Value): Value {
  return { kind: 'view of a dict', items: () => dict.entries().map(partOf), each: () => mapped(dict.live(), partOf) };
}

function orElse(value: Value | undefined, fallback: Value): Value {
  return value === undefined ? fallback : value;
}

const DICT_METHODS: Methods<Dict> = new Map([
  [
    'update',
    (dict) => (call) => {
      for (const [key, value] of entriesOf(call)) dict.set(key, value);
      return null;
    },
  ],
  ...methods<Dict>({
    keys: (dict) => view(dict, ([key]) => key),
    values: (dict) => view(dict, ([, value]) => value),
    items: (dict) => view(dict, (entry) => tuple([...entry])),
    'get key default?': (dict, [key, fallback = null]) => orElse(dict.get(key), fallback),
    'setdefault key default?': (dict, [key, fallback = null]) => {
      dict.set(key, orElse(dict.get(key), fallback));
      return dict.get(key);
    },
    'pop key default?': (dict, [key, fallback]) => {
      const value = orElse(dict.get(key), fallback);
      dict.delete(key);
      return value === undefined ? fail(`The dict has no key ${represent(key)}.`) : value;
    },
    clear: (dict) => void itemsOf(dict).map((key) => dict.delete(key)),
    copy: (dict) => new Dict(dict.entries()),
  }),
]);

/** Python has these too. Taken for undefined, they would render something else. */
const LEFT_OUT = {
  string: `casefold center encode expandtabs format_map isascii isdecimal isidentifier isprintable isspace istitle
    maketrans rindex rpartition swapcase translate`.split(/\s+/),
  number: `as_integer_ratio bit_count bit_length conjugate denominator from_bytes fromhex hex imag is_integer numerator
    real to_bytes`.split(/\s+/),
  dict: ['fromkeys', 'popitem'],
};

function methodOf(owner: Value, name: string): Value | undefined {
  const leftOut = LEFT_OUT[isNumeric(owner) ? 'number' : owner instanceof Dict ? 'dict' : 'string'];
  const isSpecial = name.startsWith('__') && name.endsWith('__');
  if (isSpecial || typeof owner === 'function' || (leftOut.includes(name) && !Array.isArray(owner) && owner !== null))
    unsupported(`"${name}" of a ${kindOf(owner)}`);
  if (typeof owner === 'string') return STRING_METHODS.get(name)?.(owner);
  if (Array.isArray(owner)) return (Object.isFrozen(owner) ? TUPLE_METHODS : LIST_METHODS).get(name)?.(owner);
  return owner instanceof Dict ? DICT_METHODS.get(name)?.(owner) : undefined;
}

/** `owner.name`: a method or an attribute, or else an item. */
export function attributeOf(owner: Value, name: string): Value {
  if (owner instanceof Undefined) return owner.fail();
  spendOnText(name.length);
  const found = isThing(owner) ? owner.attribute?.(name) : methodOf(owner, name);
  if (found !== undefined) return found;
  const item = owner instanceof Dict ? owner.get(name) : isThing(owner) ? owner.item?.(name) : undefined;
  if (item !== undefined) return item;
  // dbt's own object may well have it, so taking it for undefined could render something else.
  if (isThing(owner)) unsupported(`"${name}" of ${owner.kind}`);
  return new Undefined(name, () => `A ${kindOf(owner)} has no such attribute here.`);
}

/** `owner[key]`: an item, or else a method or an attribute. */
export function itemOf(owner: Value, key: Value): Value {
  if (owner instanceof Undefined) return owner.fail();
  const index = typeof key === 'boolean' ? BigInt(key) : key;
  let found: Value | undefined;
  if (owner instanceof Dict) found = owner.get(key);
  else if (isThing(owner)) found = owner.item?.(index);
  else if (typeof index === 'bigint' && (typeof owner === 'string' || Array.isArray(owner)))
    found = (typeof owner === 'string' ? charactersOf(owner) : owner).at(Number(index));
  if (found !== undefined) return found;
  return typeof key === 'string' ? attributeOf(owner, key) : new Undefined(`[${print(key)}]`);
}

export function sliceOf(owner: Value, [from = null, to = null, by = null]: readonly Value[]): Value {
  if (owner instanceof Undefined) return owner.fail();
  if (owner instanceof Dict || kindOf(owner) === 'range' || (isThing(owner) && !owner.item))
    return fail(`A ${kindOf(owner)} cannot be sliced here.`, 'Use "| list" first.');
  const items = typeof owner === 'string' ? charactersOf(owner) : Array.isArray(owner) ? owner : itemsOf(owner);
  const step = asInteger(by ?? 1n) || fail('The step of a slice cannot be 0.');
  const [lowest, highest] = step > 0 ? [0, items.length] : [-1, items.length - 1];
  function bound(value: Value, fallback: number): number {
    if (value === null) return fallback;
    return Math.min(highest, Math.max(lowest, asInteger(value) + (asInteger(value) < 0 ? items.length : 0)));
  }
  const [start, end] = [bound(from, step > 0 ? lowest : highest), bound(to, step > 0 ? highest : lowest)];
  const length = Math.max(0, Math.ceil((end - start) / step));
  if (typeof items === 'string' && step === 1) return items.slice(start, end);
  const taken = listLike(typeof owner === 'string' ? [] : owner, length, (index) => items[start + index * step]);
  return typeof owner === 'string' ? taken.join('') : taken;
}
