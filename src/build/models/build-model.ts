import { keepsHistory, storesNoRows } from '../../project/dbt/materialization.js';
import type { Model } from '../../project/relations.js';
import { qualified, raw, sql } from '../../sql/sql.js';
import type { Session } from '../../warehouse/database.js';
import { asSqlError } from '../../warehouse/sql-error.js';
import type { Made, Workshop } from '../workshop.js';
import { applyIncrement } from './incremental.js';
import type { Inventory } from './inventory.js';
import { bindKeys, NEW_ROWS } from './new-rows.js';
import { renderNode, runHooks } from './render-node.js';
import { applySnapshot } from './snapshot.js';
import { checkQuery, runQuery } from './user-query.js';

/** Undefined where a problem was reported. A view is built as a table if `asTable`. */
export async function buildModel(
  workshop: Workshop,
  session: Session,
  model: Model,
  inventory: Inventory,
  asTable: boolean,
): Promise<Made | undefined> {
  const { materialization, config, place } = model;
  const table = qualified(model.stored);
  try {
    const hasHistory = await inventory.resume(model);
    const occasion = { session, node: model, isIncremental: hasHistory && materialization.kind === 'incremental' };
    const rendered = await renderNode(workshop, occasion, place, model.render);
    const query = rendered && (await checkQuery(workshop, rendered));
    const hooks = (...names: string[]): Promise<boolean> =>
      runHooks(
        workshop,
        occasion,
        materialization.kind === 'ephemeral' ? [] : names.flatMap((name) => config.texts(name)),
      );
    if (!query || !(await hooks('pre_hook', 'sql_header'))) return undefined;

    const isView = storesNoRows(materialization) && !asTable && !query.isPivot;
    const isStaged = hasHistory || materialization.kind === 'snapshot';
    const create = isStaged
      ? sql`create temp table ${NEW_ROWS} as`
      : sql`create ${raw(isView ? 'view' : 'table')} ${table} as`;
    const written = await runQuery(workshop, model, [create], query, (statement) => session.run(statement));
    if (written === undefined) return undefined;
    const keys = keepsHistory(materialization) ? materialization.keys : [];
    if (!(await bindKeys(workshop, session, keys, isStaged ? NEW_ROWS : table))) return undefined;
    if (
      materialization.kind === 'snapshot' &&
      !(await applySnapshot(workshop, session, model, materialization, hasHistory))
    )
      return undefined;
    if (
      materialization.kind === 'incremental' &&
      hasHistory &&
      !(await applyIncrement(workshop, session, model, materialization))
    )
      return undefined;

    if (!(await hooks('post_hook'))) return undefined;
    if (isView) {
      workshop.views.set(model, query);
      return {};
    }
    return {
      rowCount:
        isStaged || config.setting('post_hook') ? await session.count(sql`select count(*) from ${table}`) : written,
    };
  } catch (error) {
    return workshop.problems.add(place, ...asSqlError(error).parts);
  }
}
