import type { Snapshot } from '../../project/dbt/materialization.js';
import type { Model } from '../../project/relations.js';
import { identifier, join, qualified, raw, type Sql, sql } from '../../sql/sql.js';
import type { Session } from '../../warehouse/database.js';
import type { Workshop } from '../workshop.js';
import { fitColumns, hasUniqueKeys, NEW_ROWS } from './new-rows.js';

/** Records a version of each new or changed row, with dbt's columns, and ends the version before it. */
export async function applySnapshot(
  workshop: Workshop,
  session: Session,
  model: Model,
  settings: Snapshot,
  hasHistory: boolean,
): Promise<boolean> {
  if (!(await hasUniqueKeys(workshop, session, model, settings.keys))) return false;
  const [table, keys] = [qualified(model.stored), settings.keys.map(({ text }) => raw(`(${text})`))];
  const now = sql`cast(epoch_ms(${workshop.project.setUp.environment.startedAt}) at time zone 'UTC' as timestamp)`;
  const own = (await session.describe(sql`from ${NEW_ROWS}`)).map(({ name }) => identifier(name));
  const updatedAt = settings.updatedAt ? raw(`(${settings.updatedAt.text})`) : now;
  const id = sql`md5(concat_ws('|', ${[...keys, updatedAt].map((part) => sql`coalesce(cast(${part} as varchar), '')`)}))`;
  const openEnd = raw(settings.openEnd);
  const versions = sql`
    select *, ${id} as dbt_scd_id, ${updatedAt} as dbt_updated_at, ${updatedAt} as dbt_valid_from,
      coalesce(nullif(${updatedAt}, ${updatedAt}), ${openEnd}) as dbt_valid_to
    from ${NEW_ROWS}`;
  await session.run(
    sql`create ${hasHistory ? sql`or replace temp table ${NEW_ROWS}` : sql`table ${table}`} as ${versions}`,
  );
  if (!hasHistory) return true;
  const columns = await fitColumns(workshop, session, model, 'append_new_columns');
  if (!columns) return false;

  const isOpen = sql`(dbt_valid_to is null or dbt_valid_to = ${openEnd})`;
  const checked = settings.checked === 'all' ? own : settings.checked?.map(({ text }) => raw(text));
  const name = (kind: string, index: number): Sql => identifier(`${kind} ${index}`);
  /** Rows as keys and checked values, under names that the other side of a join cannot have. */
  const reduced = (rows: Sql): Sql => sql`(
    select ${[...keys.map((key, at) => sql`${key} as ${name('key', at)}`), ...(checked ?? []).map((it, at) => sql`${it} as ${name('value', at)}`)]},
      dbt_valid_from as "valid from"
    from ${rows})`;
  const sameKey = join(
    keys.map((key, at) => sql`${key} is not distinct from ${name('key', at)}`),
    ' and ',
  );
  const hasChanged = checked
    ? join(
        checked.map((it, at) => sql`${it} is distinct from ${name('value', at)}`),
        ' or ',
      )
    : sql`dbt_valid_from < "valid from"`;

  await session.run(
    sql`update ${table} set dbt_valid_to = "valid from" from ${reduced(NEW_ROWS)} where ${isOpen} and ${sameKey} and (${hasChanged})`,
  );
  if (settings.endsDeleted)
    await session.run(
      sql`update ${table} set dbt_valid_to = ${now} where ${isOpen} and not exists (from ${reduced(NEW_ROWS)} where ${sameKey})`,
    );
  await session.run(
    sql`insert into ${table} (${columns}) select ${columns} from ${NEW_ROWS} anti join ${reduced(sql`${table} where ${isOpen}`)} on ${sameKey}`,
  );
  return true;
}
