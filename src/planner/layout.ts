import { type BaseMetric, type Metric, mergesDays, type Slicing } from '../catalog/catalog.js';
import type { AskedGrain } from '../catalog/grain.js';
import type { Frame } from './frame.js';
import { groupBy } from './group-by.js';
import { isPeriod, nameIn, PERIOD, type Window } from './window.js';

/** Where the parts in a base table come from. */
export type Origin =
  /** The one pass over the fact that serves every metric that merges days. */
  | { readonly kind: 'scan' }
  /** The days in the table of the same metrics by period. */
  | { readonly kind: 'days' }
  /** A pass of its own over the fact's rows. */
  | { readonly kind: 'rows' }
  /** The published cube. For each slicing of the table, the built one that gives it. */
  | { readonly kind: 'cube'; readonly slicings: readonly Slicing[] };

/** The cells of base metrics that read the same rows, over one window, as exact partial aggregates. */
export interface BaseTable {
  readonly name: string;
  readonly fact: string;
  readonly metrics: readonly string[];
  readonly window: Window;
  readonly grains: readonly AskedGrain[];
  readonly slicings: readonly Slicing[];
  readonly origin: Origin;
}

/** The finished values of metrics that are computed together, from one join of their operands. */
export interface FormulaTable {
  readonly name: string;
  readonly frame: Frame;
  readonly metrics: readonly string[];
  readonly window: Window;
}

/** Which table holds each metric. */
export interface Layout {
  readonly bases: readonly BaseTable[];
  readonly formulas: readonly FormulaTable[];
}

/** A base metric that is wanted over a window at some grains. */
export interface Need {
  readonly metric: BaseMetric;
  readonly window: Window;
  readonly grains: readonly AskedGrain[];
}

export interface TableRules {
  /** Metrics with the same key share a table. */
  keyOf(metric: BaseMetric): string;
  slicingsOf(metric: BaseMetric): readonly Slicing[];
  /** A table's origin, if the published cube can give it. */
  fromCube(need: Need): Origin | undefined;
}

/** The tables that meet some needs. Those by period come first, since others are made from their days. */
export function baseTablesFor(needs: readonly Need[], { keyOf, slicingsOf, fromCube }: TableRules): BaseTable[] {
  const isFromDays = ({ metric, window }: Need): boolean => mergesDays(metric) && !isPeriod(window);
  const days = needs.filter(isFromDays).map(({ metric }): Need => ({ metric, window: PERIOD, grains: ['day'] }));
  const all = [
    ...needs.filter(({ window }) => isPeriod(window)),
    ...days,
    ...needs.filter(({ window }) => !isPeriod(window)),
  ];
  return groupBy(all, ({ metric, window }) => nameIn(window, keyOf(metric))).map((group) => {
    const [need] = group;
    const { metric, window } = need;
    return {
      name: `${nameIn(window, metric.name)} cube`,
      fact: metric.fact,
      metrics: [...new Set(group.map((it) => it.metric.name))],
      window,
      grains: [...new Set(group.flatMap((it) => it.grains))],
      slicings: slicingsOf(metric),
      origin: isFromDays(need) ? { kind: 'days' } : (fromCube(need) ?? { kind: mergesDays(metric) ? 'scan' : 'rows' }),
    };
  });
}

export function tableOf({ bases }: Layout, metric: string, window: Window): BaseTable {
  const wanted = nameIn(window, '');
  const table = bases.find((it) => it.metrics.includes(metric) && nameIn(it.window, '') === wanted);
  if (!table) throw new Error(`The layout has no table for ${nameIn(window, metric)}.`);
  return table;
}

/** Whether a metric's values can be read straight from its base table. */
export function needsNoFormula(metric: Metric, window: Window): boolean {
  return metric.kind === 'base' && metric.whenEmpty !== 'varies' && isPeriod(window);
}
