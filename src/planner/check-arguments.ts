import { hasDimension, type Metric } from '../catalog/catalog.js';
import { type AskedGrain, GRAINS, isGrain } from '../catalog/grain.js';
import { MetricubeError } from '../diagnostics/metricube-error.js';
import { suggest } from '../diagnostics/nearest-name.js';
import { isIsoDate, type Optional } from './question.js';

export function invalid(message: string, hint?: string): MetricubeError {
  return new MetricubeError('INVALID_ARGUMENT', message, hint);
}

export function checkGrain(grain: string, metrics: readonly Metric[]): AskedGrain {
  if (grain === 'all') return grain;
  if (!isGrain(grain))
    throw new MetricubeError('INVALID_GRAIN', `Unknown grain "${grain}".`, suggest(grain, [...GRAINS, 'all']));
  const misfit = metrics.find((metric) => !metric.grains.includes(grain));
  if (!misfit) return grain;
  const message = `Metric "${misfit.name}" has an offset that is not a whole number of ${grain}s.`;
  throw new MetricubeError('INVALID_GRAIN', message, `Its grains are: ${[...misfit.grains, 'all'].join(', ')}.`);
}

export function checkDimension(name: string, metrics: readonly Metric[]): void {
  const metric = metrics.find((it) => !hasDimension(it, name));
  if (!metric) return;
  const shared = metric.facts.length > 1 ? ` It has only those that ${metric.facts.join(' and ')} share.` : '';
  const hint = suggest(
    name,
    metric.dimensions.map((it) => it.name),
  );
  throw new MetricubeError('UNKNOWN_DIMENSION', `Metric "${metric.name}" has no dimension "${name}".${shared}`, hint);
}

export function checkDate(date: Optional<string>, argument: string): string | undefined {
  if (date === null || date === undefined) return undefined;
  if (isIsoDate(date)) return date;
  throw invalid(`"${argument}" must be a real date written YYYY-MM-DD, not "${date}".`);
}

export function checkCount(count: Optional<number>, argument: string, least: number, most: number): number | undefined {
  if (count === null || count === undefined) return undefined;
  if (Number.isInteger(count) && count >= least && count <= most) return count;
  throw invalid(`"${argument}" must be from ${least} to ${most.toLocaleString('en')}, not ${count}.`);
}
