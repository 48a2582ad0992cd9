import { type ResponsePath, responsePathAsArray } from 'graphql';
import type { Block } from '../../query/blocks.js';
import { type ValuesView, valuesOf } from '../../query/time-series.js';

// A large answer is nearly all numbers, and checking and printing each one would be nearly all of its cost.
// So a block is printed once, and answers are cut from that text.

interface PrintedBlock {
  /** Every value, each followed by a comma. */
  readonly text: string;
  readonly offsets: Uint32Array;
}

const printedBlocks = new WeakMap<Block, PrintedBlock>();
const COMMA = 44;

function print(block: Block): PrintedBlock {
  const known = printedBlocks.get(block);
  if (known) return known;
  // NaN prints as null.
  const text = `${JSON.stringify(Array.from(block.values)).slice(1, -1)},`;
  const offsets = new Uint32Array(block.values.length + 1);
  for (let at = 0, count = 0; at < text.length; at++) if (text.charCodeAt(at) === COMMA) offsets[++count] = at + 1;
  printedBlocks.set(block, { text, offsets });
  return { text, offsets };
}

/** Stands for a list of values in a result. Any other way of writing the result still gets them from `toJSON`. */
class ValuesText {
  readonly #series: ValuesView;

  constructor(series: ValuesView) {
    this.#series = series;
  }

  toJSON(): (number | null)[] {
    return valuesOf(this.#series);
  }

  get text(): string {
    const { block, start, end } = this.#series;
    if (start === end) return '[]';
    const { text, offsets } = print(block);
    return `[${text.slice(offsets[start], (offsets[end] as number) - 1)}]`;
  }
}

type Container = Record<string | number, unknown>;

/** The `values` fields of one request, which pass through the executor as empty lists and are filled in after. */
export class SplicedValues {
  readonly #deferred: { series: ValuesView; path: ResponsePath }[] = [];
  /** The objects and lists that have values somewhere inside. The rest is left to JSON.stringify. */
  readonly #holders = new Set<unknown>();

  defer(series: ValuesView, path: ResponsePath): never[] {
    this.#deferred.push({ series, path });
    return [];
  }

  fill(data: unknown): void {
    for (const { series, path } of this.#deferred) {
      let holder = data as Container | null | undefined;
      for (const key of responsePathAsArray(path.prev)) {
        this.#holders.add(holder);
        holder = holder?.[key] as Container | null | undefined;
      }
      // An error elsewhere may have turned a parent to null.
      if (!holder) continue;
      this.#holders.add(holder);
      holder[path.key] = new ValuesText(series);
    }
  }

  readonly stringify = (result: object): string => this.#object(result as Container);

  #value(value: unknown): string {
    if (value instanceof ValuesText) return value.text;
    if (!value || !this.#holders.has(value)) return JSON.stringify(value);
    if (!Array.isArray(value)) return this.#object(value as Container);
    let text = '';
    for (const item of value) text += (text && ',') + this.#value(item);
    return `[${text}]`;
  }

  /** Keys are GraphQL names, which need no escaping. */
  #object(object: Container): string {
    let text = '';
    for (const key in object) {
      const value = object[key];
      if (value !== undefined && typeof value !== 'function') text += `${text && ','}"${key}":${this.#value(value)}`;
    }
    return `{${text}}`;
  }
}
