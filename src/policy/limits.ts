import { totalmem } from 'node:os';
import { grouped } from '../diagnostics/grouped.js';
import { type ErrorCode, MetricubeError } from '../diagnostics/metricube-error.js';

const machineBytes = Math.min(totalmem(), process.constrainedMemory() || Infinity);

/** The keys of `limits` in metricube.yml, with their defaults. */
export const USUAL_LIMITS = {
  body_kb: 1000,
  tokens: 30_000,
  depth: 20,
  fields: 5000,
  repeats: 100_000,
  cells: 10_000_000,
  unsent_cells: 50_000_000,
  query_seconds: 60,
  concurrent_queries: 2,
  queued_queries: 256,
  queued_cube_queries: 2500,
  subscriptions: 1000,
  engine_memory_mb: Math.floor(machineBytes / 2e6),
  cache_memory_mb: 600,
};

export type Limit = keyof typeof USUAL_LIMITS;
export type Limits = Readonly<Record<Limit, number>>;

/** For whoever has the build's files, and waits for an answer as long as they like. */
export const UNTIMED: Limits = {
  ...USUAL_LIMITS,
  query_seconds: Infinity,
  queued_queries: Infinity,
  queued_cube_queries: Infinity,
};

const REFUSALS = {
  body_kb: ['TOO_LARGE', 'The request is over the limit of # kB'],
  tokens: ['TOO_LARGE', 'The query is over the limit of # tokens', 'Pass long lists as variables.'],
  depth: ['TOO_LARGE', 'The query is nested over the limit of # levels'],
  fields: ['TOO_LARGE', 'With its fragments written out, the query is over the limit of # fields'],
  cells: [
    'TOO_LARGE',
    'The request would be over the limit of # cells',
    'Ask for a coarser grain, a shorter range, or fewer metrics, fields or filter values, or page through "cube".',
  ],
  unsent_cells: [
    'BUSY',
    'The server is at its limit of # cells in answers that are still being sent',
    'Try again shortly.',
  ],
  query_seconds: ['TIMED_OUT', 'The request was stopped at the limit of # s', 'Ask for less at once.'],
  queued_queries: ['BUSY', 'The server is at its limit of # waiting queries', 'Try again shortly.'],
  queued_cube_queries: ['BUSY', 'The server is at its limit of # waiting queries', 'Try again shortly.'],
  repeats: [
    'TOO_LARGE',
    'The query repeats fields or fragments in one place, over the limit of # pairs',
    'Select each once.',
  ],
  subscriptions: ['BUSY', 'The server is at its limit of # subscriptions', 'Try again shortly.'],
  engine_memory_mb: [
    'TOO_LARGE',
    'The question needs more memory than the limit of # MB',
    'Ask for a shorter range or fewer dimensions.',
  ],
} satisfies Partial<Record<Limit, [ErrorCode, string, string?]>>;

export function overLimit(limits: Limits, limit: keyof typeof REFUSALS): MetricubeError {
  const [code, cause, hint] = REFUSALS[limit];
  return new MetricubeError(code, `${cause.replace('#', grouped(limits[limit]))} (limits.${limit}).`, hint);
}
