import { MetricubeError } from '../diagnostics/metricube-error.js';
import type { Step } from '../sql/select.js';
import { asSqlError } from '../warehouse/sql-error.js';

/** Exact arithmetic allows for amounts up to 1e15. Far past that it can overflow, and then it stops. */
export function explainOverflow(error: unknown, { purpose }: Step): never {
  const { kind } = asSqlError(error);
  if (kind !== 'Out of Range' && kind !== 'Conversion') throw error;
  const message = `A value passed the 38 digits of exact arithmetic, or a date left the calendar, in one of: ${purpose}.`;
  throw new MetricubeError('TOO_LARGE', message, 'Cast the "expr" of the largest metric to double.');
}
