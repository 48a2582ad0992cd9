import { fail } from './template-error.js';
import { type Thing, Undefined, type Value } from './values.js';

/**
 * The turns of a `for`, and its `loop`. As in Jinja, it reads ahead only when it is asked about later items, so a body
 * can add to the list, or change what the loop's `if` sees.
 */
export class Loop implements Thing {
  readonly kind = 'loop';
  readonly #source: Iterator<Value>;
  readonly #sizeOfSource: (() => number) | undefined;
  readonly #read: Value[] = [];
  #index = -1;
  #length: number | undefined;

  constructor(items: Iterable<Value>, sizeOfSource?: () => number) {
    this.#source = items[Symbol.iterator]();
    this.#sizeOfSource = sizeOfSource;
  }

  /** The item of the next turn. Undefined at the end. */
  advance(): Value | undefined {
    return this.#itemAt(++this.#index);
  }

  attribute(name: string): Value | undefined {
    const index = this.#index;
    switch (name) {
      case 'index':
        return BigInt(index + 1);
      case 'index0':
        return BigInt(index);
      case 'revindex':
        return BigInt(this.#count() - index);
      case 'revindex0':
        return BigInt(this.#count() - index - 1);
      case 'first':
        return index === 0;
      case 'last':
        return this.#itemAt(index + 1) === undefined;
      case 'length':
        return BigInt(this.#count());
      case 'previtem':
      case 'nextitem': {
        const item = this.#itemAt(name === 'previtem' ? index - 1 : index + 1);
        return item === undefined ? new Undefined() : item;
      }
      case 'cycle':
        return ({ args }) => (args.length > 0 ? (args[index % args.length] as Value) : fail('"cycle" needs values.'));
      default:
        return undefined;
    }
  }

  #itemAt(index: number): Value | undefined {
    while (this.#read.length <= index) {
      const next = this.#source.next();
      if (next.done) break;
      this.#read.push(next.value);
    }
    return this.#read[index];
  }

  #count(): number {
    if (!this.#sizeOfSource) this.#itemAt(Number.POSITIVE_INFINITY);
    this.#length ??= this.#sizeOfSource?.() ?? this.#read.length;
    return this.#length;
  }
}
