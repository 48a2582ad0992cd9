import type { Located } from '../../diagnostics/place.js';
import type { Incremental } from '../../project/dbt/materialization.js';
import type { Model } from '../../project/relations.js';
import { identifier, join, qualified, raw, type Sql, sameName, sql } from '../../sql/sql.js';
import type { Session } from '../../warehouse/database.js';
import type { Workshop } from '../workshop.js';
import { fitColumns, hasUniqueKeys, NEW_ROWS } from './new-rows.js';

/**
 * Puts a model's new rows into its table.
 * A null in a key equals a null, or such rows would come again in every build.
 */
export async function applyIncrement(
  workshop: Workshop,
  session: Session,
  model: Model,
  settings: Incremental,
): Promise<boolean> {
  const { strategy, keys, updateColumns, excludeColumns } = settings;
  const columns = await fitColumns(workshop, session, model, settings.onSchemaChange);
  if (!columns) return false;
  const table = qualified(model.stored);
  const allOf = (conditions: readonly Sql[]): Sql =>
    join([...conditions, ...settings.predicates.map(({ text }) => raw(`(${text}\n)`))], ' and ');

  // The aliases are dbt's, since predicates use them.
  if (strategy === 'merge') {
    if (!(await hasUniqueKeys(workshop, session, model, keys))) return false;
    const isIn = (names: readonly Located[], column: Sql): boolean =>
      names.some(({ text }) => sameName(identifier(text.replaceAll('"', '')).text, column.text));
    const updated =
      updateColumns.length > 0
        ? updateColumns.map(({ text }) => raw(text))
        : columns.filter((column) => !isIn(excludeColumns, column));
    await session.run(sql`
      merge into ${table} as DBT_INTERNAL_DEST using ${NEW_ROWS} as DBT_INTERNAL_SOURCE
      on (${allOf(keys.map(({ text }) => raw(`DBT_INTERNAL_DEST.${text} is not distinct from DBT_INTERNAL_SOURCE.${text}`)))})
      when matched then update set ${updated.map((column) => sql`${column} = DBT_INTERNAL_SOURCE.${column}`)}
      when not matched then insert (${columns}) values (${columns.map((column) => sql`DBT_INTERNAL_SOURCE.${column}`)})`);
    return true;
  }
  if (strategy === 'delete+insert') {
    const parts = keys.map(({ text }, index) => ({ key: raw(`(${text})`), name: identifier(`key ${index}`) }));
    await session.run(sql`
      delete from ${table} as DBT_INCREMENTAL_TARGET
      using (select distinct ${parts.map(({ key, name }) => sql`${key} as ${name}`)} from ${NEW_ROWS})
      where ${allOf(parts.map(({ key, name }) => sql`${key} is not distinct from ${name}`))}`);
  }
  await session.run(sql`insert into ${table} (${columns}) select ${columns} from ${NEW_ROWS}`);
  return true;
}
