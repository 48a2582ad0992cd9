import { select } from '../../sql/select.js';
import { type Sql, sql } from '../../sql/sql.js';
import { asSqlError } from '../../warehouse/sql-error.js';
import type { Workshop } from '../workshop.js';
import type { BoundExpression } from './expression-binder.js';

export interface RowCheck {
  /** Undefined where there is none, or it is already known to be wrong. */
  readonly expression: BoundExpression | undefined;
  /** The filter of the metric that it belongs to. */
  readonly onlyWhere?: BoundExpression | undefined;
}

type Suspect = RowCheck & { readonly expression: BoundExpression };

/**
 * Some SQL is valid and fails only on a value, as a cast can. The scan runs all of a fact's SQL at once,
 * so to name the line at fault, the suspects are halved until each failure stands alone.
 */
export async function findRowErrors(
  { database, problems }: Workshop,
  from: Sql,
  factWhere: BoundExpression | undefined,
  checks: readonly RowCheck[],
  limit: number | undefined,
): Promise<void> {
  const failed = new Set<BoundExpression | undefined>();
  async function search(suspects: readonly Suspect[], where: Sql | undefined): Promise<void> {
    const [first] = suspects;
    if (!first) return;
    const values = suspects.map(
      ({ expression, onlyWhere }) => sql`hash(case when ${onlyWhere?.sql ?? true} then ${expression.sql} end)`,
    );
    const rows = select({ columns: [sql`hash(${values}) as digest`], from, where: [where], limit });
    const outcome = await database.rows(sql`select max(digest) from (${rows})`).catch(asSqlError);
    if (Array.isArray(outcome)) return;
    if (suspects.length > 1) {
      await search(suspects.slice(0, suspects.length >> 1), where);
      await search(suspects.slice(suspects.length >> 1), where);
    } else if (!failed.has(first.onlyWhere)) {
      failed.add(first.expression);
      problems.add(first.expression.source.placeOf(), `This SQL fails on a row: ${outcome.parts[0]}`);
    }
  }
  if (factWhere) await search([{ expression: factWhere }], undefined);
  const suspects = checks.filter((check): check is Suspect => check.expression?.isColumn === false);
  if (failed.size === 0) await search(suspects, factWhere?.sql);
}
