import type { Catalog, Metric } from '../catalog/catalog.js';
import type { Formula } from '../catalog/formula.js';
import { type Duration, GRAIN_LENGTHS, type Grain } from '../catalog/grain.js';
import type { DateRange, Days } from './window.js';

const DAY = 86_400_000;

/** The most days before and after a period that its value can depend on. */
type Reach = readonly [back: number, forward: number];

function mostDaysIn({ count, unit }: Duration): number {
  return unit === 'day' ? count : count * 31;
}

/**
 * Days outside of which no row can change the values of the periods that touch a range. This only saves work,
 * so it errs on the wide side. `period` is a grain, or the one period of the grain `all`.
 */
export function daysReached(
  catalog: Catalog,
  metrics: readonly Metric[],
  period: Grain | Days,
  range: DateRange,
): DateRange {
  const periodDays =
    typeof period === 'string'
      ? mostDaysIn(GRAIN_LENGTHS[period])
      : (Date.parse(period.last) - Date.parse(period.first)) / DAY + 1;
  // A period of the calendar can reach past the range that it touches.
  const margin = typeof period === 'string' ? periodDays - 1 : 0;
  const known = new Map<string, Reach>();
  function ofMetric(metric: Metric): Reach {
    if (metric.kind === 'base') return metric.selection?.kind === 'retention' ? [Infinity, Infinity] : [0, 0];
    if (!known.has(metric.name)) known.set(metric.name, ofFormula(metric.formula));
    return known.get(metric.name) as Reach;
  }
  function ofFormula(formula: Formula): Reach {
    if (formula.kind === 'number') return [0, 0];
    if (formula.kind === 'metric') return ofMetric(catalog.metric(formula.name));
    const [back, forward] = widest(formula.operands.map(ofFormula));
    if (formula.kind === 'cumulative') return [Infinity, forward];
    if (formula.kind === 'rolling') return [back + mostDaysIn(formula.length), forward];
    if (formula.kind === 'to_date') return [back + mostDaysIn(GRAIN_LENGTHS[formula.unit]), forward];
    if (formula.kind !== 'offset') return [back, forward];
    // A range that is moved by months can come out a few days longer, and the next offset moves it by that length.
    const days = (formula.by ? mostDaysIn(formula.by) : periodDays) + 3;
    return formula.direction === 'prior' ? [back + days, forward] : [back, forward + days];
  }
  const [back, forward] = widest(metrics.map(ofMetric));
  return { from: moved(range.from, -(back + margin)), to: moved(range.to, forward + margin) };
}

function widest(reaches: readonly Reach[]): Reach {
  return reaches.reduce((a, b) => [Math.max(a[0], b[0]), Math.max(a[1], b[1])], [0, 0]);
}

/** Undefined, for no limit, outside the years that a build can hold. */
function moved(day: string | undefined, days: number): string | undefined {
  const date = new Date(Date.parse(day ?? '') + days * DAY);
  return date.getUTCFullYear() >= 1000 && date.getUTCFullYear() < 9000 ? date.toISOString().slice(0, 10) : undefined;
}
