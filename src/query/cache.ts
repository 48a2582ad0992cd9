import { addAbortListener } from 'node:events';
import { LRUCache } from 'lru-cache';
import type { Budget } from './budget.js';
import type { Turn } from './queue.js';

export interface Sized<Value> {
  readonly value: Value;
  readonly cells: number;
}

interface Running {
  readonly done: Promise<unknown>;
  readonly stop: AbortController;
  waiters: number;
}

/** A double, its printed text and the place of that text. */
const BYTES_PER_CELL = 30;
const BYTES_PER_ENTRY = 1500;

/** What one build keeps in memory. Callers who ask the same at once share one query. */
export class Cache {
  readonly #kept: LRUCache<string, Sized<unknown>>;
  readonly #running = new Map<string, Running>();

  constructor(megabytes: number) {
    this.#kept = new LRUCache({
      maxSize: megabytes * 1e6,
      sizeCalculation: ({ cells }, key) => Math.ceil(cells * BYTES_PER_CELL) + key.length * 2 + BYTES_PER_ENTRY,
    });
  }

  get bytes(): number {
    return this.#kept.calculatedSize;
  }

  /** The part that belongs to one view of the build. There is no other way in, so views cannot mix. */
  of(view: string): ViewCache {
    const get = <Value>(key: string): Value | undefined => this.#kept.get(view + key)?.value as Value | undefined;
    return {
      get,
      set: (key, sized) => void this.#kept.set(view + key, sized),
      read: async (key, read) => get(key) ?? this.#share(view + key, undefined, read),
      compute: async (key, budget, compute) =>
        get(key) ??
        budget.inTurn(
          async (turn) => get(key) ?? this.#share(view + key, turn.signal, (signal) => compute({ ...turn, signal })),
        ),
    };
  }

  /** The work is interrupted only when the last of those who wait for it has gone. */
  async #share<Value>(
    key: string,
    signal: AbortSignal | undefined,
    work: (signal: AbortSignal) => Promise<Sized<Value>>,
  ): Promise<Value> {
    const running = this.#running.get(key) ?? this.#start(key, work);
    running.waiters++;
    using _ =
      signal &&
      addAbortListener(signal, () => {
        if (--running.waiters > 0) return;
        this.#running.delete(key);
        running.stop.abort(signal.reason);
      });
    return (await running.done) as Value;
  }

  #start(key: string, work: (signal: AbortSignal) => Promise<Sized<unknown>>): Running {
    const stop = new AbortController();
    const done = work(stop.signal)
      .then((sized) => {
        this.#kept.set(key, sized);
        return sized.value;
      })
      .finally(() => stop.signal.aborted || this.#running.delete(key));
    const running = { done, stop, waiters: 0 };
    this.#running.set(key, running);
    return running;
  }
}

export interface ViewCache {
  get<Value>(key: string): Value | undefined;
  set(key: string, sized: Sized<unknown>): void;
  /** For a quick read of what is stored, which waits for nothing. */
  read<Value>(key: string, read: () => Promise<Sized<Value>>): Promise<Value>;
  compute<Value>(key: string, budget: Budget, compute: (turn: Turn) => Promise<Sized<Value>>): Promise<Value>;
}
