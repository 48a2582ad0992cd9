import { suggest } from '../diagnostics/nearest-name.js';
import type { Located } from '../diagnostics/place.js';
import type { Problems } from '../diagnostics/problems.js';
import { oneOf } from '../project/choices.js';
import type { MetricTestDefinition } from '../project/metric-tests.js';
import type { AdHocFormula } from './ad-hoc-formulas.js';
import { type Catalog, hasDimension, type Metric, type Slicing, slicingOf, TOTAL } from './catalog.js';
import { GRAINS, type Grain } from './grain.js';
import { indexByName } from './names.js';
import { resolveFormulas } from './resolve-formulas.js';

export interface MetricTest {
  readonly definition: MetricTestDefinition;
  /** The tested formula, and the one that it must equal, if there is one. */
  readonly metrics: readonly string[];
  /** Those of `metrics` that are not the project's own. */
  readonly formulas: readonly AdHocFormula[];
  readonly grains: readonly Grain[];
  readonly slicings: readonly Slicing[];
  readonly min: number | undefined;
  readonly max: number | undefined;
  readonly tolerance: number;
  readonly isWarning: boolean;
}

export function resolveMetricTests(
  definitions: readonly MetricTestDefinition[],
  catalog: Catalog,
  problems: Problems,
): MetricTest[] {
  indexByName(
    definitions.map(({ name }) => ({ name, label: undefined, description: undefined })),
    'test',
    problems,
  );
  return definitions.flatMap((definition) => resolveTest(definition, catalog, problems) ?? []);
}

function resolveTest(definition: MetricTestDefinition, catalog: Catalog, problems: Problems): MetricTest | undefined {
  const { name, formula, equals } = definition;
  if (!(equals ?? definition.min ?? definition.max))
    problems.add(name.placeOf(), `Test "${name.text}" needs "min", "max" or "equals".`);
  const resolved = new Map(catalog.metrics.map((metric) => [metric.name, metric]));
  const sides = (equals ? [formula, equals] : [formula]).map((written, index) => {
    const isOwn = resolved.has(written.text.trim());
    return { isOwn, written, name: isOwn ? written.text.trim() : `_side_${index + 1}_of_a_test` };
  });
  const added = sides.filter(({ isOwn }) => !isOwn);
  const asDefinitions = added.map((side) => ({
    name: { ...name, text: side.name },
    formula: side.written,
    label: undefined,
    description: undefined,
    format: undefined,
  }));
  // Where a metric has a mistake of its own it is missing here, which is no second mistake.
  resolveFormulas(new Map(asDefinitions.map((it) => [it.name.text, it])), resolved, problems.count === 0, problems);
  const metrics = sides.flatMap((side) => resolved.get(side.name) ?? []);
  const [first] = metrics;
  if (!first || metrics.length < sides.length) return undefined;

  const shared = <Item>(of: (metric: Metric) => readonly Item[]): Item[] =>
    of(first).filter((item) => metrics.every((it) => of(it).includes(item)));
  const possible = shared((metric) => metric.grains);
  const built = shared((metric) => metric.builtGrains);
  const grains = definition.grains?.flatMap(
    (it) => (oneOf(it, 'grain', GRAINS, problems) && oneOf(it, 'grain of these formulas', possible, problems)) ?? [],
  );
  for (const dimension of definition.slices?.flat() ?? []) {
    if (metrics.every((metric) => hasDimension(metric, dimension.text))) continue;
    const known = shared((metric) => metric.dimensions.map((it) => it.name));
    problems.add(
      dimension.placeOf(),
      `The test's formulas have no dimension "${dimension.text}".`,
      suggest(dimension.text, known),
    );
  }
  const number = (written: Located | undefined): number | undefined =>
    !written || Number.isFinite(Number.parseFloat(written.text) - Number(written.text))
      ? written && Number(written.text)
      : problems.add(written.placeOf(), `Expected a number, and found "${written.text}".`);
  const test = {
    definition,
    metrics: sides.map((side) => side.name),
    formulas: added.map((side) => ({ name: side.name, formula: side.written.text })),
    grains: grains ?? (built.length > 0 ? built : possible),
    slicings: definition.slices
      ? [...new Set([TOTAL, ...definition.slices.map((names) => slicingOf(names.map(({ text }) => text)))])]
      : shared((metric) => metric.builtSlicings),
    min: number(definition.min),
    max: number(definition.max),
    tolerance: number(definition.tolerance) ?? 0,
    isWarning: oneOf(definition.severity, 'severity', ['error', 'warn'], problems) === 'warn',
  };
  return test.grains.length > 0 ? test : problems.add(name.placeOf(), `Test "${name.text}" has no grain to check.`);
}
