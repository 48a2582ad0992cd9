import { type BaseMetric, type Catalog, type Metric, mergesDays } from '../catalog/catalog.js';
import type { Formula } from '../catalog/formula.js';
import { MetricubeError } from '../diagnostics/metricube-error.js';
import { isInPlace, nameIn, PERIOD, type Window, windowInside } from './window.js';

/** A base metric over a window. Every formula comes down to arithmetic on these. */
export interface Reading {
  readonly metric: BaseMetric;
  readonly window: Window;
  /** Whether it stands inside `total()`. */
  readonly isTotal: boolean;
}

/** Offsets that nest can double the windows at each level. */
const MOST_WINDOWS = 100;
const MOST_OFFSETS = 20;

/** Whether it is merged from its periods one after another, and so needs no table of its own. */
export function isRunning(metric: BaseMetric, window: Window): boolean {
  return window.extent.kind === 'cumulative' && isInPlace(window) && mergesDays(metric);
}

/** What a metric reads, in the order that it is first named. */
export function readingsOf(catalog: Catalog, root: Metric, rootWindow: Window): Reading[] {
  const readings: Reading[] = [];
  const [seen, windows] = [new Set<string>(), new Set<string>()];
  function visitMetric(metric: Metric, window: Window, isTotal: boolean): void {
    const key = `${isTotal} ${nameIn(window, metric.name)}`;
    if (seen.has(key)) return;
    seen.add(key);
    if (windows.add(nameIn(window, '')).size > MOST_WINDOWS || window.offsets.length > MOST_OFFSETS) {
      const message = `"${root.name}" reads over ${MOST_WINDOWS} different windows of time, or moves one over ${MOST_OFFSETS} times.`;
      throw new MetricubeError('TOO_LARGE', message, 'Nest fewer offsets.');
    }
    if (metric.kind === 'formula') visit(metric.formula, window, isTotal);
    else if (isRunning(metric, window)) visitMetric(metric, PERIOD, isTotal);
    else readings.push({ metric, window, isTotal });
  }
  function visit(formula: Formula, window: Window, isTotal: boolean): void {
    if (formula.kind === 'metric') visitMetric(catalog.metric(formula.name), window, isTotal);
    else if (formula.kind !== 'number') {
      const inside = windowInside(catalog, formula, window);
      for (const operand of formula.operands) visit(operand, inside, isTotal || formula.kind === 'total');
    }
  }
  visitMetric(root, rootWindow, false);
  return readings;
}
