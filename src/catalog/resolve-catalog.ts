import { suggest } from '../diagnostics/nearest-name.js';
import type { Problems } from '../diagnostics/problems.js';
import type { MetricDefinition } from '../project/definitions.js';
import type { Project } from '../project/load-project.js';
import { AGGREGATES, type Aggregate, type BaseMetric, Catalog, type Fact, type Metric } from './catalog.js';
import { GRAINS } from './grain.js';
import { describe, indexByName } from './names.js';
import { resolveFact } from './resolve-fact.js';
import { resolveFormulas } from './resolve-formulas.js';

const PLANNED_AGGREGATES = ['count_distinct', 'median', 'percentile'];

/** The catalog of whatever is sound in the project; the rest is reported. */
export function resolveCatalog(project: Project, problems: Problems): Catalog {
  const facts = new Map<string, Fact>();
  for (const [name, fact] of indexByName(project.facts, 'fact', problems)) facts.set(name, resolveFact(fact, problems));

  const definitions = indexByName(project.metrics, 'metric', problems);
  const resolved = new Map<string, Metric>();
  for (const [name, definition] of definitions) {
    const { formula, fact, agg, expr, where } = definition;
    const stray = fact ?? agg ?? expr ?? where;
    if (formula && stray) {
      const hint = 'A formula takes no fact, agg, expr or where: put those on the metrics that it reads.';
      problems.add(stray.placeOf(), `Metric "${name}" mixes a formula with the keys of a base metric.`, hint);
    }
    if (formula) continue;
    if (!fact || !agg) {
      problems.add(definition.name.placeOf(), `Metric "${name}" needs either "formula", or "fact" and "agg".`);
    }
    if (fact && !facts.has(fact.text) && project.isComplete) {
      problems.add(fact.placeOf(), `Unknown fact "${fact.text}".`, suggest(fact.text, facts.keys()));
    }
    const aggregate = resolveAggregate(definition, problems);
    const owner = fact && facts.get(fact.text);
    if (aggregate && owner) resolved.set(name, baseMetric(definition, aggregate, owner));
  }
  resolveFormulas(definitions, resolved, project.isComplete, problems);
  return new Catalog(
    [...facts.values()],
    [...definitions.keys()].flatMap((name) => resolved.get(name) ?? []),
  );
}

function resolveAggregate({ agg, expr }: MetricDefinition, problems: Problems): Aggregate | undefined {
  if (!agg) return undefined;
  const written = agg.text.toLowerCase();
  if (PLANNED_AGGREGATES.includes(written))
    return problems.add(agg.placeOf(), `agg "${written}" is not supported yet.`);
  const aggregate = AGGREGATES.find((candidate) => candidate === written);
  if (!aggregate) return problems.add(agg.placeOf(), `Unknown agg "${agg.text}".`, suggest(written, AGGREGATES));
  if (!expr && aggregate !== 'count')
    return problems.add(agg.placeOf(), `${aggregate} needs "expr": the value to aggregate.`);
  return aggregate;
}

function baseMetric(definition: MetricDefinition, aggregate: Aggregate, fact: Fact): BaseMetric {
  const where = definition.where?.text.trim() ?? null;
  return {
    ...describe(definition),
    kind: 'base',
    fact: fact.name,
    aggregate,
    where,
    format: definition.format ?? null,
    calculation: `${aggregate}(${definition.expr?.text.trim() ?? '*'})${where ? ` where ${where}` : ''}`,
    inputs: [],
    facts: [fact.name],
    dimensions: fact.dimensions,
    grains: GRAINS,
    builtGrains: fact.builtGrains,
    builtSlicings: fact.builtSlicings,
    whenEmpty: aggregate === 'sum' || aggregate === 'count' ? 'zero' : 'null',
  };
}
