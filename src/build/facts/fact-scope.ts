import { suggest } from '../../diagnostics/nearest-name.js';
import type { Column } from '../../sql/column-type.js';
import { identifier, join, type Sql, sql } from '../../sql/sql.js';

export interface ScopeTable {
  /** What the fact's SQL calls it. */
  readonly alias: string;
  readonly rows: Sql;
  readonly rowCount: number;
  readonly columns: readonly Column[];
}

export interface JoinedTable extends ScopeTable {
  readonly on: Sql;
}

/** The tables that a fact's SQL can read. */
export interface FactScope {
  readonly own: ScopeTable;
  readonly joins: readonly JoinedTable[];
  /** Names of joins that could not be made. SQL that mentions one cannot be checked. */
  readonly brokenAliases: readonly string[];
}

export function sameName(a: string, b: string | undefined): boolean {
  return a.toLowerCase() === b?.toLowerCase();
}

export function columnNamed(table: ScopeTable, name: string | undefined): Column | undefined {
  return table.columns.find((column) => sameName(column.name, name));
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

export function aliased(table: ScopeTable): Sql {
  return sql`${table.rows} as ${identifier(table.alias)}`;
}

export function fromClause({ own, joins }: Pick<FactScope, 'own' | 'joins'>): Sql {
  return join([aliased(own), ...joins.map((table) => sql`left join ${aliased(table)} on ${table.on}`)], '\n');
}
