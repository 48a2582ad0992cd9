import { suggest } from '../../diagnostics/nearest-name.js';
import type { DataFile } from '../../project/relations.js';
import type { ColumnType } from '../../sql/column-type.js';
import { raw, type Sql, sql } from '../../sql/sql.js';
import type { Session } from '../../warehouse/database.js';
import { asSqlError, SqlError } from '../../warehouse/sql-error.js';
import type { Workshop } from '../workshop.js';
import { CELLS, cell } from './cells.js';
import { DataProblem } from './data-problem.js';
import type { Reading } from './spellings.js';

/** The `column_types` setting by the place of each column. Undefined if it has mistakes. */
export async function declaredTypes(
  { database, problems }: Workshop,
  file: DataFile,
  names: readonly string[],
): Promise<Map<number, ColumnType> | undefined> {
  const types = new Map<number, ColumnType>();
  const before = problems.count;
  for (const { column, type } of file.options.columnTypes ?? []) {
    const place = names.findIndex((name) => name.toLowerCase() === column.text.toLowerCase());
    const described = await database.describe(sql`select cast(null as ${raw(type.text)})`).catch(asSqlError);
    if (place === -1)
      problems.add(column.placeOf(), `${file.path.text} has no column "${column.text}".`, suggest(column.text, names));
    else if (described instanceof SqlError)
      problems.add(type.placeOf(), `Unknown type "${type.text}".`, described.parts[1]);
    else if (described[0]) types.set(place, described[0].type);
  }
  return problems.count === before ? types : undefined;
}

/** A declared type must hold every value. A plain cast would round 19.99 to 20. */
export async function castWithoutLoss(
  session: Session,
  { isMissing }: Reading,
  name: string,
  place: number,
  value: Sql,
  type: ColumnType,
): Promise<Sql> {
  const cast = sql`try_cast(${value} as ${raw(type.name)})`;
  const double = sql`cast(${cast} as double)`;
  const isRounded =
    type.family === 'exact' && sql`abs(try_cast(${value} as double) - ${double}) > 1e-15 * abs(${double})`;
  const [misfit] = await session.rows<{ text: string }>(sql`
    select ${cell(place)} as text from ${CELLS}
    where not ${isMissing(raw('text'))} and (${cast} is null or ${isRounded}) limit 1`);
  if (!misfit) return cast;
  throw new DataProblem(
    { value: misfit.text },
    `"${misfit.text}" does not fit ${type.name}, the declared type of "${name}".`,
  );
}
