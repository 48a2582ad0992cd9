import type { Aggregate } from '../catalog/catalog.js';
import { raw, type Sql, sql } from '../sql/sql.js';
import { divide, exact, float, type Value } from './arithmetic.js';
import type { Precision } from './schema.js';

/** A partial aggregate. It is taken once over rows, then merged over days, slices and windows. */
export type Part = 'sum' | 'count' | 'min' | 'max';

export function partial(part: Part, input: Sql): Sql {
  return sql`${raw(part)}(${input})`;
}

export function merge(part: Part, partials: Sql): Sql {
  return partial(part === 'count' ? 'sum' : part, partials);
}

/** The column of a base table that holds one part of a metric. */
export function partColumn(metric: string, part: Part): string {
  return `${metric} (${part})`;
}

interface AggregateSteps {
  readonly parts: readonly Part[];
  /** The value from the merged parts, each of which is null where there were no rows. */
  final(merged: (part: Part) => Sql, precision: Precision): Value;
}

function amount(value: Sql, precision: Precision): Value {
  return precision === 'float' ? float(value) : exact(value, precision);
}

function extreme(part: 'min' | 'max'): AggregateSteps {
  return {
    parts: [part],
    // Unlike a sum, it keeps its input's type, which can be too narrow for arithmetic.
    final: (merged, precision) =>
      amount(precision === 'float' ? merged(part) : sql`cast(${merged(part)} as decimal(38, ${precision}))`, precision),
  };
}

export const AGGREGATE_STEPS: Readonly<Record<Aggregate, AggregateSteps>> = {
  sum: { parts: ['sum'], final: (merged, precision) => amount(sql`coalesce(${merged('sum')}, 0)`, precision) },
  count: { parts: ['count'], final: (merged) => exact(sql`coalesce(${merged('count')}, 0)`, 0) },
  avg: {
    parts: ['sum', 'count'],
    final: (merged, precision) => divide(amount(merged('sum'), precision), exact(merged('count'), 0)),
  },
  min: extreme('min'),
  max: extreme('max'),
};
