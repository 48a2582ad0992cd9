import { suggest } from '../../diagnostics/nearest-name.js';
import type { DataFile } from '../../project/relations.js';
import type { ColumnType } from '../../sql/column-type.js';
import { raw, type Sql, sameName, sql } from '../../sql/sql.js';
import type { Session } from '../../warehouse/database.js';
import { asSqlError, SqlError } from '../../warehouse/sql-error.js';
import type { Workshop } from '../workshop.js';
import { CELLS, cell } from './cells.js';
import { DataProblem } from './data-problem.js';
import type { Reading } from './spellings.js';

/** The `column_types` setting by the place of each column. Undefined if it has mistakes. */
export async function declaredTypes(
  { problems }: Workshop,
  session: Session,
  file: DataFile,
  names: readonly string[],
): Promise<Map<number, ColumnType> | undefined> {
  const types = new Map<number, ColumnType>();
  const before = problems.count;
  for (const { column, type } of file.options.columnTypes ?? []) {
    const place = names.findIndex((name) => sameName(name, column.text));
    const written =
      place !== -1 && /^(numeric|decimal)$/i.test(type.text) ? await decimalFor(session, place) : type.text;
    const described = await session.describe(sql`select cast(null as ${raw(written)})`).catch(asSqlError);
    if (place === -1)
      problems.add(column.placeOf(), `${file.path.text} has no column "${column.text}".`, suggest(column.text, names));
    else if (described instanceof SqlError)
      problems.add(type.placeOf(), `Unknown type "${type.text}".`, described.parts[1]);
    else if (described[0]) types.set(place, described[0].type);
  }
  return problems.count === before ? types : undefined;
}

/** A bare `numeric` names no digits. DuckDB takes it for three decimals, and gets more here if the values have them. */
async function decimalFor(session: Session, place: number): Promise<string> {
  const decimals = await session.count(
    sql`select max(length(regexp_extract(${cell(place)}, '\\.(\\d*[1-9])', 1))) from ${CELLS}`,
  );
  const scale = Math.min(Math.max(3, decimals), 18);
  return `decimal(${15 + scale}, ${scale})`;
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
