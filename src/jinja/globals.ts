import { asInteger, entriesOf, native } from './signature.js';
import { fail } from './template-error.js';
import { type Call, Dict, type Thing, thing, Undefined, type Value } from './values.js';

const LONGEST_RANGE = 100_000;

function namespace(call: Call): Thing {
  const values = new Dict(entriesOf(call));
  return {
    kind: 'namespace',
    attribute: (name) => (values.get(name) === undefined ? new Undefined(name) : values.get(name)),
    assign: (name, value) => values.set(name, value),
  };
}

/** The names that Jinja itself defines. */
export const JINJA_GLOBALS = new Map<string, Value>([
  ['namespace', namespace],
  ['dict', (call) => new Dict(entriesOf(call))],
  [
    'range',
    native('range start stop? step?', ([first, second, by = 1n]) => {
      const [start, stop] = second === undefined ? [0, asInteger(first)] : [asInteger(first), asInteger(second)];
      const step = asInteger(by) || fail('The step of a range cannot be 0.');
      const length = Math.max(0, Math.ceil((stop - start) / step));
      if (length > LONGEST_RANGE) fail('A range can have at most 100,000 numbers.');
      return Array.from({ length }, (_, index) => BigInt(start + index * step));
    }),
  ],
  [
    'joiner',
    native('joiner sep?', ([separator = ', ']) => {
      let calls = 0;
      return () => (calls++ === 0 ? '' : separator);
    }),
  ],
]);

/** `loop`, inside a `for`. */
export function loopAt(items: readonly Value[], index: number): Thing {
  const neighbour = (at: number): Value => (at in items ? (items[at] as Value) : new Undefined());
  return thing('loop', {
    index: BigInt(index + 1),
    index0: BigInt(index),
    revindex: BigInt(items.length - index),
    revindex0: BigInt(items.length - index - 1),
    first: index === 0,
    last: index === items.length - 1,
    length: BigInt(items.length),
    previtem: neighbour(index - 1),
    nextitem: neighbour(index + 1),
    cycle: ({ args }) => args[index % args.length] ?? null,
  });
}
