import type { Located } from '../../diagnostics/place.js';
import type { JoinDefinition } from '../../project/definitions.js';
import { join, type Sql, sql } from '../../sql/sql.js';
import type { Workshop } from '../workshop.js';
import { aliased, type JoinedTable, type ScopeTable } from './fact-scope.js';

/** A join whose keys have been checked. */
export interface KeyedJoin {
  readonly definition: JoinDefinition;
  readonly model: Located;
  readonly parent: ScopeTable;
  readonly table: ScopeTable;
  readonly pairs: readonly (readonly [left: Sql, right: Sql])[];
}

const MOST_SHOWN = 5;
export const AT_MOST_ONE = 'A join must find at most one row, or the fact would be counted more than once.';

export function allGiven(keys: readonly Sql[]): Sql {
  return join(
    keys.map((key) => sql`${key} is not null`),
    ' and ',
  );
}

/** The first few values of a query's `example` column in one line. Undefined if it has no rows. */
export async function examplesOf({ database }: Workshop, query: Sql): Promise<string | undefined> {
  const found = await database.rows<{ example: string; total: string }>(
    sql`select example, count(*) over () as total from (${query}) order by try_cast(split_part(example, ' ', 1) as double), example limit ${MOST_SHOWN}`,
  );
  const more = Number(found[0]?.total) - found.length;
  return found.map(({ example }) => example).join('; ') + (more > 0 ? `; and ${more} more` : '') || undefined;
}

export async function joinUnique(
  workshop: Workshop,
  { definition, model, parent, table, pairs }: KeyedJoin,
): Promise<JoinedTable> {
  const keys = pairs.map(([, right]) => right);
  const repeats = await examplesOf(
    workshop,
    sql`
    select concat_ws(', ', ${keys}) || ' (' || count(*) || ' rows)' as example
    from ${aliased(table)} where ${allGiven(keys)} group by ${keys} having count(*) > 1`,
  );
  if (repeats) {
    const columns = definition.keys.map(({ right }) => right.text).join(', ');
    const hint = `${AT_MOST_ONE} If the rows are versions over time, give the join "valid_from".`;
    workshop.problems.add(model.placeOf(), `The key ${columns} repeats in "${model.text}": ${repeats}.`, hint);
  }
  return {
    ...table,
    isAsOf: false,
    needs: [parent.alias],
    on: join(
      pairs.map(([left, right]) => sql`${left} = ${right}`),
      ' and ',
    ),
  };
}
