import { MetricubeError } from '../diagnostics/metricube-error.js';

const MOST_VALUES = 10_000_000;
/** An object in an answer costs about as much to make as this many numbers. */
export const VALUES_PER_OBJECT = 20;

/** A query of its own, even for a small answer, takes about as long as making this many. */
export const VALUES_PER_QUERY = 20_000;

/** How much one request may still ask for, over all its parts. It is spent before the work is done. */
export class Budget {
  #spent = 0;

  spend(values: number): void {
    this.#spent += values;
    if (this.#spent <= MOST_VALUES) return;
    const message = `The answer would be over the limit of ${MOST_VALUES.toLocaleString('en')} values.`;
    throw new MetricubeError(
      'TOO_LARGE',
      message,
      'Ask for a coarser grain, a shorter range or fewer metrics, or page through "cube".',
    );
  }
}
