import { type FactRows, fromClause, mapExpressions } from '../../compiler/rows/fact-rows.js';
import { identifier, qualified, type Sql, sql } from '../../sql/sql.js';
import { asSqlError } from '../../warehouse/sql-error.js';
import { SCRATCH, type Workshop } from '../workshop.js';

/** Whether a fact's SQL will run for later questions too, which have no macro or type of the project's, and no extension. */
export async function isSelfContained({ database, connections }: Workshop, rows: FactRows): Promise<boolean> {
  const computed: Sql[] = [];
  mapExpressions(rows, (it) => {
    if (!it.isColumn) computed.push(it.sql);
    return it;
  });
  if (computed.length === 0) return true;
  if (connections.hasAddedFunctions) return false;
  return database.session(async (session) => {
    const { own } = await session.row<{ own: string }>(sql`select current_database() as own`);
    if (computed.some(({ text }) => text.replaceAll('"', '').toLowerCase().includes(`${own.toLowerCase()}.`)))
      return false;
    await session.run(sql`use ${identifier(SCRATCH)}`);
    const from = fromClause((table) => qualified({ ...table, database: own }), rows);
    return Array.isArray(await session.describe(sql`select ${computed} from ${from}`).catch(asSqlError));
  });
}
