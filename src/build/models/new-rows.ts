import type { Located } from '../../diagnostics/place.js';
import type { SchemaChange } from '../../project/dbt/materialization.js';
import type { Model } from '../../project/relations.js';
import type { Column } from '../../sql/column-type.js';
import { identifier, qualified, raw, type Sql, sameName, sql } from '../../sql/sql.js';
import type { Session } from '../../warehouse/database.js';
import { asSqlError, SqlError } from '../../warehouse/sql-error.js';
import { blame } from '../blame.js';
import { sampleRows } from '../tests/sample-rows.js';
import type { Workshop } from '../workshop.js';

/** What a model with history selected in this build. */
export const NEW_ROWS = identifier('temp', 'main', 'new rows');

const REFRESH =
  'Change "on_schema_change", or rebuild it from its sources with --full-refresh, which discards its history.';

/**
 * Changes a model's table so that it can take the new rows.
 * Gives the columns to write, or undefined where a problem was reported.
 */
export async function fitColumns(
  workshop: Workshop,
  session: Session,
  model: Model,
  onChange: SchemaChange,
): Promise<Sql[] | undefined> {
  const { problems } = workshop;
  const table = qualified(model.stored);
  const [old, now] = [await session.describe(sql`from ${table}`), await session.describe(sql`from ${NEW_ROWS}`)];
  const absentFrom = (columns: readonly Column[]) => (column: Column) =>
    !columns.some(({ name }) => sameName(name, column.name));
  const [added, removed] = [now.filter(absentFrom(old)), old.filter(absentFrom(now))];
  const listed = (columns: readonly Column[]): string => columns.map(({ name }) => `"${name}"`).join(', ');
  if (removed.length > 0 && (onChange === 'ignore' || onChange === 'fail'))
    return problems.add(
      model.place,
      `"${model.name}" no longer selects ${listed(removed)}, which its history has.`,
      REFRESH,
    );
  if (added.length > 0 && onChange === 'fail')
    return problems.add(model.place, `"${model.name}" now selects ${listed(added)}, which its history lacks.`, REFRESH);
  if (added.length > 0 && onChange === 'ignore')
    problems.note(model.place, `${listed(added)} was left out, since the model's history lacks it. ${REFRESH}`);

  for (const { name, type } of onChange === 'ignore' ? [] : added)
    await session.run(sql`alter table ${table} add column ${identifier(name)} ${raw(type.name)}`);
  for (const { name } of onChange === 'sync_all_columns' ? removed : [])
    await session.run(sql`alter table ${table} drop column ${identifier(name)}`);
  for (const column of old) {
    const other = now.find(({ name }) => sameName(name, column.name));
    if (other && other.type.name !== column.type.name && !(await fitType(workshop, session, model, column, other)))
      return undefined;
  }
  return now.filter((column) => onChange !== 'ignore' || !added.includes(column)).map(({ name }) => identifier(name));
}

/**
 * An insert would round 1.6 to 2 in a column of integers.
 * So the column is widened, unless its type holds each new value.
 */
async function fitType(
  { problems }: Workshop,
  session: Session,
  model: Model,
  old: Column,
  now: Column,
): Promise<boolean> {
  const [table, column] = [qualified(model.stored), identifier(old.name)];
  const holds = async (type: string, rows: Sql, own: string): Promise<boolean> =>
    0 ===
    (await session.count(
      sql`select count(*) from ${rows} where try_cast(try_cast(${column} as ${raw(type)}) as ${raw(own)}) is distinct from ${column}`,
    ));
  if (await holds(old.type.name, NEW_ROWS, now.type.name)) return true;
  const both = await session
    .describe(sql`select ${column} from ${table} union all select ${column} from ${NEW_ROWS}`)
    .catch(asSqlError);
  const wider = both instanceof SqlError ? undefined : both[0]?.type.name;
  if (!wider || !(await holds(wider, table, old.type.name)) || !(await holds(wider, NEW_ROWS, now.type.name))) {
    const message = `"${old.name}" is ${old.type.name} in the history of "${model.name}" and ${now.type.name} now, and no type holds all its values.`;
    return problems.add(model.place, message, 'Cast it in the model.') ?? false;
  }
  await session.run(sql`alter table ${table} alter column ${column} type ${raw(wider)}`);
  problems.note(model.place, `"${old.name}" was widened from ${old.type.name} to ${wider}, to hold its new values.`);
  return true;
}

/** Checked in the first build too, which does not use them yet. False where a problem was reported. */
export async function bindKeys(
  { problems }: Workshop,
  session: Session,
  keys: readonly Located[],
  rows: Sql,
): Promise<boolean> {
  for (const key of keys) {
    const query = sql`select ${raw(key.text)} from ${rows}`;
    if (!(await session.describe(query).catch((error) => blame(problems, error, query.text, 0, key)))) return false;
  }
  return true;
}

/** False where the new rows repeat a key, which is reported. */
export async function hasUniqueKeys(
  { problems }: Workshop,
  session: Session,
  model: Model,
  keys: readonly Located[],
): Promise<boolean> {
  const repeated = sql`select ${keys.map(({ text }) => raw(text))}, count(*) as row_count from ${NEW_ROWS} group by all having count(*) > 1 order by all`;
  const sample = await sampleRows(session, repeated);
  if (sample)
    problems.add(
      keys[0]?.placeOf() ?? model.place,
      `The "unique_key" of "${model.name}" repeats among its new rows.`,
      sample,
    );
  return !sample;
}
