import type { Metric } from '../catalog/catalog.js';
import type { Formula } from '../catalog/formula.js';
import { type Duration, GRAIN_LENGTHS, type Grain } from '../catalog/grain.js';
import type { Plan } from './plan-question.js';
import type { DateRange, Days } from './window.js';

const DAY = 86_400_000;

/** The most days before and after a period that its value can depend on. */
type Reach = readonly [back: number, forward: number];

function mostDaysIn({ count, unit }: Duration): number {
  return unit === 'day' ? count : count * 31;
}

/**
 * Days outside of which no row can change the values of the periods that touch a plan's range. This only saves work,
 * so it errs on the wide side. `range` is the one period of the grain `all`.
 */
export function daysReached(plan: Plan, span: Days | undefined, range: Days | undefined): DateRange {
  const { catalog, metrics, grain } = plan;
  const periodDays = range ? dayOf(range.last) - dayOf(range.first) + 1 : mostDaysIn(GRAIN_LENGTHS[grain as Grain]);
  // A period of the calendar can reach past the days that it touches.
  const margin = range ? 0 : periodDays - 1;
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
  const [first, last] = [dayOf(span?.first), dayOf(span?.last)];
  const [from, to] = [dayOf(plan.from) - back - margin, dayOf(plan.to) + forward + margin];
  // Days far outside the span could be past what the anchor's own type can hold.
  return {
    from: from > first ? isoDay(Math.min(from, last + 1)) : undefined,
    to: to < last ? isoDay(Math.max(to, first - 1)) : undefined,
  };
}

function widest(reaches: readonly Reach[]): Reach {
  return reaches.reduce((a, b) => [Math.max(a[0], b[0]), Math.max(a[1], b[1])], [0, 0]);
}

/** NaN, which fails every comparison, where there is no day. */
function dayOf(iso: string | undefined): number {
  return Date.parse(iso ?? '') / DAY;
}

function isoDay(day: number): string {
  return new Date(day * DAY).toISOString().slice(0, 10);
}
