import type { ServerResponse } from 'node:http';
import { type Limits, overLimit } from '../policy/limits.js';

/** An answer below this size fits in the system's own buffers. */
const SMALL_CELLS = 5000;

/** Each answer is bounded, but many at once for clients that read slowly could still take all the memory. */
export class Outbox {
  readonly #limits: Limits;
  #cells = 0;

  constructor(limits: Limits) {
    this.#limits = limits;
  }

  /** To be called before the answer is printed. */
  makeRoom(response: ServerResponse, cells: number): void {
    if (cells < SMALL_CELLS || response.closed) return;
    if (this.#cells > 0 && this.#cells + cells > this.#limits.unsent_cells)
      throw overLimit(this.#limits, 'unsent_cells');
    this.#cells += cells;
    response.setTimeout(this.#limits.query_seconds * 1000, () => response.destroy());
    response.once('close', () => {
      this.#cells -= cells;
    });
  }
}
