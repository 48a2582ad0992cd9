import type { Problems } from '../diagnostics/problems.js';
import { oneOf } from '../project/choices.js';
import type { MetricDefinition } from '../project/definitions.js';
import { AGGREGATES, type Aggregate, type BaseMetric, type Fact, mergesDays } from './catalog.js';
import { GRAINS } from './grain.js';
import { describe } from './names.js';
import { resolveRetentionValue, resolveSelection } from './resolve-selection.js';

/** Undefined where a problem has been reported. Its keys are checked even if its fact is unknown. */
export function resolveBase(
  definition: MetricDefinition,
  fact: Fact | undefined,
  problems: Problems,
): BaseMetric | undefined {
  const before = problems.count;
  const { retention, conversion, expr } = definition;
  const aggregate = retention ? resolveRetentionValue(retention, problems) : resolveAggregate(definition, problems);
  const percentile = aggregate && resolvePercentile(definition, aggregate, problems);
  const [selection, selectionText] = resolveSelection(definition, problems) ?? [null, ''];
  if (!fact || !aggregate || problems.count > before) return undefined;

  const where = definition.where ? ` where ${definition.where.text.trim()}` : '';
  const input = retention?.entity ?? expr ?? (definition.agg ? undefined : conversion?.entity);
  const written = `(${input?.text.trim() ?? '*'}${definition.percentile ? `, ${percentile}` : ''})${where}${selectionText}`;
  const isMerged = mergesDays({ aggregate, selection });
  const isZero = ['sum', 'count', 'count_distinct'].includes(aggregate);
  // A snapshot's sum is 0 in a period in which the fact has rows, and null in one in which it has none.
  const dependsOnPeriod = selection?.kind === 'retention' || (selection?.kind === 'snapshot' && isZero);
  return {
    ...describe(definition),
    kind: 'base',
    fact: fact.name,
    aggregate,
    percentile: percentile ?? null,
    selection,
    sharingKey: isMerged || retention ? `${fact.name} ${isMerged ? where : written}` : definition.name.text,
    format: definition.format ?? null,
    calculation: aggregate + written,
    inputs: [],
    facts: [fact.name],
    stepFacts: conversion?.steps.flatMap((step) => step.fact?.text ?? []) ?? [],
    dimensions: fact.dimensions,
    grains: GRAINS,
    builtGrains: fact.builtGrains,
    builtSlicings: fact.builtSlicings,
    whenEmpty: dependsOnPeriod ? 'varies' : isZero ? 'zero' : 'null',
    uses: isMerged ? [] : ['whole windows'],
    depth: 0,
  };
}

function resolveAggregate({ agg, expr, conversion }: MetricDefinition, problems: Problems): Aggregate | undefined {
  if (!agg && conversion && expr)
    return problems.add(expr.placeOf(), '"expr" needs an "agg".', 'Without either, a conversion counts its entities.');
  if (!agg) return conversion && 'count_distinct';
  const aggregate = oneOf(agg, 'agg', AGGREGATES, problems);
  if (!aggregate || expr || aggregate === 'count') return aggregate;
  return problems.add(agg.placeOf(), `${aggregate} needs "expr": the value to aggregate.`);
}

function resolvePercentile(
  { agg, percentile }: MetricDefinition,
  aggregate: Aggregate,
  problems: Problems,
): number | undefined {
  if (aggregate !== 'percentile') {
    if (percentile) problems.add(percentile.placeOf(), '"percentile" goes only with "agg: percentile".');
    return aggregate === 'median' ? 0.5 : undefined;
  }
  const share = Number(percentile?.text.trim() || Number.NaN);
  if (share >= 0 && share <= 1) return share;
  const blamed = percentile ?? agg;
  return (
    blamed && problems.add(blamed.placeOf(), 'percentile needs "percentile": a number from 0 to 1.', 'The 90th is 0.9.')
  );
}
