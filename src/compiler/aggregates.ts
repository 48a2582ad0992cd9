import type { Aggregate, BaseMetric } from '../catalog/catalog.js';
import { nameIn, type Window } from '../planner/window.js';
import { raw, type Sql, sql } from '../sql/sql.js';
import { divide, exact, float, type Value } from './arithmetic.js';
import type { Precision } from './schema.js';

/** What is stored of a metric for a cell. Sums, counts and extremes can be merged; the others stand for that cell alone. */
export type Part = 'sum' | 'count' | 'min' | 'max' | 'distinct' | 'quantile' | RetentionPart;
export type RetentionPart = 'members' | 'active' | 'base' | 'later' | 'kept';

/** A part from rows. */
export function partial(part: Part, input: Sql, percentile: number | null = null): Sql {
  if (part === 'distinct') return sql`count(distinct ${input})`;
  // On decimals, DuckDB would cut the interpolated value to the input's scale.
  return part === 'quantile'
    ? sql`quantile_cont(cast(${input} as double), ${percentile})`
    : sql`${raw(part)}(${input})`;
}

/** A part from its own values. The planner sees to it that one which cannot be merged has only one. */
export function merge(part: Part, partials: Sql): Sql {
  return sql`${raw(part === 'min' || part === 'max' ? part : 'sum')}(${partials})`;
}

/** The column of a base table that holds one part of a metric. */
export function partColumn(metric: string, window: Window, part: Part): string {
  return `${nameIn(window, metric)} (${part})`;
}

interface AggregateSteps {
  readonly parts: readonly Part[];
  /** The value from the merged parts, each of which is null where there were no rows. */
  final(merged: (part: Part) => Sql, precision: Precision, percentile: number | null): Value;
}

function amount(value: Sql, precision: Precision): Value {
  return precision === 'float' ? float(value) : exact(value, precision);
}

function counted(part: Part): AggregateSteps {
  return { parts: [part], final: (merged) => exact(sql`coalesce(cast(${merged(part)} as hugeint), 0)`, 0) };
}

function summed(part: Part): AggregateSteps {
  return { parts: [part], final: (merged, precision) => amount(sql`coalesce(${merged(part)}, 0)`, precision) };
}

function ratio(above: AggregateSteps, below: AggregateSteps): AggregateSteps {
  return {
    parts: [...above.parts, ...below.parts],
    final: (...given) => divide(above.final(...given), below.final(...given)),
  };
}

function extreme(part: 'min' | 'max'): AggregateSteps {
  return {
    parts: [part],
    // Unlike a sum, it keeps its input's type, which can be too narrow for arithmetic.
    final: (merged, precision) =>
      amount(precision === 'float' ? merged(part) : sql`cast(${merged(part)} as decimal(38, ${precision}))`, precision),
  };
}

const MOST_QUANTILE_DECIMALS = 12;

const QUANTILE: AggregateSteps = {
  parts: ['quantile'],
  // Between two exact amounts it has only their decimals and the percentile's, so the rest is the double's error.
  final(merged, precision, percentile) {
    const own = /^0\.(\d+)$|^[01]$/.exec(String(percentile));
    const scale = precision === 'float' || !own ? Infinity : precision + (own[1]?.length ?? 0);
    return scale > MOST_QUANTILE_DECIMALS
      ? float(merged('quantile'))
      : exact(sql`cast(${merged('quantile')} as decimal(38, ${scale}))`, scale);
  },
};

export const AGGREGATE_STEPS: Readonly<Record<Aggregate, AggregateSteps>> = {
  sum: summed('sum'),
  count: counted('count'),
  count_distinct: counted('distinct'),
  avg: ratio(summed('sum'), counted('count')),
  min: extreme('min'),
  max: extreme('max'),
  median: QUANTILE,
  percentile: QUANTILE,
  cohort_size: counted('members'),
  active: counted('active'),
  active_rate: ratio(counted('active'), counted('members')),
  base_amount: summed('base'),
  amount: summed('later'),
  net_rate: ratio(summed('later'), summed('base')),
  kept_amount: summed('kept'),
  gross_rate: ratio(summed('kept'), summed('base')),
};

/** One part of one metric in a base table. */
export interface TablePart {
  readonly metric: BaseMetric;
  readonly part: Part;
  readonly column: string;
}

export function partsOf(metrics: readonly BaseMetric[], window: Window): TablePart[] {
  return metrics.flatMap((metric) =>
    AGGREGATE_STEPS[metric.aggregate].parts.map((part) => ({
      metric,
      part,
      column: partColumn(metric.name, window, part),
    })),
  );
}
