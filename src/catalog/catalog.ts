import { MetricubeError } from '../diagnostics/metricube-error.js';
import { suggest } from '../diagnostics/nearest-name.js';
import type { Formula } from './formula.js';
import type { Grain } from './grain.js';

export const AGGREGATES = ['sum', 'count', 'avg', 'min', 'max'] as const;
export type Aggregate = (typeof AGGREGATES)[number];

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

export interface Fact extends Dimension, Reach {}

interface MetricBasics extends Dimension, Reach {
  readonly format: string | null;
  /** The formula, or the aggregate with its filter. */
  readonly calculation: string;
  /** Sorted names of the facts that it reads, directly or not. */
  readonly facts: readonly string[];
  readonly inputs: readonly string[];
  /** The grains at which it has a meaning. */
  readonly grains: readonly Grain[];
  /**
   * Its value in a cell where no operand has a row. Only a metric whose value `varies` there
   * must be computed for every period and slice; the others cost only the cells that hold data.
   */
  readonly whenEmpty: 'zero' | 'null' | 'varies';
}

export interface BaseMetric extends MetricBasics {
  readonly kind: 'base';
  readonly fact: string;
  readonly aggregate: Aggregate;
  readonly where: string | null;
}

export interface FormulaMetric extends MetricBasics {
  readonly kind: 'formula';
  readonly formula: Formula;
}

export type Metric = BaseMetric | FormulaMetric;

/** The resolved facts and metrics of a project. Both are plain data, which a build stores as it is. */
export class Catalog {
  readonly facts: readonly Fact[];
  readonly metrics: readonly Metric[];
  readonly #facts: ReadonlyMap<string, Fact>;
  readonly #metrics: ReadonlyMap<string, Metric>;

  constructor(facts: readonly Fact[], metrics: readonly Metric[]) {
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
    throw new MetricubeError('UNKNOWN_METRIC', `Unknown metric "${name}".`, suggest(name, this.#metrics.keys()));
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
