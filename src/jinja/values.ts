import type { Place } from '../diagnostics/place.js';
import { checkDepth, HEAVY_STEP, spend, spendOnText } from './limits.js';
import { fail } from './template-error.js';
import { charactersOf } from './text.js';

/**
 * What a template can hold, with Python's meanings: an integer is a bigint, a float a number, and a tuple a frozen
 * array. No JavaScript property is ever looked up by a template's text, so a template reaches only what it is given.
 */
export type Value = string | bigint | number | boolean | null | Value[] | Dict | Undefined | Thing | Callable;

export interface Call {
  readonly args: readonly Value[];
  readonly keywords: ReadonlyMap<string, Value>;
  /** Where the user wrote the call, or one of its arguments. */
  placeOf(argument?: number | string): Place;
}

export type Callable = (call: Call) => Value;

/** As in Jinja it is false, empty and prints as nothing, and any other use of it is a mistake. */
export class Undefined {
  readonly name: string | undefined;
  readonly hint: (() => string | undefined) | undefined;

  constructor(name?: string, hint?: () => string | undefined) {
    this.name = name;
    this.hint = hint;
  }

  fail(): never {
    return fail(`${this.name ? `"${this.name}"` : 'This value'} is undefined.`, this.hint?.());
  }
}

/** An object that the program offers to templates. What it leaves out, it cannot do. */
export interface Thing {
  readonly kind: string;
  /** Undefined for a name that is refused as not supported. */
  attribute?(name: string): Value | undefined;
  readonly call?: Callable;
  assign?(name: string, value: Value): void;
  item?(key: Value): Value | undefined;
  items?(): Value[];
  /** The items one at a time, where a loop must not read them all before it starts. */
  each?(): Iterable<Value>;
  text?(): string;
  /** Things of one kind are equal and ordered by this. One of the kind `decimal` also compares with numbers. */
  readonly rank?: number | bigint;
  add?(other: Value, sign: 1 | -1): Value | undefined;
}

export function isThing(value: Value | undefined): value is Thing {
  return typeof value === 'object' && value !== null && 'kind' in value;
}

/** A thing with fixed attributes. */
export function thing(kind: string, attributes: Readonly<Record<string, Value>>, rest?: Omit<Thing, 'kind'>): Thing {
  return { kind, attribute: (name) => (Object.hasOwn(attributes, name) ? attributes[name] : undefined), ...rest };
}

export function tuple(items: Value[]): Value[] {
  return Object.freeze(items) as Value[];
}

/** Keeps its keys in the order in which they were added. */
export class Dict {
  readonly #entries = new Map<string, [Value, Value]>();

  constructor(entries: Iterable<readonly [Value, Value]> = []) {
    for (const [key, value] of entries) this.set(key, value);
  }

  get size(): number {
    return this.#entries.size;
  }

  get(key: Value): Value | undefined {
    return this.#entries.get(hashOf(key))?.[1];
  }

  set(key: Value, value: Value): void {
    const hash = hashOf(key);
    spend(HEAVY_STEP);
    this.#entries.set(hash, [this.#entries.get(hash)?.[0] ?? key, value]);
  }

  delete(key: Value): void {
    this.#entries.delete(hashOf(key));
  }

  entries(): [Value, Value][] {
    spend(this.size * 2);
    return [...this.#entries.values()];
  }

  /** The entries as they are when each is reached. */
  *live(): Iterable<readonly [Value, Value]> {
    const { size } = this;
    for (const entry of this.#entries.values()) {
      spend(2);
      yield entry;
      if (this.size !== size)
        fail('A dict changed size during a loop over it.', 'Loop over a copy, made with "| list".');
    }
  }
}

/** The same for values that are equal, such as 1, 1.0 and true. */
export function hashOf(key: Value): string {
  const hash = plainHashOf(key);
  // V8 hashes longer text by its length alone, so that many such keys would take quadratic time.
  if (hash.length > 10_000) fail('A key is past the limit of 10,000 characters.');
  spendOnText(hash.length + 16);
  return hash;
}

function plainHashOf(key: Value): string {
  if (typeof key === 'string') return `'${key}`;
  if (isNumeric(key)) return typeof key === 'number' && !Number.isInteger(key) ? `~${key}` : BigInt(key).toString(16);
  if (key === null || key instanceof Undefined) return kindOf(key);
  if (Array.isArray(key) && Object.isFrozen(key)) return `(${key.map(hashOf).map((it) => `${it.length}:${it}`)}`;
  if (!isThing(key) || !key.text || key.items) return fail(`A ${kindOf(key)} cannot be a key.`);
  return key.kind === 'decimal' ? hashOf(key.rank ?? null) : `${key.kind} ${key.rank ?? key.text()}`;
}

export function isNumeric(value: Value | undefined): value is bigint | number | boolean {
  return typeof value === 'bigint' || typeof value === 'number' || typeof value === 'boolean';
}

export function kindOf(value: Value): string {
  if (value === null) return 'none';
  if (Array.isArray(value)) return Object.isFrozen(value) ? 'tuple' : 'list';
  if (typeof value === 'object')
    return isThing(value) ? value.kind : value instanceof Dict ? 'dict' : 'undefined value';
  return { bigint: 'whole number', number: 'float', function: 'macro' }[typeof value as string] ?? typeof value;
}

export function isTrue(value: Value | undefined): boolean {
  if (value instanceof Undefined) return false;
  if (Array.isArray(value)) return value.length > 0;
  if (value instanceof Dict) return value.size > 0;
  if (!isThing(value)) return Boolean(value) || Number.isNaN(value);
  if (value.kind === 'decimal' || value.kind === 'timedelta') return Number(value.rank) !== 0;
  return value.kind === 'generator' || !value.items || lengthOf(value) > 0;
}

/** What a loop over it visits. */
export function itemsOf(value: Value): Value[] {
  const items = listOf(value);
  spend(items.length);
  return items;
}

/** The same, for a caller that pays only for the items it reads. */
export function listOf(value: Value): Value[] {
  if (Array.isArray(value)) return value;
  if (typeof value === 'string') return [...value];
  if (value instanceof Dict) return value.entries().map(([key]) => key);
  if (value instanceof Undefined) return [];
  return isThing(value) && value.items ? value.items() : fail(`Expected a list, and found a ${kindOf(value)}.`);
}

export function lengthOf(value: Value): number {
  if (kindOf(value) === 'generator') fail('A generator has no length and no last item.', 'Use "| list" first.');
  if (value instanceof Dict) return value.size;
  return (typeof value === 'string' ? charactersOf(value) : listOf(value)).length;
}

/** A copy whose lists and dicts can be changed without changing the original's. */
export function copyOf(value: Value): Value {
  function copy(part: Value, depth: number): Value {
    checkDepth(depth, 'Lists and dicts');
    spend(1);
    if (part instanceof Dict) return new Dict(part.entries().map(([key, item]) => [key, copy(item, depth + 1)]));
    return Array.isArray(part) && !Object.isFrozen(part) ? part.map((item) => copy(item, depth + 1)) : part;
  }
  return copy(value, 0);
}
