import { suggest } from '../diagnostics/nearest-name.js';
import type { Located } from '../diagnostics/place.js';
import type { Problems } from '../diagnostics/problems.js';
import type { MetricDefinition } from '../project/definitions.js';
import type { FormulaMetric, Metric } from './catalog.js';
import { dependencyOrder } from './dependency-order.js';
import { type Formula, partsOf } from './formula.js';
import { GRAINS, periodsIn } from './grain.js';
import { describe } from './names.js';
import { type ParsedFormula, parseFormula, placeOfWord } from './parse-formula.js';
import { whenEmpty } from './when-empty.js';

/** Operations stacked on one another, counted through the metrics that a formula names. */
const DEEPEST = 400;

interface Pending extends ParsedFormula {
  readonly definition: MetricDefinition;
  readonly source: Located;
}

/** Adds each sound formula to `resolved`, which starts with the base metrics. */
export function resolveFormulas(
  definitions: ReadonlyMap<string, MetricDefinition>,
  resolved: Map<string, Metric>,
  reportUnknown: boolean,
  problems: Problems,
): void {
  const pending = new Map<string, Pending>();
  for (const [name, definition] of definitions) {
    const source = definition.formula;
    if (!source) continue;
    const parsed = parseFormula(source, problems);
    pending.set(name, { ...parsed, definition, source });
    for (const input of parsed.names) {
      if (definitions.has(input) || !reportUnknown) continue;
      const others = [...definitions.keys()].filter((other) => other !== name);
      problems.add(placeOfWord(source, input), `Unknown metric "${input}".`, suggest(input, others));
    }
  }
  const ordered = dependencyOrder(
    pending.values(),
    ({ names }) => [...names].flatMap((name) => pending.get(name) ?? []),
    (cycle) => {
      const names = cycle.map(({ definition }) => definition.name.text);
      problems.add(
        placeOfWord(cycle[0].source, names[1] ?? ''),
        `Metrics depend on each other: ${names.join(' -> ')}.`,
      );
    },
  );

  const depths = new Map<string, number>();
  const depthOf = (part: Formula): number => {
    if (part.kind === 'metric') return depths.get(part.name) ?? 0;
    return part.kind === 'number' ? 0 : 1 + Math.max(...part.operands.map(depthOf));
  };
  const movingInTime = new Set<string>();
  const movesInTime = (formula: Formula): boolean =>
    partsOf(formula).some((part) =>
      part.kind === 'metric' ? movingInTime.has(part.name) : part.kind === 'cumulative' || part.kind === 'offset',
    );

  for (const { definition, source, formula, names } of ordered) {
    if (!formula || ![...names].every((name) => resolved.has(name))) continue;
    const depth = 1 + depthOf(formula);
    if (depth > DEEPEST) {
      problems.add(source.placeOf(), `With the formulas that it reads, this one is over ${DEEPEST} operations deep.`);
    } else if (partsOf(formula).some((part) => part.kind === 'cumulative' && movesInTime(part.operands[0]))) {
      const message = 'cumulative() cannot wrap cumulative(), prior() or next(), even through another metric.';
      const hint =
        'It picks the rows to aggregate and does not add up results. Offsets go outside: prior(cumulative(m)).';
      problems.add(placeOfWord(source, 'cumulative'), message, hint);
    } else {
      const name = definition.name.text;
      depths.set(name, depth);
      if (movesInTime(formula)) movingInTime.add(name);
      resolved.set(
        name,
        formulaMetric(definition, formula, [...names], (input) => resolved.get(input) as Metric),
      );
    }
  }
}

function formulaMetric(
  definition: MetricDefinition,
  formula: Formula,
  names: readonly string[],
  metricNamed: (name: string) => Metric,
): FormulaMetric {
  const inputs = names.map(metricNamed);
  const [first] = inputs as [Metric];
  const offsets = partsOf(formula).flatMap((part) => (part.kind === 'offset' && part.by ? [part.by] : []));
  const grains = GRAINS.filter(
    (grain) => inputs.every((it) => it.grains.includes(grain)) && offsets.every((by) => periodsIn(by, grain)),
  );
  return {
    ...describe(definition),
    kind: 'formula',
    formula,
    format: definition.format ?? null,
    calculation: definition.formula?.text.trim().replace(/\s+/g, ' ') ?? '',
    inputs: names,
    facts: [...new Set(inputs.flatMap((input) => input.facts))].sort(),
    dimensions: first.dimensions.filter(({ name }) => inputs.every((it) => it.dimensions.some((d) => d.name === name))),
    grains,
    builtGrains: grains.filter((grain) => inputs.every((input) => input.builtGrains.includes(grain))),
    builtSlicings: first.builtSlicings.filter((slicing) => inputs.every((it) => it.builtSlicings.includes(slicing))),
    whenEmpty: whenEmpty(formula, metricNamed),
  };
}
