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
  readonly #bound: 'queued_queries' | 'queued_cube_queries' | undefined;

  constructor(limits: Limits, bound?: 'queued_queries' | 'queued_cube_queries') {
    this.#bound = bound;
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
    const bound = isUnderWay ? undefined : this.#bound;
    if (bound && this.waiting >= this.#limits[bound]) throw overLimit(this.#limits, bound);
    const { promise, resolve, reject } = Promise.withResolvers<void>();
    this.#waiting.add(resolve);
    using _ = addAbortListener(signal, () => this.#waiting.delete(resolve) && reject(signal.reason));
    await promise;
  }
}

/** What a query reads. Each kind has a queue, so that no quick one waits behind a slow one. */
export type Reading = 'view' | 'cube' | 'rows';

/** What all the builds that one server opens have in common. */
export interface Engine {
  readonly limits: Limits;
  readonly queues: Readonly<Record<Reading, Queue>>;
  /** Whether it is kept from every file outside a build. It then cannot spill to the disk either. */
  readonly isSealed: boolean;
}

export function engineFor(limits: Limits, isSealed: boolean): Engine {
  // After a new build every caller needs a view at once, and none may be turned away for that.
  const queues = {
    view: new Queue(limits),
    cube: new Queue(limits, 'queued_cube_queries'),
    rows: new Queue(limits, 'queued_queries'),
  };
  return { limits, isSealed, queues };
}
