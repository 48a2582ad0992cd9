import { addAbortListener } from 'node:events';
import { type Limits, overLimit } from '../policy/limits.js';

/** A request's claim on the engine. */
export interface Turn {
  /** Aborted when nobody waits for the result any more. */
  readonly signal: AbortSignal;
  /** A request that has had a turn is never turned away, or a busy server would finish nothing large. */
  readonly isUnderWay: boolean;
}

/** Runs a few queries at once, and lets a bounded number wait. */
export class Queue {
  running = 0;
  readonly #waiting = new Set<() => void>();
  readonly #limits: Limits;

  constructor(limits: Limits) {
    this.#limits = limits;
  }

  get waiting(): number {
    return this.#waiting.size;
  }

  async run<Result>(turn: Turn, work: () => Promise<Result>): Promise<Result> {
    if (this.running < this.#limits.concurrent_queries) this.running++;
    else await this.#wait(turn);
    try {
      return await work();
    } finally {
      // The place passes straight to the next in line.
      const [next] = this.#waiting;
      if (next && this.#waiting.delete(next)) next();
      else this.running--;
    }
  }

  async #wait({ signal, isUnderWay }: Turn): Promise<void> {
    if (!isUnderWay && this.waiting >= this.#limits.queued_queries) throw overLimit(this.#limits, 'queued_queries');
    const { promise, resolve, reject } = Promise.withResolvers<void>();
    this.#waiting.add(resolve);
    using _ = addAbortListener(signal, () => this.#waiting.delete(resolve) && reject(signal.reason));
    await promise;
  }
}

/** What all the builds that one server opens have in common. */
export interface Engine {
  readonly limits: Limits;
  /** Queries that read only the cube never wait behind those that read fact rows. */
  readonly queues: Readonly<Record<'cube' | 'rows', Queue>>;
  /** Whether it is kept from every file outside a build. It then cannot spill to the disk either. */
  readonly isSealed: boolean;
}

export function engineFor(limits: Limits, isSealed: boolean): Engine {
  return { limits, isSealed, queues: { cube: new Queue(limits), rows: new Queue(limits) } };
}
