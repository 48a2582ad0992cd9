import { suggest } from '../diagnostics/nearest-name.js';
import { checkSize, spend, spendOnText } from './limits.js';
import { fail } from './template-error.js';
import { type Call, type Callable, Dict, itemsOf, kindOf, Undefined, type Value } from './values.js';

/** A call's arguments by the place of their parameters, and those that match none. */
export function matchArguments(
  owner: string,
  names: readonly string[],
  { args, keywords }: Pick<Call, 'args' | 'keywords'>,
  takes: (extra: 'varargs' | 'kwargs') => boolean = () => false,
): { values: (Value | undefined)[]; varargs: Value[]; kwargs: Dict } {
  if (args.length > names.length && !takes('varargs'))
    fail(
      `"${owner}" takes at most ${names.length} ${names.length === 1 ? 'argument' : 'arguments'}, not ${args.length}.`,
    );
  spend(args.length + names.length * (1 + keywords.size / 16));
  const values: (Value | undefined)[] = args.slice(0, names.length);
  const kwargs = new Dict();
  for (const [name, value] of keywords) {
    const place = names.indexOf(name);
    if (place === -1 && !takes('kwargs')) fail(`"${owner}" takes no argument "${name}".`, suggest(name, names));
    if (place === -1) kwargs.set(name, value);
    else if (place < args.length) fail(`"${owner}" was given "${name}" twice.`);
    else values[place] = value;
  }
  return { values, varargs: args.slice(names.length), kwargs };
}

/** A function for templates. `signature` is its name and its parameters, as in `var name default?`. */
export function native(signature: string, run: (values: Arguments, call: Call) => Value | undefined): Callable {
  return (call) => {
    // Most are made and never called, so the signature is read only here.
    const [owner = '', ...parameters] = signature.split(' ');
    const names = parameters.map((name) => name.replace('?', ''));
    const { values } = matchArguments(owner, names, call);
    const missing = parameters.find((name, index) => !name.endsWith('?') && values[index] === undefined);
    if (missing) fail(`"${owner}" needs its argument "${missing}".`);
    for (const value of values) if (typeof value === 'string') spendOnText(value.length);
    return run(values as Arguments, call) ?? null;
  };
}

export type Methods<Owner> = ReadonlyMap<string, (owner: Owner) => Callable>;

/** Methods by their signatures. */
export function methods<Owner>(
  table: Record<string, (owner: Owner, values: Arguments) => Value | undefined>,
): [string, (owner: Owner) => Callable][] {
  return Object.entries(table).map(([signature, run]) => [
    signature.split(' ')[0] as string,
    (owner) =>
      native(signature, (values) => {
        spend(4);
        if (typeof owner === 'string') spendOnText(owner.length);
        const result = run(owner, values);
        if (typeof result === 'string') checkSize(result.length);
        return result;
      }),
  ]);
}

/** An optional argument that was left out is undefined, so it is read with a default. */
export type Arguments = [Value, Value, Value, Value, Value, Value, Value];

function expected(wanted: string, value: Value): never {
  return value instanceof Undefined ? value.fail() : fail(`Expected ${wanted}, and found a ${kindOf(value)}.`);
}

export function asString(value: Value): string {
  return typeof value === 'string' ? value : expected('a string', value);
}

export function asInteger(value: Value): number {
  return typeof value === 'bigint' || typeof value === 'boolean' ? Number(value) : expected('a whole number', value);
}

export function asDict(value: Value): Dict {
  return value instanceof Dict ? value : expected('a dict', value);
}

/** The entries that `dict(...)` and `update(...)` are given. */
export function entriesOf({ args: [first = [], second], keywords }: Call): (readonly [Value, Value])[] {
  if (first instanceof Undefined) first.fail();
  if (second !== undefined) fail('Expected one dict, and found more.');
  const pairs = first instanceof Dict ? first.entries() : itemsOf(first).map(itemsOf);
  if (pairs.some((pair) => pair.length !== 2)) fail('Expected a dict, or pairs of a key and a value.');
  return [...(pairs as [Value, Value][]), ...keywords];
}
