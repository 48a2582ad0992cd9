import { dimensionsOf, type Slicing } from '../../catalog/catalog.js';
import { dimensionsIn } from '../../planner/conditions.js';
import { nested, select } from '../../sql/select.js';
import { identifier, raw, type Sql, sql } from '../../sql/sql.js';
import { date } from '../calendar.js';
import type { CubeSchema } from '../schema.js';
import { sliceLookup } from '../slices.js';
import { compileConditions } from './conditions.js';
import { dayOf, type Expression, type FactRows, fromClause, onlyWhere, textOf } from './fact-rows.js';

export interface RowSelection {
  readonly columns: readonly Sql[];
  /** The expressions in `columns`, which decide what is joined. */
  readonly reads: readonly (Expression | undefined)[];
  readonly where?: Expression | undefined;
}

export function dimensionColumn(name: string): Sql {
  return identifier(`by ${name}`);
}

function dimensionOf(rows: FactRows, name: string): Expression {
  return rows.dimensions.get(name) as Expression;
}

/** The text of dimensions that were selected as they are. */
export function selectedText(rows: FactRows): (name: string) => Sql {
  return (name) => textOf(dimensionColumn(name), dimensionOf(rows, name).type);
}

/** The rows of a fact that are in a cube's scope: `day`, some dimensions and some more columns. Only this reads them. */
export function selectRows(
  schema: CubeSchema,
  rows: FactRows,
  dimensions: readonly string[],
  selection: RowSelection,
): Sql {
  const { conditions, bounds } = schema.scope;
  const safe = (expression: Expression): Expression => onlyWhere(rows.where, expression);
  const anchor = safe(rows.anchorDate);
  const text = (name: string): Sql => textOf(safe(dimensionOf(rows, name)).sql, dimensionOf(rows, name).type);
  const read = [...dimensions, ...dimensionsIn(conditions)].map((name) => dimensionOf(rows, name));
  return select({
    columns: [
      sql`${dayOf(anchor, schema.catalog.calendar.timezone)} as day`,
      ...dimensions.map((name) => sql`${safe(dimensionOf(rows, name)).sql} as ${dimensionColumn(name)}`),
      ...selection.columns,
    ],
    from: fromClause(schema.tables.model, rows, [
      rows.where,
      rows.rowFilter,
      anchor,
      selection.where,
      ...read,
      ...selection.reads,
    ]),
    where: [
      rows.where?.sql,
      rows.rowFilter?.sql,
      selection.where && safe(selection.where).sql,
      ...compileConditions(conditions, text),
      // On the column itself, so that blocks of a file can be skipped. A day's slack covers a midnight that comes twice.
      bounds.from === undefined ? undefined : sql`${anchor.sql} >= ${date(bounds.from)} - 1`,
      bounds.to === undefined ? undefined : sql`${anchor.sql} < ${date(bounds.to)} + 2`,
    ],
  });
}

/** Dated rows as `day`, `slice_id` and named values, each of which is computed only where `where` holds. */
export function slicedRows(
  schema: CubeSchema,
  rows: FactRows,
  slicing: Slicing,
  values: ReadonlyMap<string, Expression>,
  where: Expression | undefined,
): Sql {
  const columns = [...values].map(
    ([name, value]) => sql`${onlyWhere(rows.where, onlyWhere(where, value)).sql} as ${identifier(name)}`,
  );
  const selected = selectRows(schema, rows, dimensionsOf(slicing), { columns, reads: [...values.values()], where });
  const slice = sliceLookup(schema, slicing, selectedText(rows));
  return nested(
    select({
      columns: [raw('day'), sql`${slice.id} as slice_id`, ...[...values.keys()].map((name) => identifier(name))],
      from: sql`${nested(selected)}${slice.join}`,
      where: [sql`day is not null`],
    }),
  );
}
