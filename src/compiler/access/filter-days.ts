import { nested, plain, select, unionAll } from '../../sql/select.js';
import { raw, type Sql, sql } from '../../sql/sql.js';
import { dimensionColumn, selectedText, selectRows } from '../rows/select-rows.js';
import { type CubeSchema, factRows } from '../schema.js';

/** The table that a build keeps of `compileFilterDays`, so that no caller's first question has to read the rows. */
export const FILTER_DAYS = 'days by row filters';

/** The days on which facts have rows, for each combination of some dimensions. Undefined if no fact has them all. */
export function compileFilterDays(schema: CubeSchema, dimensions: readonly string[]): Sql | undefined {
  const queries = schema.catalog.factsInUse.flatMap(({ name }) => {
    const rows = factRows(schema, name);
    if (!dimensions.every((dimension) => rows.dimensions.has(dimension))) return [];
    const groups = select({
      distinct: true,
      columns: [raw('day'), ...dimensions.map(dimensionColumn)],
      from: nested(selectRows(schema, rows, dimensions, { columns: [], reads: [] })),
      where: plain('day is not null'),
    });
    const texts = dimensions.map((it) => sql`${selectedText(rows)(it)} as ${dimensionColumn(it)}`);
    return select({ columns: [sql`${name} as fact`, raw('day'), ...texts], from: nested(groups) });
  });
  return queries.length > 0 ? unionAll(queries) : undefined;
}
