import { type Catalog, dimensionsOf, type Metric, type Slicing, slicingOf } from '../catalog/catalog.js';
import { GRAINS, type Grain, isGrain } from '../catalog/grain.js';
import { MetricubeError } from '../diagnostics/metricube-error.js';
import { suggest } from '../diagnostics/nearest-name.js';
import { isIsoDate, type Question } from './question.js';

/** One grain and one slicing of a frame. */
export interface Sheet {
  readonly facts: readonly string[];
  readonly grain: Grain;
  readonly slicing: Slicing;
}

export interface DateRange {
  readonly from: string | undefined;
  readonly to: string | undefined;
}

/** A question that has been checked. Its sheet covers the facts of all its metrics. */
export interface Plan extends Sheet, DateRange {
  readonly metrics: readonly Metric[];
}

export function planQuestion(catalog: Catalog, question: Question): Plan {
  const metrics = [...new Set(question.metrics)].map((name) => catalog.metric(name));
  if (metrics.length === 0) throw new MetricubeError('INVALID_ARGUMENT', 'Name at least one metric.');
  const grain = checkGrain(question.grain ?? 'month', metrics);
  const slicing = checkSlicing(question.by ?? [], metrics);
  const [filter] = question.where ?? [];
  if (filter) {
    const hint = `Slice by "${filter.dimension}" instead, or give the metric a "where" of its own.`;
    throw new MetricubeError('NOT_SUPPORTED', 'Filters ("where") are not supported yet.', hint);
  }
  const [from, to] = [checkDate(question.from, 'from'), checkDate(question.to, 'to')];
  if (from && to && from > to) throw new MetricubeError('INVALID_ARGUMENT', `"from" (${from}) is after "to" (${to}).`);
  const facts = new Set<string>();
  for (const metric of metrics) for (const fact of metric.facts) facts.add(fact);
  return { metrics, facts: [...facts].sort(), grain, slicing, from, to };
}

/**
 * Whether the build holds a metric's finished values for a sheet. If not, they are computed from the base
 * tables: a running total goes on, for one, through the periods that another metric's fact adds to the sheet.
 */
export function isStored(metric: Metric, sheet: Sheet): boolean {
  if (metric.kind === 'base') return true;
  const coversSheet = metric.whenEmpty !== 'varies' || metric.facts.length === sheet.facts.length;
  return coversSheet && metric.builtGrains.includes(sheet.grain);
}

function checkGrain(grain: string, metrics: readonly Metric[]): Grain {
  if (grain === 'all') {
    throw new MetricubeError(
      'NOT_SUPPORTED',
      'The grain ALL is not supported yet.',
      `Choose from: ${GRAINS.join(', ')}.`,
    );
  }
  if (!isGrain(grain)) throw new MetricubeError('INVALID_GRAIN', `Unknown grain "${grain}".`, suggest(grain, GRAINS));
  const misfit = metrics.find((metric) => !metric.grains.includes(grain));
  if (!misfit) return grain;
  const message = `Metric "${misfit.name}" has an offset that is not a whole number of ${grain}s.`;
  throw new MetricubeError('INVALID_GRAIN', message, `Its grains are: ${misfit.grains.join(', ')}.`);
}

function checkSlicing(by: readonly string[], metrics: readonly Metric[]): Slicing {
  for (const metric of metrics) {
    const unknown = by.find((name) => !metric.dimensions.some((dimension) => dimension.name === name));
    if (unknown === undefined) continue;
    const shared = metric.facts.length > 1 ? ` It has only those that ${metric.facts.join(' and ')} share.` : '';
    const hint = suggest(
      unknown,
      metric.dimensions.map(({ name }) => name),
    );
    throw new MetricubeError(
      'UNKNOWN_DIMENSION',
      `Metric "${metric.name}" has no dimension "${unknown}".${shared}`,
      hint,
    );
  }
  const slicing = slicingOf(by);
  const unbuilt = metrics.find((metric) => !metric.builtSlicings.includes(slicing));
  if (unbuilt) throw notBuilt(unbuilt, slicing);
  return slicing;
}

export function notBuilt(metric: Metric, slicing: Slicing): MetricubeError {
  const slice = `[${dimensionsOf(slicing).join(', ')}]`;
  return new MetricubeError(
    'NOT_SUPPORTED',
    `Metric "${metric.name}" is not built by ${slice}, and unbuilt slices are not supported yet.`,
    `Add ${slice} to the "slices" of ${metric.facts.join(' and ')}, and build again.`,
  );
}

function checkDate(date: string | null | undefined, argument: string): string | undefined {
  if (date === null || date === undefined) return undefined;
  if (isIsoDate(date)) return date;
  throw new MetricubeError('INVALID_ARGUMENT', `"${argument}" must be a real date written YYYY-MM-DD, not "${date}".`);
}
