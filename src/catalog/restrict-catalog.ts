import type { Grant } from '../policy/access.js';
import {
  Catalog,
  type Dimension,
  dimensionsOf,
  type Fact,
  hasDimension,
  type Metric,
  type Slicing,
} from './catalog.js';

/** The catalog as one caller has it. What is hidden is simply not there, so no answer, error or hint can name it. */
export function restrictCatalog(catalog: Catalog, { rows, hiddenMetrics, hiddenDimensions }: Grant): Catalog {
  const filtered = rows.map(({ dimension }) => dimension);
  const isShown = (name: string): boolean => !hiddenDimensions.includes(name);
  const shown = (dimensions: readonly Dimension[]): Dimension[] => dimensions.filter(({ name }) => isShown(name));
  const lacking = (fact: string): string | undefined =>
    filtered.find((wanted) => !hasDimension(catalog.fact(fact), wanted));

  const hidden = new Set(hiddenMetrics);
  // A formula is deeper than each of its inputs.
  for (const { name, inputs } of catalog.metrics.toSorted((a, b) => a.depth - b.depth))
    if (inputs.some((input) => hidden.has(input))) hidden.add(name);

  const refusals = new Map<string, string>();
  const metrics = catalog.metrics.flatMap((metric): Metric | [] => {
    if (hidden.has(metric.name)) return [];
    const unfiltered = [...metric.facts, ...metric.stepFacts].find(lacking);
    if (unfiltered) {
      refusals.set(
        metric.name,
        `Metric "${metric.name}" reads "${unfiltered}", which cannot be narrowed to your rows.`,
      );
      return [];
    }
    return {
      ...metric,
      dimensions: shown(metric.dimensions),
      builtSlicings: metric.builtSlicings.filter((slicing) => dimensionsOf(slicing).every(isShown)),
    };
  });

  // Only a slice that tells the caller's rows from all others is of any use.
  const isUsable = (slicing: Slicing): boolean =>
    filtered.every((name) => dimensionsOf(slicing).includes(name)) &&
    dimensionsOf(slicing).every((name) => isShown(name) || filtered.includes(name));
  const pinned = rows.flatMap(({ dimension, values }) => (values.length <= 1 ? dimension : []));
  const facts = catalog.facts
    .filter(({ name }) => !lacking(name))
    .map(
      (fact): Fact => ({
        ...fact,
        dimensions: shown(fact.dimensions),
        builtSlicings: fact.builtSlicings.filter(isUsable),
        ...(rows.length > 0 && { rowFilter: { pinned } }),
      }),
    );
  return new Catalog(facts, metrics, catalog.calendar, refusals);
}
