import { spend } from './limits.js';
import { asInteger, entriesOf, native } from './signature.js';
import { fail, unsupported } from './template-error.js';
import { type Call, Dict, type Thing, Undefined, type Value } from './values.js';

const LONGEST_RANGE = 100_000;

function namespace(call: Call): Thing {
  const values = new Dict(entriesOf(call));
  return {
    kind: 'namespace',
    attribute: (name) =>
      name.startsWith('_') ? undefined : values.get(name) === undefined ? new Undefined(name) : values.get(name),
    assign: (name, value) => values.set(name, value),
  };
}

function range(start: number, stop: number, step: number): Thing {
  if (step === 0) fail('The step of a range cannot be 0.');
  if (![start, stop, stop - start].every(Number.isSafeInteger)) unsupported('A range of numbers this large');
  const length = Math.max(0, Math.ceil((stop - start) / step));
  if (length > LONGEST_RANGE) fail('A range can have at most 100,000 numbers.');
  spend(length * 2);
  const items = Array.from({ length }, (_, index) => BigInt(start + index * step));
  return {
    kind: 'range',
    items: () => items,
    item: (key) => (typeof key === 'bigint' ? items.at(Number(key)) : undefined),
  };
}

/** The names that Jinja itself defines. */
export function jinjaGlobal(name: string): Value | undefined {
  return ['cycler', 'lipsum', 'self'].includes(name) ? unsupported(`Jinja's "${name}"`) : GLOBALS.get(name);
}

const GLOBALS = new Map<string, Value>([
  ['namespace', namespace],
  ['dict', (call) => new Dict(entriesOf(call))],
  [
    'range',
    native('range start stop? step?', ([first, second, step = 1n]) =>
      second === undefined
        ? range(0, asInteger(first), 1)
        : range(asInteger(first), asInteger(second), asInteger(step)),
    ),
  ],
  [
    'joiner',
    native('joiner sep?', ([separator = ', ']) => {
      let calls = 0;
      return () => (calls++ === 0 ? '' : separator);
    }),
  ],
]);
