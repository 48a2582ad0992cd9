import { suggest } from '../diagnostics/nearest-name.js';
import type { Located } from '../diagnostics/place.js';
import type { Problems } from '../diagnostics/problems.js';
import type { Described } from '../project/definitions.js';
import { type FormulaMetric, hasDimension, type Metric } from './catalog.js';
import { dependencyOrder } from './dependency-order.js';
import { type Formula, factsIn, featuresIn, partsOf } from './formula.js';
import { GRAINS, periodsIn } from './grain.js';
import { describe } from './names.js';
import { type ParsedFormula, parseFormula, placeOfWord } from './parse-formula.js';
import { whenEmpty } from './when-empty.js';

const DEEPEST = 400;
const WINDOWS: readonly string[] = ['cumulative', 'rolling', 'to_date'];

export interface FormulaDefinition extends Described {
  readonly format: string | undefined;
  readonly formula: Located | undefined;
}

interface Pending extends ParsedFormula {
  readonly definition: FormulaDefinition;
  readonly source: Located;
}

/** Adds each sound formula to `resolved`, which starts with the metrics that are already known. */
export function resolveFormulas(
  definitions: ReadonlyMap<string, FormulaDefinition>,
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
      if (definitions.has(input) || resolved.has(input) || !reportUnknown) continue;
      const others = [...new Set([...definitions.keys(), ...resolved.keys()])].filter((other) => other !== name);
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

  const metricNamed = (name: string): Metric => resolved.get(name) as Metric;
  const movesInTime = (formula: Formula): boolean =>
    featuresIn(formula, metricNamed).some((feature) => feature === 'offset' || WINDOWS.includes(feature));

  for (const { definition, source, formula, names } of ordered) {
    if (!formula || ![...names].every((name) => resolved.has(name))) continue;
    const metric = formulaMetric(definition, formula, [...names], metricNamed);
    const nested = partsOf(formula).find(
      (part) => WINDOWS.includes(part.kind) && 'operands' in part && part.operands.some(movesInTime),
    );
    if (metric.depth > DEEPEST) {
      problems.add(source.placeOf(), `With the formulas that it reads, this one is over ${DEEPEST} operations deep.`);
    } else if (nested) {
      const message = `${nested.kind}() cannot wrap another window, prior() or next(), even through another metric.`;
      const hint =
        'It picks the rows to aggregate and does not add up results. Offsets go outside: prior(cumulative(m)).';
      problems.add(placeOfWord(source, nested.kind), message, hint);
    } else resolved.set(metric.name, metric);
  }
}

function formulaMetric(
  definition: FormulaDefinition,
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
  const depthOf = (part: Formula): number => {
    if (part.kind === 'metric') return metricNamed(part.name).depth;
    return part.kind === 'number' ? 0 : 1 + Math.max(...part.operands.map(depthOf));
  };
  return {
    ...describe(definition),
    kind: 'formula',
    formula,
    format: definition.format ?? null,
    calculation: definition.formula?.text.trim().replace(/\s+/g, ' ') ?? '',
    inputs: names,
    facts: factsIn(formula, metricNamed),
    stepFacts: [...new Set(inputs.flatMap((input) => input.stepFacts))],
    dimensions: first.dimensions.filter(({ name }) => inputs.every((it) => hasDimension(it, name))),
    grains,
    builtGrains: grains.filter((grain) => inputs.every((input) => input.builtGrains.includes(grain))),
    builtSlicings: first.builtSlicings.filter((slicing) => inputs.every((it) => it.builtSlicings.includes(slicing))),
    whenEmpty: whenEmpty(formula, metricNamed),
    uses: featuresIn(formula, metricNamed),
    depth: 1 + depthOf(formula),
  };
}
