import { suggest } from '../../../diagnostics/nearest-name.js';
import type { Problems } from '../../../diagnostics/problems.js';
import type { DataFile } from '../../../project/relations.js';
import { headerKey, raw, sql } from '../../../sql/sql.js';
import type { Session } from '../../../warehouse/database.js';
import { asSqlError, SqlError } from '../../../warehouse/sql-error.js';
import type { Declared } from './column-typing.js';

/** The `column_types` setting by the place of each column. Undefined if it has mistakes. */
export async function declaredTypes(
  problems: Problems,
  session: Session,
  file: DataFile,
  names: readonly string[],
): Promise<Map<number, Declared> | undefined> {
  const types = new Map<number, Declared>();
  let isSound = true;
  for (const { column, type } of file.options.columnTypes ?? []) {
    const exact = names.indexOf(column.text);
    const place = exact === -1 ? names.findIndex((name) => headerKey(name) === headerKey(column.text)) : exact;
    const described = await session.describe(sql`select cast(null as ${raw(type.text)})`).catch(asSqlError);
    if (place === -1)
      problems.add(column.placeOf(), `${file.path.text} has no column "${column.text}".`, suggest(column.text, names));
    else if (described instanceof SqlError)
      problems.add(type.placeOf(), `Unknown type "${type.text}".`, described.parts[1]);
    else if (described[0]) types.set(place, /^(numeric|decimal)$/i.test(type.text) ? 'numeric' : described[0].type);
    isSound &&= place !== -1 && !(described instanceof SqlError);
  }
  return isSound ? types : undefined;
}
