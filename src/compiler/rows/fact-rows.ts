import type { Conversion } from '../../catalog/catalog.js';
import type { ColumnType } from '../../sql/column-type.js';
import { identifier, join, raw, type Sql, sql, type TableName } from '../../sql/sql.js';

/** A user's SQL expression that has been checked against a fact's rows. */
export interface Expression {
  /** Safe as an operand of any operator. */
  readonly sql: Sql;
  readonly type: ColumnType;
  /** The columns that it reads, sorted. */
  readonly columns: readonly string[];
  /** The aliases of the tables that it reads. */
  readonly tables: readonly string[];
  /** A bare column cannot fail, so it can be read on rows that a filter leaves out. */
  readonly isColumn: boolean;
}

export interface Measure {
  readonly value: Expression | undefined;
  readonly where: Expression | undefined;
  /** The `snapshot_by` of a snapshot, or the entity of a conversion or retention. */
  readonly keys: readonly Expression[];
  /** Whether the values of a distinct count, or the entities of retention, tend to come several times a day. */
  readonly repeatsDaily?: boolean | undefined;
  /** Whether its value or keys would show a caller a hidden dimension. */
  readonly isPrivate?: boolean | undefined;
}

/** A table in a build's folder. */
export interface StoredTable extends TableName {
  /** A Parquet file, where it is not a table of the models file. */
  readonly file?: string | undefined;
}

export interface FactTable {
  /** What the fact's SQL calls it. */
  readonly alias: string;
  readonly stored: StoredTable;
}

export interface FactJoin extends FactTable {
  /** Whether it finds the latest version that has started. */
  readonly isAsOf: boolean;
  readonly on: Sql;
  /** The aliases that `on` reads. */
  readonly needs: readonly string[];
  /** Columns that are computed before the join. */
  readonly added?: readonly Sql[] | undefined;
}

export interface FactTables {
  readonly own: FactTable;
  readonly joins: readonly FactJoin[];
}

/** A dimension that is a text column of a joined table, each row of which is looked up many times. */
export interface Lookup {
  readonly dimension: string;
  readonly alias: string;
  readonly column: string;
}

/** A fact as SQL. A build stores it, to answer what was not built. */
export interface FactRows extends FactTables {
  readonly name: string;
  readonly where: Expression | undefined;
  /** Keeps the rows that one caller may see. Whatever reads the rows must apply it. */
  readonly rowFilter?: Pick<Expression, 'sql' | 'tables'> | undefined;
  readonly anchorDate: Expression;
  readonly dimensions: ReadonlyMap<string, Expression>;
  readonly lookups: readonly Lookup[];
  /** What drill-through shows of a row, beside its dimensions. */
  readonly details: ReadonlyMap<string, Expression>;
  /** By the name of the base metric. */
  readonly measures: ReadonlyMap<string, Measure>;
  /** How the rows of a conversion were found, to find them again among those of one caller. */
  readonly matched?:
    | { readonly events: readonly [FactRows, ...FactRows[]]; readonly conversion: Conversion }
    | undefined;
}

/** The same fact with each expression changed. A measure's value is given with its filter. */
export function mapExpressions(
  rows: FactRows,
  change: (expression: Expression, filter?: Expression) => Expression,
): FactRows {
  const each = (named: FactRows['dimensions']): Map<string, Expression> =>
    new Map([...named].map(([name, it]) => [name, change(it)]));
  const measureOf = ({ value, where, keys, repeatsDaily }: Measure): Measure => ({
    value: value && change(value, where),
    where: where && change(where),
    keys: keys.map((key) => change(key)),
    repeatsDaily,
  });
  return {
    ...rows,
    where: rows.where && change(rows.where),
    anchorDate: change(rows.anchorDate),
    dimensions: each(rows.dimensions),
    details: each(rows.details),
    measures: new Map([...rows.measures].map(([name, measure]) => [name, measureOf(measure)])),
  };
}

/** A join never adds or drops a row, so given the expressions that are read, those that none needs are left out. */
export function fromClause(
  model: (table: StoredTable) => Sql,
  { own, joins }: FactTables,
  read?: readonly (Pick<Expression, 'tables'> | undefined)[],
): Sql {
  const needed = new Set(read?.flatMap((expression) => expression?.tables ?? []) ?? joins.map(({ alias }) => alias));
  for (const { alias, needs } of joins.toReversed())
    if (needed.has(alias)) for (const other of needs) needed.add(other);
  const clauses = joins
    .filter(({ alias }) => needed.has(alias))
    .map(({ alias, stored, isAsOf, on, added }) => {
      const rows = added ? sql`(select *, ${added} from ${model(stored)})` : model(stored);
      return sql`${raw(isAsOf ? 'asof left join' : 'left join')} ${rows} as ${identifier(alias)} on ${on}`;
    });
  return join([sql`${model(own.stored)} as ${identifier(own.alias)}`, ...clauses], '\n');
}

/** Holds where any of some filters does. Undefined, for every row, if one of them is. */
export function anyOf(filters: readonly (Expression | undefined)[]): Expression | undefined {
  const [first] = filters;
  if (!first || !filters.every((filter) => filter !== undefined)) return undefined;
  const texts = new Map(filters.map((filter) => [filter.sql.text, filter.sql]));
  return {
    ...first,
    sql: sql`(${join([...texts.values()], ' or ')})`,
    tables: filters.flatMap(({ tables }) => tables),
    isColumn: false,
  };
}

/** The engine tests conditions in any order, and an expression such as a cast may fail where `filter` does not hold. */
export function onlyWhere(filter: Expression | undefined, expression: Expression): Expression {
  if (!filter || expression.isColumn) return expression;
  const tables = [...filter.tables, ...expression.tables];
  return { ...expression, tables, sql: sql`(case when ${filter.sql} then ${expression.sql} end)` };
}

/** Every connection is set to the project's zone. */
export function dayOf({ sql: value, type }: Expression, timezone: string): Sql {
  if (type.family !== 'instant' || timezone !== 'UTC') return sql`cast(${value} as date)`;
  // The plain cast gives the same day, but through a calendar library that is many times slower.
  return sql`case when isfinite(${value}) then cast(make_timestamp(epoch_us(${value})) as date) else cast(${value} as date) end`;
}

/** A dimension's value as text. Equal numbers read alike whatever their type, so facts agree on their slices. */
export function textOf(value: Sql, type: ColumnType): Sql {
  const text = sql`cast(${value} as varchar)`;
  if (type.family === 'timestamp') return sql`replace(${text}, ' ', 'T')`;
  if (type.family === 'instant') return sql`(replace(cast(timezone('UTC', ${value}) as varchar), ' ', 'T') || 'Z')`;
  if (type.family === 'float') return sql`regexp_replace(cast(${value} + 0 as varchar), '\\.0$', '')`;
  return type.scale > 0 ? sql`rtrim(rtrim(${text}, '0'), '.')` : text;
}
