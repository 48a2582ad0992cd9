import { extendCatalog } from '../catalog/ad-hoc-formulas.js';
import { dimensionsOf, type Metric, TOTAL } from '../catalog/catalog.js';
import { suggest } from '../diagnostics/nearest-name.js';
import { checkCount, checkDimension, invalid } from './check-arguments.js';
import { dimensionsIn } from './conditions.js';
import type { Plan } from './plan-question.js';
import type { Order, SeriesQuestion } from './question.js';

export type SortKey = ({ readonly metric: Metric } | { readonly dimension: string }) & {
  readonly isDescending: boolean;
};

export interface Ranking {
  readonly keys: readonly SortKey[];
  readonly top: number | undefined;
  readonly hasOther: boolean;
}

const MOST_TOP = 10_000;
const MOST_SORT_KEYS = 20;

/** Undefined where slices keep their usual order. */
export function planRanking(plan: Plan, question: SeriesQuestion): Ranking | undefined {
  const top = checkCount(question.top, 'top', 1, MOST_TOP);
  const orders = question.orderBy?.length ? question.orderBy : top ? [{ metric: plan.metrics[0]?.name }] : [];
  if (orders.length === 0) return undefined;
  if (plan.slicing === TOTAL) throw invalid('"top" and "orderBy" work on slices, so they need "by".');
  if (orders.length > MOST_SORT_KEYS) throw invalid(`"orderBy" takes at most ${MOST_SORT_KEYS} entries.`);
  return { keys: orders.map((order) => sortKey(plan, order)), top, hasOther: question.other ?? true };
}

function sortKey(plan: Plan, { metric: name, dimension, direction }: Order): SortKey {
  const by = dimensionsOf(plan.slicing);
  if (direction && direction !== 'asc' && direction !== 'desc')
    throw invalid(`A direction is asc or desc, not "${direction}".`);
  if (name && !dimension) {
    const metric = plan.catalog.metric(name);
    for (const needed of [...by, ...dimensionsIn(plan.conditions)]) checkDimension(needed, [metric]);
    return { metric, isDescending: direction !== 'asc' };
  }
  if (name || !dimension) throw invalid('Each entry of "orderBy" takes either a metric or a dimension.');
  if (!by.includes(dimension))
    throw invalid(`Cannot order by "${dimension}", which is not in "by".`, suggest(dimension, by));
  return { dimension, isDescending: direction === 'desc' };
}

const OFFSETS = new Map([
  ['previous_period', ''],
  ['previous_year', ", '1 year'"],
]);

/** The plan with three more formulas for each metric, after all the metrics: its earlier value, the change, and its rate. */
export function withComparisons(plan: Plan, compare: string): Plan {
  const by = OFFSETS.get(compare);
  if (by === undefined) throw invalid(`Unknown comparison "${compare}".`, suggest(compare, OFFSETS.keys()));
  const taken = plan.catalog.metrics.map(({ name }) => name.toLowerCase());
  let prefix = 'compared_';
  while (taken.some((name) => name.startsWith(prefix))) prefix = `re${prefix}`;
  const formulas = plan.metrics.flatMap(({ name }, index) => {
    const previous = `prior(${name}${by})`;
    const texts = [previous, `${name} - ${previous}`, `(${name} - ${previous}) / abs(${previous})`];
    return texts.map((formula, part) => ({ name: `${prefix}${index}_${part}`, formula }));
  });
  const catalog = extendCatalog(plan.catalog, formulas);
  return { ...plan, catalog, metrics: [...plan.metrics, ...formulas.map(({ name }) => catalog.metric(name))] };
}
