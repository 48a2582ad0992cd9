import { type FactJoin, type FactTable, type FactTables, fromClause } from '../../compiler/rows/fact-rows.js';
import { suggest } from '../../diagnostics/nearest-name.js';
import type { Column } from '../../sql/column-type.js';
import { headerKey, qualified, type Sql, sameName } from '../../sql/sql.js';

export interface ScopeTable extends FactTable {
  readonly rowCount: number;
  readonly columns: readonly Column[];
}

export interface JoinedTable extends ScopeTable, FactJoin {}

/** The tables that a fact's SQL can read. */
export interface FactScope {
  readonly own: ScopeTable;
  readonly joins: readonly JoinedTable[];
  /** Names of joins that could not be made. SQL that mentions one cannot be checked. */
  readonly brokenAliases: readonly string[];
}

/** A name that no column has finds the only one that differs from it in spaces and underscores alone. */
export function columnNamed(table: ScopeTable, name: string | undefined): Column | undefined {
  const [alike, other] = table.columns.filter((column) => name && headerKey(column.name) === headerKey(name));
  return other ? table.columns.find((column) => sameName(column.name, name)) : alike;
}

export function noSuchColumn(table: ScopeTable, name: string): [message: string, hint: string | undefined] {
  return [
    `"${table.alias}" has no column "${name}".`,
    suggest(
      name,
      table.columns.map((column) => column.name),
    ),
  ];
}

export function aliased(table: FactTable): Sql {
  return allJoined({ own: table, joins: [] });
}

export function allJoined(tables: FactTables): Sql {
  return fromClause(qualified, tables);
}
