import { withFormulas } from '../catalog/ad-hoc-formulas.js';
import { type Catalog, type Fact, type Metric, type Slicing, slicingOf } from '../catalog/catalog.js';
import type { AskedGrain } from '../catalog/grain.js';
import { checkDate, checkDimension, checkGrain, invalid } from './check-arguments.js';
import { type Condition, checkFilters, type KindFinder } from './conditions.js';
import type { Question } from './question.js';
import type { DateRange, Days } from './window.js';

/** What the planner knows of a published build. */
export interface Built {
  readonly catalog: Catalog;
  readonly kindOf: KindFinder;
  /** Undefined where the facts have no dated rows. */
  spanOf(facts: readonly string[]): Days | undefined;
  /** Of a slicing that was built. */
  sliceCount(fact: string, slicing: Slicing): number;
}

/** One grain and one slicing of some facts, in the rows that pass some conditions. */
export interface Sheet {
  readonly facts: readonly string[];
  readonly grain: AskedGrain;
  readonly slicing: Slicing;
  readonly conditions: readonly Condition[];
  /** Only these slices, each as the values of the slicing's dimensions, and perhaps all the others as one more. */
  readonly chosen?: { readonly slices: readonly (readonly (string | null)[])[]; readonly hasOther: boolean };
}

/** A question that has been checked. Its sheet covers the facts of all its metrics. */
export interface Plan extends Sheet, DateRange {
  /** The build's, with the question's own formulas. */
  readonly catalog: Catalog;
  readonly metrics: readonly Metric[];
}

export function planQuestion(built: Built, question: Question): Plan {
  const catalog = withFormulas(built.catalog, question.formulas ?? []);
  const names = new Set([...question.metrics, ...(question.formulas?.map(({ name }) => name) ?? [])]);
  const metrics = [...names].map((name) => catalog.metric(name));
  if (metrics.length === 0) throw invalid('Name at least one metric.');
  const grain = checkGrain(question.grain ?? 'month', metrics);
  const by = question.by ?? [];
  for (const name of by) checkDimension(name, metrics);
  const conditions = checkFilters(question.where ?? [], metrics, built.kindOf);
  const [from, to] = [checkDate(question.from, 'from'), checkDate(question.to, 'to')];
  if (from && to && from > to) throw invalid(`"from" (${from}) is after "to" (${to}).`);
  const facts = new Set<string>();
  for (const metric of metrics) for (const fact of metric.facts) facts.add(fact);
  return { catalog, metrics, facts: [...facts].sort(), grain, slicing: slicingOf(by), conditions, from, to };
}

/** Whether the build lists the slices of a sheet just as they are. */
export function isBuiltSheet(catalog: Catalog, { facts, grain, slicing, conditions, chosen }: Sheet): boolean {
  const isPlain = grain !== 'all' && conditions.length === 0 && !chosen;
  const isBuilt = ({ builtSlicings, rowFilter }: Fact): boolean => !rowFilter && builtSlicings.includes(slicing);
  return isPlain && facts.every((fact) => isBuilt(catalog.fact(fact)));
}

/**
 * Whether the build holds a metric's finished values for a built sheet. A running total goes on, for one,
 * through the periods that another metric's fact adds to the sheet, and those were not stored.
 */
export function isStored(built: Built, metric: Metric, sheet: Sheet): boolean {
  if (metric.kind === 'base' && metric.uses.length === 0) return true;
  const coversSheet = metric.whenEmpty !== 'varies' || metric.facts.length === sheet.facts.length;
  return coversSheet && metric.builtGrains.some((grain) => grain === sheet.grain) && built.catalog.has(metric.name);
}
