import { identifier, type Sql, sql } from '../../sql/sql.js';
import type { Tables } from '../schema.js';
import type { Expression, FactJoin, FactRows } from './fact-rows.js';

/** An enum type, which has to be made before the rows that use it are read. */
export interface Coding {
  readonly type: Sql;
  readonly values: Sql;
}

/**
 * The same rows, with some text dimensions of joined tables turned into small integers before the join.
 * A scan then carries and hashes a byte or two for each, and not a string.
 */
export function codeLookups(
  tables: Tables,
  rows: FactRows,
  wanted: readonly string[],
): { codings: Coding[]; rows: FactRows } {
  const dimensions = new Map(rows.dimensions);
  const added = new Map<string, Sql[]>();
  const codings = rows.lookups
    .filter(({ dimension }) => wanted.includes(dimension))
    .map(({ dimension, alias, column: name }) => {
      const [type, column, coded] = [
        tables.scratch(`${rows.name} ${dimension} (codes)`),
        identifier(name),
        `${dimension} (coded)`,
      ];
      added.set(alias, [...(added.get(alias) ?? []), sql`cast(${column} as ${type}) as ${identifier(coded)}`]);
      dimensions.set(dimension, { ...(dimensions.get(dimension) as Expression), sql: identifier(alias, coded) });
      const { stored } = rows.joins.find((join) => join.alias === alias) as FactJoin;
      return {
        type,
        values: sql`select distinct ${column} collate "binary" from ${tables.model(stored)} where ${column} is not null`,
      };
    });
  return {
    codings,
    rows: { ...rows, dimensions, joins: rows.joins.map((join) => ({ ...join, added: added.get(join.alias) })) },
  };
}
