import { dimensionsOf, type Fact } from '../../catalog/catalog.js';
import type { Expression, FactRows } from '../../compiler/fact-rows.js';
import { identifier, type Sql, sql } from '../../sql/sql.js';
import { SCRATCH, type Workshop } from '../workshop.js';
import type { BoundFact } from './bind-fact.js';
import { fromClause, type ScopeTable } from './fact-scope.js';

/** Coding a table pays only if each of its rows is looked up several times. */
const FEWEST_USES_PER_ROW = 4;

/**
 * The same rows, with the text dimensions of joined tables turned into small integers before the join.
 * The scan then carries and hashes a byte or two for each, and not a string.
 */
export async function withCodedLookups({ database }: Workshop, bound: BoundFact, fact: Fact): Promise<FactRows> {
  const { own, joins } = bound.scope;
  const dimensions = new Map<string, Expression>(bound.dimensions);
  const added = new Map<ScopeTable, Sql[]>();
  for (const name of new Set(fact.builtSlicings.flatMap(dimensionsOf))) {
    const dimension = bound.dimensions.get(name);
    const mention = dimension?.isColumn ? dimension.mentions[0] : undefined;
    if (!dimension || mention?.column.type.name !== 'VARCHAR') continue;
    const { table } = mention;
    if (table === own || table.rowCount * FEWEST_USES_PER_ROW > own.rowCount) continue;
    const [type, column, coded] = [
      identifier(SCRATCH, 'main', `${fact.name} ${name}`),
      identifier(mention.column.name),
      `${name} (coded)`,
    ];
    await database.run(
      sql`create type ${type} as enum (select distinct ${column} collate "binary" from ${table.rows} where ${column} is not null)`,
    );
    added.set(table, [...(added.get(table) ?? []), sql`cast(${column} as ${type}) as ${identifier(coded)}`]);
    dimensions.set(name, { ...dimension, sql: identifier(table.alias, coded) });
  }
  const coded = joins.map((table) => {
    const columns = added.get(table);
    return columns ? { ...table, rows: sql`(select *, ${columns} from ${table.rows})` } : table;
  });
  return { ...bound, dimensions, from: fromClause({ own, joins: coded }) };
}
