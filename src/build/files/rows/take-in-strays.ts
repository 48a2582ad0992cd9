import { identifier, raw, type Sql, sql } from '../../../sql/sql.js';
import type { Session } from '../../../warehouse/database.js';
import { SqlError } from '../../../warehouse/sql-error.js';
import { asText, tidy } from '../cells.js';
import { finalType, type Typing, typedValue } from '../typing/column-typing.js';
import type { TextFile } from '../typing/type-columns.js';
import { type Guard, STRAYS } from './guarded-rows.js';

/** Past these, one more reading is quicker. */
const MOST_CHANGES = 8;

/** Changes columns in place so that they hold their strays. False where the file must be read again instead. */
export async function takeInStrays(
  session: Session,
  table: Sql,
  file: TextFile,
  guards: readonly Guard[],
  typings: readonly Typing[],
): Promise<boolean> {
  const found = await session.rows<{ place: number; hasValue: boolean }>(sql`
    select cast(position - 1 as integer) as place, bool_or(not ${file.isMissing(tidy(raw('text')))}) as "hasValue"
    from (select unnest(${STRAYS}) as text, generate_subscripts(${STRAYS}, 1) as position from ${table} where ${STRAYS} is not null)
    where text is not null group by place`);
  const hasValue = new Map(found.map((it) => [it.place, it.hasValue]));
  const statements: Sql[] = [];
  for (const [place, typing] of typings.entries()) {
    const guard = guards[place];
    if (!guard || !canBecome(guard, typing)) return false;
    const [column, type] = [identifier(file.names[place] ?? ''), finalType(typing, file.options)];
    // An `n/a` is null already, which is right unless the column is text.
    const hasStrays = typing.kind === 'typed' ? hasValue.get(place) : hasValue.has(place);
    if (!hasStrays && type.text === finalType(guard.typing, {}).text) continue;
    // By way of text, a decimal becomes the double that reading it would have given.
    const values = [
      sql`cast(cast(${column} as varchar) as ${type})`,
      typedValue(file, typing, asText(sql`${STRAYS}[${place + 1}]`, file.options)),
    ];
    statements.push(sql`alter table ${table} alter ${column} type ${type} using coalesce(${values})`);
  }
  const isRetyped = guards.some(
    ({ typing }, place) => finalType(typing, {}).text !== finalType(typings[place] ?? typing, {}).text,
  );
  if (isRetyped && statements.length > MOST_CHANGES) return false;
  try {
    for (const statement of statements) await session.run(statement);
    return true;
  } catch (error) {
    // More decimals can leave too few digits for a large value, which the next reading will find.
    if (error instanceof SqlError && error.kind === 'Conversion') return false;
    throw error;
  }
}

/** Whether the values that were read keep their meaning and their digits in another typing. */
function canBecome({ typing: before, keepsText }: Guard, after: Typing): boolean {
  if (before.kind === 'empty' || after.kind !== 'typed') return keepsText;
  if (before.kind === 'text' || before.fit?.spelling !== after.fit?.spelling) return false;
  return before.type.name === after.type.name || before.type.family === 'exact';
}
