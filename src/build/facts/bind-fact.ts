import { type Catalog, dimensionsOf } from '../../catalog/catalog.js';
import type { Expression, FactRows } from '../../compiler/rows/fact-rows.js';
import type { DimensionDefinition, FactDefinition, MetricDefinition } from '../../project/definitions.js';
import { identifier, sql } from '../../sql/sql.js';
import { asSqlError } from '../../warehouse/sql-error.js';
import type { Workshop } from '../workshop.js';
import { bindJoins, type TableFinder } from './bind-joins.js';
import { type BoundMeasure, bindMeasure, checksOf, exactMeasures } from './bind-measure.js';
import { type Bind, binderFor } from './expect-type.js';
import type { BoundExpression } from './expression-binder.js';
import { allJoined, columnNamed, type FactScope } from './fact-scope.js';
import { freeze } from './keep-rows.js';
import { findRowErrors, type RowCheck } from './row-errors.js';
import { isSelfContained } from './self-contained.js';
import { lookupsIn, withRepeats } from './speed-hints.js';

export interface BoundFact {
  readonly definition: FactDefinition;
  readonly scope: FactScope;
  readonly bind: Bind;
  /** The fact as it was written. */
  readonly written: FactRows;
  /** The same, unless its SQL could give other values later, or none, and was frozen. */
  readonly rows: FactRows;
  /** Reports the SQL that made a statement over its rows fail. */
  blameRows(error: unknown): Promise<undefined>;
}

/** Where a project has other problems, errors in rows are looked for only this far, to fail quickly. */
const ROWS_CHECKED_EARLY = 100_000;

/** Checks all the SQL of a fact and its base metrics. Undefined where the project has any problem so far. */
export async function bindFact(
  workshop: Workshop,
  catalog: Catalog,
  definition: FactDefinition,
  metrics: readonly MetricDefinition[],
  findTable: TableFinder,
): Promise<BoundFact | undefined> {
  const { problems } = workshop;
  const scope = await bindJoins(workshop, definition, findTable);
  if (!scope) return undefined;
  const [bind, from] = [binderFor(workshop, scope), allJoined(scope)];
  const where = await bind(definition.where, '"where"', 'condition');
  const anchorDate = await bind(definition.anchorDate, '"anchor_date"', 'date');
  const dimensions = await bindNamed(bind, definition.dimensions, 'A dimension');
  const details = await bindNamed(bind, definition.details ?? usualDetails(definition, scope), 'A detail');
  const measures: BoundMeasure[] = [];
  for (const metric of metrics) measures.push(await bindMeasure(bind, metric));

  const plainly = (expressions: Iterable<BoundExpression | undefined>): RowCheck[] =>
    [...expressions].map((expression) => ({ expression }));
  const checks = [...plainly([anchorDate, ...dimensions.values(), ...details.values()]), ...measures.flatMap(checksOf)];
  const find = (suspects: readonly RowCheck[], limit?: number): Promise<void> =>
    findRowErrors(workshop, from, where, definition.where && !where ? [] : suspects, limit);
  if (problems.count > 0 || !anchorDate) return void (await find(checks, ROWS_CHECKED_EARLY));
  async function blameRows(error: unknown): Promise<undefined> {
    const [[message], before] = [asSqlError(error).parts, problems.count];
    await find(checks);
    return problems.count > before ? undefined : problems.add(definition.name.placeOf(), message);
  }

  // What the scan does not run would otherwise fail only when someone asked for it.
  const built = catalog.fact(definition.name.text).builtSlicings.flatMap(dimensionsOf);
  const unscanned = [
    ...plainly([...details.values(), ...[...dimensions].flatMap(([name, it]) => (built.includes(name) ? [] : it))]),
    ...measures.filter((it) => catalog.metric(it.definition.name.text).uses.length > 0).flatMap(checksOf),
  ];
  if (unscanned.some(({ expression }) => expression?.isColumn === false)) await find(unscanned);
  if (problems.count > 0) return undefined;
  try {
    const written = await withRepeats(workshop, catalog, {
      name: definition.name.text,
      own: scope.own,
      joins: scope.joins,
      where,
      anchorDate,
      dimensions: new Map([...dimensions].map(([name, it]) => [name, withoutCollation(it)])),
      lookups: lookupsIn(dimensions, scope),
      details,
      measures: await exactMeasures(workshop, scope, where, measures),
    });
    const canChange = where?.canChange || checks.some(({ expression }) => expression?.canChange);
    const rows = canChange || !(await isSelfContained(workshop, written)) ? await freeze(workshop, written) : written;
    return { definition, scope, bind, written, rows, blameRows };
  } catch (error) {
    return blameRows(error);
  }
}

async function bindNamed(
  bind: Bind,
  definitions: readonly DimensionDefinition[],
  key: string,
): Promise<Map<string, BoundExpression>> {
  const bound = new Map<string, BoundExpression>();
  for (const { name, expr } of definitions) {
    const value = await bind(expr, key, 'value');
    if (value) bound.set(name.text, value);
  }
  return bound;
}

/** A collation would put `a` and `A` in one slice under either name, and filters on the cube would not know of it. */
function withoutCollation(dimension: Expression): Expression {
  return dimension.type.name === 'VARCHAR'
    ? { ...dimension, sql: sql`(${dimension.sql} collate "binary")` }
    : dimension;
}

/** Only ids. A model's other columns may be private, so they are shown only where the fact lists them. */
function usualDetails({ name, joins }: FactDefinition, { own }: FactScope): DimensionDefinition[] {
  const keys = joins.flatMap((join) => (join.from ? [] : join.keys.map(({ left }) => left.text)));
  const columns = new Set(['id', ...keys].flatMap((key) => columnNamed(own, key) ?? []));
  return [...columns]
    .filter(({ type }) => type.family !== 'nested')
    .map((column) => ({
      name: { ...name, text: column.name },
      expr: { text: identifier(column.name).text, placeOf: () => name.placeOf() },
      label: undefined,
      description: undefined,
    }));
}
