import type { Metric } from '../catalog/catalog.js';
import { MetricubeError } from '../diagnostics/metricube-error.js';
import { suggest } from '../diagnostics/nearest-name.js';
import { checkDimension, invalid } from './check-arguments.js';
import { type Filter, isIsoDate } from './question.js';

export type Comparison = '>' | '>=' | '<' | '<=';

/** A test of a dimension's value as text. */
export type Test =
  | { readonly kind: 'in' | 'notIn'; readonly values: readonly (string | null)[] }
  | { readonly kind: 'contains'; readonly text: string }
  | { readonly kind: 'compare'; readonly operator: Comparison; readonly bound: string; readonly as: DimensionKind };

/** Holds where all its tests do. */
export interface Alternative {
  readonly dimension: string;
  readonly tests: readonly Test[];
}

/** Holds where any of its alternatives does. */
export type Condition = readonly Alternative[];

export type DimensionKind = 'number' | 'date' | 'instant' | 'text';
export type KindFinder = (fact: string, dimension: string) => DimensionKind;

const COMPARISONS = { gt: '>', gte: '>=', lt: '<', lte: '<=' } as const;
const TESTS = ['in', 'notIn', 'contains', ...Object.keys(COMPARISONS)];
const NUMBER = /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d{1,2})?$/i;
const DATE = /^(\d{4}-\d\d-\d\d)(T([01]\d|2[0-3]):[0-5]\d(:[0-5]\d(\.\d+)?Z?)?)?$/;
const MOST_FILTERS = 200;

export function checkFilters(filters: readonly Filter[], metrics: readonly Metric[], kindOf: KindFinder): Condition[] {
  let count = 0;
  function alternativesOf(filter: Filter): Alternative[] {
    if (++count > MOST_FILTERS) {
      throw new MetricubeError(
        'TOO_LARGE',
        `A question takes at most ${MOST_FILTERS} filters.`,
        'List many values in one "in".',
      );
    }
    const { dimension } = filter;
    checkDimension(dimension, metrics);
    const kinds = new Set(metrics.flatMap(({ facts }) => facts.map((fact) => kindOf(fact, dimension))));
    return [{ dimension, tests: testsOf(filter, kinds) }, ...(filter.or ?? []).flatMap(alternativesOf)];
  }
  // A filter with no test is not there, as a dashboard's unset variable should be. Its "or" still is.
  return filters
    .map((filter) => alternativesOf(filter).filter(({ tests }) => tests.length > 0))
    .filter((condition) => condition.length > 0);
}

function testsOf(filter: Filter, kinds: ReadonlySet<DimensionKind>): Test[] {
  const stray = Object.keys(filter).find((key) => key !== 'dimension' && key !== 'or' && !TESTS.includes(key));
  if (stray) throw invalid(`A filter has no "${stray}".`, suggest(stray, TESTS));
  const tests: Test[] = [];
  for (const kind of ['in', 'notIn'] as const) {
    const values = filter[kind]?.map((value) => (value === null || value === undefined ? null : String(value)));
    if (values) tests.push({ kind, values: [...new Set(values)] });
  }
  if (filter.contains) tests.push({ kind: 'contains', text: String(filter.contains) });
  for (const [key, operator] of Object.entries(COMPARISONS)) {
    const bound = filter[key as keyof typeof COMPARISONS];
    if (bound === null || bound === undefined) continue;
    tests.push({
      kind: 'compare',
      operator,
      bound: String(bound),
      as: comparedAs(filter.dimension, String(bound), kinds),
    });
  }
  return tests;
}

/** Compared as text, `1/5/2024` or `1,000` would quietly keep the wrong rows. */
function comparedAs(dimension: string, bound: string, kinds: ReadonlySet<DimensionKind>): DimensionKind {
  if (kinds.has('date') || kinds.has('instant')) {
    if (isIsoDate(DATE.exec(bound)?.[1])) return kinds.has('instant') || bound.endsWith('Z') ? 'instant' : 'date';
    throw invalid(`"${dimension}" holds dates, so its range needs YYYY-MM-DD or YYYY-MM-DDTHH:MM:SS, not "${bound}".`);
  }
  if (NUMBER.test(bound)) return 'number';
  if (kinds.has('number')) throw invalid(`"${dimension}" holds numbers, so its range needs a number, not "${bound}".`);
  return 'text';
}

export function dimensionsIn(conditions: readonly Condition[]): string[] {
  return [...new Set(conditions.flatMap((condition) => condition.map(({ dimension }) => dimension)))];
}

/** The dimensions that can have only one value. */
export function pinnedBy(conditions: readonly Condition[]): string[] {
  return conditions.flatMap(([only, ...others]) =>
    others.length === 0 && only?.tests.some((test) => test.kind === 'in' && test.values.length === 1)
      ? only.dimension
      : [],
  );
}
