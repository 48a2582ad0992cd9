import { withFormulas } from '../catalog/ad-hoc-formulas.js';
import type { BaseMetric, Catalog } from '../catalog/catalog.js';
import type { AskedGrain } from '../catalog/grain.js';
import { checkDate, invalid } from './check-arguments.js';
import { type Condition, checkFilters } from './conditions.js';
import { rangeOf, rootWindow } from './plan-job.js';
import { type Built, planQuestion } from './plan-question.js';
import type { Optional, Question, View } from './question.js';
import { daysReached } from './reach.js';
import { readingsOf } from './readings.js';
import type { DateRange, Days, Window } from './window.js';

/** One cell of an answer. `from` and `to` matter only at the grain `all`. */
export interface Cell extends Omit<View, 'by'>, Pick<Question, 'formulas'> {
  readonly metric: string;
  /** Any day of the period. */
  readonly date?: Optional<string>;
  /** As the answer gave it. */
  readonly slice?: Optional<Readonly<Record<string, string | null>>>;
}

export interface Drill {
  readonly catalog: Catalog;
  readonly grain: AskedGrain;
  /** The one period of the grain `all`. */
  readonly range: Days | undefined;
  /** Days that only the cell's period touches. */
  readonly period: DateRange;
  readonly bounds: DateRange;
  /** The base metrics that the value is made of, each over the window in which it is read. */
  readonly parts: readonly {
    readonly metric: BaseMetric;
    readonly window: Window;
    readonly isTotal: boolean;
    readonly conditions: readonly Condition[];
  }[];
}

export function planDrill(built: Built, cell: Cell): Drill {
  // The formulas join the catalog, but only the cell's metric is asked for.
  const catalog = withFormulas(built.catalog, cell.formulas ?? []);
  const plan = planQuestion({ ...built, catalog }, { ...cell, metrics: [cell.metric], formulas: [] });
  const { metrics, grain } = plan;
  const metric = catalog.metric(cell.metric);
  const day = checkDate(cell.date, 'date');
  if (!day && grain !== 'all') throw invalid('Give the "date" of the period, or ask at the grain all.');
  const pairs = Object.entries(cell.slice ?? {});
  if (
    typeof (cell.slice ?? {}) !== 'object' ||
    pairs.some(([, value]) => value === undefined || (typeof value === 'object' && value !== null))
  ) {
    throw invalid('"slice" must map each dimension to one value or null.');
  }
  const inSlice = checkFilters(
    pairs.map(([dimension, value]) => ({ dimension, in: [value] })),
    metrics,
    built.kindOf,
  );
  const range = grain === 'all' ? rangeOf(built, plan.facts, plan) : undefined;
  const period = range ? plan : { from: day, to: day };
  const readings = readingsOf(catalog, metric, { ...rootWindow(built, plan, metric), isAlone: true });
  return {
    catalog,
    grain,
    range,
    period,
    bounds: daysReached({ ...plan, ...period }, built.spanOf(plan.facts), range),
    parts: readings.map((reading) => ({
      ...reading,
      conditions: [...plan.conditions, ...(reading.isTotal ? [] : inSlice)],
    })),
  };
}
