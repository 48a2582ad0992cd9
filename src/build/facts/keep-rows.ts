import {
  type Expression,
  type FactRows,
  mapExpressions,
  onlyWhere,
  type StoredTable,
} from '../../compiler/rows/fact-rows.js';
import { select } from '../../sql/select.js';
import { identifier, qualified, type Sql, sql } from '../../sql/sql.js';
import { KEPT, type Workshop } from '../workshop.js';
import { allJoined } from './fact-scope.js';

function keptTable(name: string): StoredTable {
  return { schema: KEPT, table: name };
}

/** Stores a table of our own beside the build's models. */
export async function keepTable({ database }: Workshop, name: string, query: Sql): Promise<StoredTable> {
  await database.run(sql`create schema if not exists ${identifier(KEPT)}`);
  await database.run(sql`create table ${qualified(keptTable(name))} as ${query}`);
  return keptTable(name);
}

/** A fact's rows as they read once all their expressions are columns of the kept table `name`. */
export function flatten(rows: FactRows, name: string): { rows: FactRows; values: Map<string, Sql> } {
  const values = new Map<string, Sql>();
  const names = new Map<string, string>();
  function asColumn(expression: Expression, filter?: Expression): Expression {
    const value = onlyWhere(rows.where, onlyWhere(filter, expression)).sql;
    const column = names.get(value.text) ?? `value ${names.size + 1}`;
    names.set(value.text, column);
    values.set(column, value);
    return { sql: identifier(column), type: expression.type, columns: expression.columns, tables: [], isColumn: true };
  }
  const flat = mapExpressions({ ...rows, where: undefined }, asColumn);
  return { values, rows: { ...flat, name, own: { alias: 'kept', stored: keptTable(name) }, joins: [], lookups: [] } };
}

/** Runs a fact's SQL once and keeps the values, so that the cube and later questions see the same ones. */
export async function freeze(workshop: Workshop, rows: FactRows): Promise<FactRows> {
  const flat = flatten(rows, rows.name);
  const columns = [...flat.values].map(([name, value]) => sql`${value} as ${identifier(name)}`);
  await keepTable(workshop, rows.name, select({ columns, from: allJoined(rows), where: [rows.where?.sql] }));
  return flat.rows;
}
