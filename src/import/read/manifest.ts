import type { Located, Place } from '../../diagnostics/place.js';
import type { LeftOut } from '../findings.js';
import type { Filter } from './filter.js';

// What a dbt project says about its metrics, in one form for both of dbt's layouts.

export const AGGREGATIONS = [
  'sum',
  'sum_boolean',
  'count',
  'count_distinct',
  'average',
  'min',
  'max',
  'median',
  'percentile',
] as const;
export const ENTITY_TYPES = ['primary', 'unique', 'foreign', 'natural'] as const;
export const PARTS_OF_A_DAY = ['nanosecond', 'microsecond', 'millisecond', 'second', 'minute', 'hour'] as const;

export interface Named {
  readonly name: string;
  readonly place: Place;
  readonly label: string | undefined;
  readonly description: string | undefined;
  /** Why it cannot be used, if that was plain from reading it. */
  readonly flaw: LeftOut | undefined;
}

export interface Entity extends Named {
  readonly kind: 'entity';
  readonly type: (typeof ENTITY_TYPES)[number];
  readonly expr: Located;
}

export interface Dimension extends Named {
  readonly kind: 'dimension';
  readonly expr: Located;
  /** Only a time dimension has one. */
  readonly granularity: string | undefined;
  readonly isPartition: boolean;
  readonly validity: 'start' | 'end' | undefined;
}

export interface NonAdditive {
  readonly dimension: Located;
  readonly edge: 'first' | 'last';
  readonly entities: readonly Located[];
}

export interface Measure extends Named {
  readonly model: SemanticModel;
  readonly agg: (typeof AGGREGATIONS)[number];
  readonly expr: Located;
  readonly time: Located | undefined;
  readonly percentile: Located | undefined;
  readonly isDiscrete: boolean;
  readonly isApproximate: boolean;
  readonly nonAdditive: NonAdditive | undefined;
}

export interface SemanticModel extends Named {
  /** A model or seed, or `source.table`. */
  readonly relation: string;
  readonly primaryEntity: string | undefined;
  readonly defaultTime: Located | undefined;
  readonly entities: readonly Entity[];
  readonly dimensions: readonly Dimension[];
}

/** What a metric reads: another metric, or a measure by its name or itself. */
export interface Input {
  readonly of: 'metric' | 'measure' | Measure;
  readonly name: Located;
  readonly filters: readonly Filter[];
  readonly alias?: string | undefined;
  readonly fill?: number | undefined;
  readonly offset?: Located | undefined;
  readonly offsetToGrain?: Located | undefined;
}

export interface Cumulative {
  readonly type: 'cumulative';
  readonly inputs: readonly [Input];
  readonly window: Located | undefined;
  readonly grainToDate: Located | undefined;
  readonly periodAgg: 'first' | 'last' | 'average';
}

export interface Conversion {
  readonly type: 'conversion';
  readonly inputs: readonly [base: Input, conversion: Input];
  /** What must be equal in both events, each as the two name it. The entity comes first. */
  readonly keys: readonly (readonly [Located, Located])[];
  readonly window: Located | undefined;
  readonly isRate: boolean;
}

export type Calculation =
  | { readonly type: 'simple'; readonly inputs: readonly [Input] }
  | { readonly type: 'ratio'; readonly inputs: readonly [Input, Input] }
  | { readonly type: 'derived'; readonly inputs: readonly Input[]; readonly expr: Located }
  | Cumulative
  | Conversion;

export interface Metric extends Named {
  /** Undefined only where it has a flaw or a problem. */
  readonly calculation: Calculation | undefined;
  readonly filters: readonly Filter[];
  readonly fill: number | undefined;
  readonly differences: readonly string[];
}

export interface Manifest {
  readonly models: SemanticModel[];
  readonly measures: Measure[];
  readonly metrics: Metric[];
  /** From `create_metric`. Each gives way to a metric that is written out under its name. */
  readonly impliedMetrics: Metric[];
}
