import type { Catalog } from '../catalog/catalog.js';
import { type Formula, factsIn, featuresIn, type Offset, printDuration } from '../catalog/formula.js';
import type { Duration, Grain } from '../catalog/grain.js';

/** Inclusive, as YYYY-MM-DD. */
export interface Days {
  readonly first: string;
  readonly last: string;
}

export interface DateRange {
  readonly from: string | undefined;
  readonly to: string | undefined;
}

/** `facts` are those whose last day cuts the window short. */
type Extent =
  | { readonly kind: 'period' | 'cumulative' }
  | { readonly kind: 'rolling'; readonly length: Duration; readonly facts: readonly string[] }
  | { readonly kind: 'to_date'; readonly unit: Grain; readonly facts: readonly string[] };

/** The way from a period to the days that are aggregated for it: move it, and then stretch it. */
export interface Window {
  /** Takes the period's place at the grain `all`. */
  readonly range?: Days;
  /** Set where one period is worked out alone, so that no value can come from its neighbours. */
  readonly isAlone?: boolean;
  readonly offsets: readonly Pick<Offset, 'direction' | 'by'>[];
  readonly extent: Extent;
}

export const PERIOD: Window = { offsets: [], extent: { kind: 'period' } };

/** Whether it belongs to a period of the calendar, as that period stands. */
export function isInPlace({ range, isAlone, offsets }: Window): boolean {
  return !range && !isAlone && offsets.length === 0;
}

export function isPeriod(window: Window): boolean {
  return isInPlace(window) && window.extent.kind === 'period';
}

/**
 * The window of a formula's operands. An offset that can read the neighbouring period's value leaves it as it is.
 * One around `rolling` or `to_date` cannot: 1 to 10 March is compared with 1 to 10 February, which is no period's value.
 */
export function windowInside(catalog: Catalog, formula: Formula, window: Window): Window {
  const metricNamed = catalog.metric.bind(catalog);
  switch (formula.kind) {
    case 'cumulative':
      return { ...window, extent: { kind: 'cumulative' } };
    case 'rolling':
      return { ...window, extent: { kind: 'rolling', length: formula.length, facts: factsIn(formula, metricNamed) } };
    case 'to_date':
      return { ...window, extent: { kind: 'to_date', unit: formula.unit, facts: factsIn(formula, metricNamed) } };
    case 'offset': {
      const isCut = featuresIn(formula, metricNamed).some((feature) => feature === 'rolling' || feature === 'to_date');
      if (isInPlace(window) && !isCut) return window;
      const { direction, by } = formula;
      return { ...window, offsets: [...window.offsets, by ? { direction, by } : { direction }] };
    }
    default:
      return window;
  }
}

/** Names something over a window. Two names are alike only if they mean the same, so they can serve as keys. */
export function nameIn(window: Window, subject: string): string {
  const { range, offsets, extent } = window;
  let name = subject;
  if (extent.kind === 'cumulative') name = `cumulative(${name})`;
  if (extent.kind === 'rolling') name = `rolling(${name}, ${printDuration(extent.length)}) of ${extent.facts}`;
  if (extent.kind === 'to_date') name = `to_date(${name}, '${extent.unit}') of ${extent.facts}`;
  for (const { direction, by } of offsets) name += ` @ ${direction}${by ? ` ${printDuration(by)}` : ''}`;
  return range ? `${name} in ${range.first}..${range.last}` : name;
}
