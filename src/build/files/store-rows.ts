import { named } from '../../sql/select.js';
import { identifier, raw, type Sql, sql } from '../../sql/sql.js';
import type { Session } from '../../warehouse/database.js';
import { SqlError } from '../../warehouse/sql-error.js';
import { asText, type Cells, cell, tidy } from './cells.js';
import { checkExtraRows, markedRows } from './extra-rows.js';
import { EXTRA, guardedRows, STRAYS } from './guarded-rows.js';
import { castable, castTo, type Typing } from './typing/column-typing.js';
import { Evidence } from './typing/evidence.js';
import { type TextFile, typeColumns } from './typing/type-columns.js';

const SAMPLE = identifier('temp', 'main', 'first rows of a file');
const SAMPLE_CELLS = 100_000;
const FEWEST_SAMPLE_ROWS = 200;

export interface StoredRows {
  readonly typings: readonly Typing[];
  readonly notes: readonly string[];
}

/**
 * Makes a table of a file's cells, with the types that all their values fit.
 * The first rows propose the types and the rest only check them, so a large file is mostly read just once.
 */
export async function storeRows(session: Session, table: Sql, cells: Cells, file: TextFile): Promise<StoredRows> {
  const { names, options } = file;
  const rows = markedRows(cells, options);
  const limit = Math.max(FEWEST_SAMPLE_ROWS, Math.ceil(SAMPLE_CELLS / names.length));
  const isAll = (await session.run(sql`create or replace temp table ${SAMPLE} as from ${rows} limit ${limit}`)) < limit;
  let notes = await checkExtraRows(session, sql`select rowid as row, extra from ${SAMPLE}`, options);
  const evidence = new Evidence(session, file);
  const places = [...names.keys()].filter((place) => !isText(file, place));
  await evidence.add(pairs(places, sql`[${places.map(cell)}]`, sql`${SAMPLE} where extra is null`));

  const rest = isAll ? undefined : sql`(from ${rows} where extra is null)`;
  let typings = await typeColumns(evidence, file, rest);
  if (isAll) {
    const columns = typings.map((typing, place) => named(typedValue(file, typing, cell(place)), names[place] ?? ''));
    await session.run(sql`create or replace table ${table} as select ${columns} from ${SAMPLE} where extra is null`);
    return { typings, notes };
  }
  for (;;) {
    const guessed = typings;
    await session.run(sql`create or replace table ${table} as ${guardedRows(rows, file, guessed)}`);
    notes = await checkExtraRows(session, sql`select rowid as row, ${EXTRA} as extra from ${table}`, options);
    const strays = sql`list_select(${STRAYS}, cast([${places.map((place) => place + 1)}] as integer[]))`;
    if ((await evidence.add(pairs(places, strays, sql`${table} where ${STRAYS} is not null`))) > 0)
      typings = await typeColumns(evidence, file, rest);
    if (await takeInStrays(session, table, file, guessed, typings)) break;
  }
  if (notes.length > 0) await session.run(sql`delete from ${table} where ${EXTRA} is not null`);
  await session.run(sql`alter table ${table} drop column ${EXTRA}; alter table ${table} drop column ${STRAYS}`);
  return { typings, notes };
}

function isText({ declared }: TextFile, place: number): boolean {
  const type = declared.get(place);
  return typeof type === 'object' && type.name === 'VARCHAR';
}

function pairs(places: readonly number[], texts: Sql, from: Sql): Sql {
  const all = sql`select distinct unnest(cast([${places}] as integer[])) as place, unnest(cast(${texts} as varchar[])) as written from ${from}`;
  return sql`select place, ${tidy(raw('written'))} as text from (${all})`;
}

function typedValue(file: TextFile, typing: Typing, written: Sql): Sql {
  if (typing.kind === 'typed') return castTo(typing, castable(typing, file, tidy(written)));
  // dbt takes a column without values for integers.
  return typing.kind === 'empty' && file.options.likeDbt === 'seed'
    ? raw('cast(null as integer)')
    : asText(written, file.options);
}

/** Widens columns in place for their stray values. False where the file must be read again instead. */
async function takeInStrays(
  session: Session,
  table: Sql,
  file: TextFile,
  guessed: readonly Typing[],
  typings: readonly Typing[],
): Promise<boolean> {
  const { places } = await session.row<{ places: number[] | null }>(sql`
    select list(distinct place - 1) as places
    from (select unnest(${STRAYS}) as text, cast(generate_subscripts(${STRAYS}, 1) as integer) as place from ${table} where ${STRAYS} is not null)
    where text is not null`);
  const statements: Sql[] = [];
  for (const [place, typing] of typings.entries()) {
    const [before, column] = [guessed[place] ?? typing, identifier(file.names[place] ?? '')];
    if (before.kind === 'text' && typing.kind === 'text') continue;
    if (before.kind !== 'empty' && !isWidened(before, typing)) return false;
    if (!places?.includes(place) && !(typing.kind === 'empty' && file.options.likeDbt === 'seed')) continue;
    const stray = typedValue(file, typing, sql`${STRAYS}[${place + 1}]`);
    const [{ type } = { type: { name: 'VARCHAR' } }] = await session.describe(sql`select ${stray} from ${table}`);
    // By way of text, a decimal becomes the double that reading it would have given.
    const known = sql`cast(cast(${column} as varchar) as ${raw(type.name)})`;
    statements.push(
      sql`alter table ${table} alter ${column} type ${raw(type.name)} using coalesce(${known}, ${stray})`,
    );
  }
  try {
    for (const statement of statements) await session.run(statement);
    return true;
  } catch (error) {
    // More decimals can leave too few digits for a large value, which the next reading will find.
    if (error instanceof SqlError && error.kind === 'Conversion') return false;
    throw error;
  }
}

/** Whether the values that were read the one way keep their meaning and their digits the other way. */
function isWidened(before: Typing, after: Typing): boolean {
  if (before.kind !== 'typed' || after.kind !== 'typed' || before.fit?.spelling !== after.fit?.spelling) return false;
  return before.type.name === after.type.name || before.type.family === 'exact';
}
