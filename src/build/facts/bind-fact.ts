import { AGGREGATES, type Aggregate } from '../../catalog/catalog.js';
import type { FactRows, Measure } from '../../compiler/fact-rows.js';
import type { Located } from '../../diagnostics/place.js';
import type { FactDefinition, MetricDefinition } from '../../project/definitions.js';
import { columnType } from '../../sql/column-type.js';
import { sql } from '../../sql/sql.js';
import type { Workshop } from '../workshop.js';
import { bindJoins, type TableFinder } from './bind-joins.js';
import { type Amount, makeExact } from './exact-amounts.js';
import { EXPECTED, expectType } from './expect-type.js';
import { type BoundExpression, ExpressionBinder } from './expression-binder.js';
import type { FactScope } from './fact-scope.js';
import { findRowErrors, type RowCheck } from './row-errors.js';

export interface BoundFact extends FactRows {
  readonly definition: FactDefinition;
  readonly scope: FactScope;
  readonly dimensions: ReadonlyMap<string, BoundExpression>;
  /** Finds and reports the SQL that fails on some row. */
  findRowErrors(): Promise<void>;
}

/** Where a project has other problems, errors in rows are looked for only this far, to fail quickly. */
const ROWS_CHECKED_EARLY = 100_000;

/** Checks all the SQL of a fact and its base metrics. Undefined where the project has any problem so far. */
export async function bindFact(
  workshop: Workshop,
  definition: FactDefinition,
  metrics: readonly MetricDefinition[],
  findTable: TableFinder,
): Promise<BoundFact | undefined> {
  const { database, problems } = workshop;
  const scope = await bindJoins(workshop, definition, findTable);
  if (!scope) return undefined;
  const binder = new ExpressionBinder(workshop, scope);
  const { from } = binder;
  async function bind(
    written: Located | undefined,
    key: string,
    expected?: keyof typeof EXPECTED,
  ): Promise<BoundExpression | undefined> {
    const untyped = written && (await binder.bind(written));
    return untyped && expected ? expectType(workshop, from, key, untyped, EXPECTED[expected]) : untyped;
  }

  const where = await bind(definition.where, '"where"', 'condition');
  const anchorDate = await bind(definition.anchorDate, '"anchor_date"', 'date');
  const dimensions = new Map<string, BoundExpression>();
  for (const { name, expr } of definition.dimensions) {
    const value = await bind(expr, 'A dimension');
    if (value?.type.family === 'nested')
      problems.add(expr.placeOf(), `A dimension must be one value, but this is ${value.type.name}.`);
    else if (value) dimensions.set(name.text, value);
  }
  const checks: RowCheck[] = [anchorDate, ...dimensions.values()].map((expression) => ({ expression }));
  const measures = new Map<string, Measure>();
  const amounts = new Map<string, Amount>();
  for (const metric of metrics) {
    const agg = metric.agg?.text.toLowerCase() ?? '';
    const isAmount = agg !== 'count' && AGGREGATES.includes(agg as Aggregate);
    const filter = await bind(metric.where, '"where"', 'condition');
    const value = await bind(metric.expr, `The "expr" of ${agg}`, isAmount ? 'number' : undefined);
    // Without its filter, an expression could fail on rows that it was never meant for.
    if (filter || !metric.where) checks.push({ expression: filter }, { expression: value, onlyWhere: filter });
    if (value && isAmount) amounts.set(metric.name.text, { value: asNumber(value), where: filter });
    else measures.set(metric.name.text, { value, where: filter });
  }

  const find = (limit?: number): Promise<void> =>
    findRowErrors(workshop, from, where, definition.where && !where ? [] : checks, limit);
  if (problems.count > 0 || !anchorDate) return void (await find(ROWS_CHECKED_EARLY));
  try {
    const exact = await makeExact({ database, from, where: where?.sql }, [...amounts.values()]);
    for (const [index, name] of [...amounts.keys()].entries()) measures.set(name, exact[index] as Amount);
  } catch (error) {
    await find();
    if (problems.count === 0) throw error;
    return undefined;
  }
  return {
    name: definition.name.text,
    definition,
    scope,
    from,
    where,
    anchorDate,
    dimensions,
    measures,
    findRowErrors: find,
  };
}

/** True counts as 1, so the sum of a flag is a count and its average a share. */
function asNumber(value: BoundExpression): BoundExpression {
  return value.type.family === 'boolean'
    ? { ...value, sql: sql`cast(${value.sql} as integer)`, type: columnType('INTEGER') }
    : value;
}
