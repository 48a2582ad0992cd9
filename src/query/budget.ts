import { addAbortListener, setMaxListeners } from 'node:events';
import pLimit, { type LimitFunction } from 'p-limit';
import { MetricubeError } from '../diagnostics/metricube-error.js';
import type { Plan } from '../planner/plan-question.js';
import { type Limits, overLimit } from '../policy/limits.js';
import type { Turn } from './queue.js';

/** An object in an answer costs about as much to make as this many numbers. */
export const VALUES_PER_OBJECT = 20;

/** A query of its own, even for a small answer, takes about as long as making this many. */
const VALUES_PER_QUERY = 20_000;

/** The size of a plan's series. */
export function cellsIn({ metrics }: Plan, slices: number, periods: number): number {
  return metrics.length * slices * (periods + VALUES_PER_OBJECT);
}

const ENDED = new MetricubeError('CANCELLED', 'The request has ended.');

interface Waiting {
  readonly stop: AbortController;
  readonly fewAtOnce: LimitFunction;
  readonly timer?: Disposable;
}

/** What one request may still take, over all its parts: cells, time, and places in the engine's queues. */
export class Budget implements Disposable {
  /** What stopped the request as a whole. */
  failure: MetricubeError | undefined;
  /** The size of the answer so far. */
  cells = 0;
  readonly #limits: Limits;
  #effort = 0;
  /** Made only when there is a query to wait for, which most requests never have. */
  #waiting: Waiting | undefined;
  #hasHadTurn = false;

  constructor(limits: Limits) {
    this.#limits = limits;
  }

  spend(cells: number): void {
    this.cells += cells;
    if (this.cells + this.#effort > this.#limits.cells && !this.failure) this.stop(overLimit(this.#limits, 'cells'));
    if (this.failure) throw this.failure;
  }

  /** For work that adds nothing to the answer, counted in the cells that could be made in its time. */
  spendEffort(cells: number): void {
    this.#effort += cells;
    this.spend(0);
  }

  /** Spends an estimate, and starts the work only once the other parts of the request have spent theirs. */
  reserve<Result>({ cells = 0, queries = 0 }, work: () => Promise<Result>): Promise<Result> {
    this.#effort += queries * VALUES_PER_QUERY;
    this.spend(cells);
    return Promise.resolve().then(() => (this.failure ? Promise.reject(this.failure) : work()));
  }

  /** A request has only a few queries in line at once, so a large dashboard neither fills a queue nor holds up others. */
  async inTurn<Result>(work: (turn: Turn) => Promise<Result>): Promise<Result> {
    if (this.failure) throw this.failure;
    this.#waiting ??= this.#startWaiting();
    const { signal } = this.#waiting.stop;
    const stopped = Promise.withResolvers<never>();
    using _ = addAbortListener(signal, () => stopped.reject(signal.reason));
    const done = this.#waiting.fewAtOnce(async () => {
      signal.throwIfAborted();
      try {
        const result = await work({ signal, isUnderWay: this.#hasHadTurn });
        this.#hasHadTurn = true;
        return result;
      } catch (error) {
        if (error instanceof MetricubeError && error.code === 'BUSY') this.stop(error);
        throw error;
      }
    });
    return await Promise.race([done, stopped.promise]);
  }

  /** Interrupts the request's queries, and lets no more begin. */
  stop(reason: MetricubeError = ENDED): void {
    this.failure ??= reason;
    this.#waiting?.timer?.[Symbol.dispose]();
    this.#waiting?.stop.abort(this.failure);
  }

  [Symbol.dispose](): void {
    this.stop();
  }

  #startWaiting(): Waiting {
    const { query_seconds, concurrent_queries } = this.#limits;
    const stop = new AbortController();
    setMaxListeners(0, stop.signal);
    const timeOut = (): void => this.stop(overLimit(this.#limits, 'query_seconds'));
    const timer = query_seconds < Infinity && setTimeout(timeOut, query_seconds * 1000);
    return { stop, fewAtOnce: pLimit(concurrent_queries), ...(timer && { timer }) };
  }
}
