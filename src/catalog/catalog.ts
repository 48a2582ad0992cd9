import { MetricubeError } from '../diagnostics/metricube-error.js';
import { suggest } from '../diagnostics/nearest-name.js';
import type { Calendar } from './calendar.js';
import type { Formula } from './formula.js';
import type { Grain } from './grain.js';

export const AGGREGATES = ['sum', 'count', 'count_distinct', 'avg', 'min', 'max', 'median', 'percentile'] as const;
export const RETENTION_VALUES = [
  'cohort_size',
  'active',
  'active_rate',
  'base_amount',
  'amount',
  'net_rate',
  'kept_amount',
  'gross_rate',
] as const;
export type Aggregate = (typeof AGGREGATES)[number] | (typeof RETENTION_VALUES)[number];

/** A set of dimensions to slice by: their sorted names joined by commas, and empty for the total. */
export type Slicing = string;
export const TOTAL: Slicing = '';

export function slicingOf(dimensions: readonly string[]): Slicing {
  return [...new Set(dimensions)].sort().join(',');
}

export function dimensionsOf(slicing: Slicing): string[] {
  return slicing === TOTAL ? [] : slicing.split(',');
}

export interface Dimension {
  readonly name: string;
  readonly label: string;
  readonly description: string | null;
}

/** What can be asked of a fact or metric, and what is built ahead. */
interface Reach {
  readonly dimensions: readonly Dimension[];
  readonly builtGrains: readonly Grain[];
  /** The total comes first. */
  readonly builtSlicings: readonly Slicing[];
}

export interface Fact extends Dimension, Reach {
  /** Set for a caller who sees only some rows, with the dimensions that then have just one value. */
  readonly rowFilter?: { readonly pinned: readonly string[] };
}

interface MetricBasics extends Dimension, Reach {
  readonly format: string | null;
  /** The formula, or the aggregate with its filter. */
  readonly calculation: string;
  /** Sorted names of the facts that it reads, directly or not. */
  readonly facts: readonly string[];
  /** The facts of later steps in its conversions. They add no periods or slices, but can make a period partial. */
  readonly stepFacts: readonly string[];
  readonly inputs: readonly string[];
  /** The grains at which it has a meaning. */
  readonly grains: readonly Grain[];
  /**
   * Its value in a cell where no operand has a row. Only a metric whose value `varies` there
   * must be computed for every period and slice; the others cost only the cells that hold data.
   */
  readonly whenEmpty: 'zero' | 'null' | 'varies';
  /** What it is made of, directly or through the metrics that it names. */
  readonly uses: readonly Feature[];
  /** Operations stacked on one another, counted through the metrics that it names. */
  readonly depth: number;
}

/** `whole windows` marks a base metric that cannot be put together from its days. */
export type Feature = 'cumulative' | 'rolling' | 'to_date' | 'offset' | 'total' | 'whole windows';

export interface Snapshot {
  readonly kind: 'snapshot';
  readonly edge: 'first' | 'last';
  /** Whether each key, such as an account, has a date of its own. */
  readonly isByKey: boolean;
}

export interface Conversion {
  readonly kind: 'conversion';
  readonly within: { readonly count: number; readonly unit: 'second' | 'day' | 'month' };
}

export interface Retention {
  readonly kind: 'retention';
  readonly cohort: 'first_seen' | 'present_at_start';
  /** Whether a row changes a running balance. Otherwise it is activity on its own day. */
  readonly isBalance: boolean;
  /** How many periods later the cohort is looked at. */
  readonly after: number;
}

export interface BaseMetric extends MetricBasics {
  readonly kind: 'base';
  readonly fact: string;
  readonly aggregate: Aggregate;
  readonly percentile: number | null;
  /** How it picks the rows of a window, where it does not take them all. */
  readonly selection: Snapshot | Conversion | Retention | null;
  /** Metrics with the same key are computed together. */
  readonly sharingKey: string;
}

/** Whether its parts for some slices give its parts for all of them together. */
export function mergesSlices({ aggregate }: Pick<BaseMetric, 'aggregate'>): boolean {
  return ['sum', 'count', 'avg', 'min', 'max'].includes(aggregate);
}

/** Whether its parts for each day give its parts for any window. */
export function mergesDays(metric: Pick<BaseMetric, 'aggregate' | 'selection'>): boolean {
  return mergesSlices(metric) && metric.selection === null;
}

export interface FormulaMetric extends MetricBasics {
  readonly kind: 'formula';
  readonly formula: Formula;
}

export type Metric = BaseMetric | FormulaMetric;

export function hasDimension({ dimensions }: Fact | Metric, name: string): boolean {
  return dimensions.some((dimension) => dimension.name === name);
}

export function retentionOf(metric: Metric): Retention | undefined {
  return metric.kind === 'base' && metric.selection?.kind === 'retention' ? metric.selection : undefined;
}

/** The resolved facts and metrics of a project. Both are plain data, which a build stores as it is. */
export class Catalog {
  readonly facts: readonly Fact[];
  readonly metrics: readonly Metric[];
  readonly calendar: Calendar;
  /** Why a caller cannot have each of some metrics, which are no secret. */
  readonly refusals: ReadonlyMap<string, string>;
  readonly #facts: ReadonlyMap<string, Fact>;
  readonly #metrics: ReadonlyMap<string, Metric>;

  constructor(
    facts: readonly Fact[],
    metrics: readonly Metric[],
    calendar: Calendar,
    refusals: Catalog['refusals'] = new Map(),
  ) {
    this.refusals = refusals;
    this.calendar = calendar;
    this.facts = facts;
    this.metrics = metrics;
    this.#facts = new Map(facts.map((fact) => [fact.name, fact]));
    this.#metrics = new Map(metrics.map((metric) => [metric.name, metric]));
  }

  fact(name: string): Fact {
    const fact = this.#facts.get(name);
    if (!fact) throw new Error(`The catalog has no fact "${name}".`);
    return fact;
  }

  metric(name: string): Metric {
    const metric = this.#metrics.get(name);
    if (metric) return metric;
    const refusal = this.refusals.get(name);
    if (refusal) throw new MetricubeError('FORBIDDEN', refusal);
    throw new MetricubeError('UNKNOWN_METRIC', `Unknown metric "${name}".`, suggest(name, this.#metrics.keys()));
  }

  has(name: string): boolean {
    return this.#metrics.has(name);
  }

  /** Those that some metric reads. No other has a span, or a place in the calendar. */
  get factsInUse(): Fact[] {
    const names = new Set(this.metrics.flatMap(({ facts, stepFacts }) => [...facts, ...stepFacts]));
    return this.facts.filter(({ name }) => names.has(name));
  }

  dependantsOf(name: string): Metric[] {
    return this.metrics.filter((metric) => metric.inputs.includes(name));
  }

  /** Metrics whose name, label or description holds every word of the text, in any letter case. */
  search(text: string): Metric[] {
    const words = [...new Set(text.toLowerCase().split(/\s+/))];
    return this.metrics.filter(({ name, label, description }) => {
      const about = `${name} ${label} ${description ?? ''}`.toLowerCase();
      return words.every((word) => about.includes(word));
    });
  }
}
