import { named } from '../../../sql/select.js';
import { identifier, raw, type Sql, sql } from '../../../sql/sql.js';
import type { Session } from '../../../warehouse/database.js';
import { asText, type Cells, cell, textsOf } from '../cells.js';
import { type Typing, typedValue } from '../typing/column-typing.js';
import { Evidence } from '../typing/evidence.js';
import { type TextFile, typeColumns } from '../typing/type-columns.js';
import { checkExtraRows, markedRows } from './extra-rows.js';
import { EXTRA, guardedRows, guardFor, type Habits, STRAYS } from './guarded-rows.js';
import { takeInStrays } from './take-in-strays.js';

const SAMPLE = identifier('temp', 'main', 'first rows of a file');
const SAMPLE_CELLS = 100_000;
const FEWEST_SAMPLE_ROWS = 200;

export interface StoredRows {
  readonly typings: readonly Typing[];
  readonly notes: readonly string[];
  /** Some values of each column. */
  readonly examples: ReadonlyMap<number, readonly string[]>;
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
  let notes = await checkExtraRows(session, SAMPLE, raw('extra'), options);
  const evidence = new Evidence(session, file);
  const places = [...names.keys()].filter((place) => !isText(file, place));
  await evidence.add(textsOf(places, sql`[${places.map(cell)}]`, sql`${SAMPLE} where extra is null`));

  const rest = isAll ? undefined : sql`(from ${rows} where extra is null)`;
  let typings = await typeColumns(evidence, file, rest);
  const habits = await habitsOf(session, file);
  if (isAll) {
    // A statement can take longer to plan than a small file to read, so it does only what the values need.
    const texts = names.map((_, place) => {
      const text = habits(place).isUntidy ? asText(cell(place), options) : sql`nullif(${cell(place)}, '')`;
      return sql`${text} as ${cell(place)}`;
    });
    const columns = typings.map((typing, place) =>
      named(typedValue(file, typing, cell(place), habits(place).hasMissing), names[place] ?? ''),
    );
    await session.run(
      sql`create or replace table ${table} as select ${columns} from (select ${texts} from ${SAMPLE} where extra is null)`,
    );
    return { typings, notes, examples: evidence.lastExamples };
  }
  for (;;) {
    const guards = typings.map((typing, place) => guardFor(file, typing, place, habits(place)));
    await session.run(sql`create or replace table ${table} as ${guardedRows(rows, names, guards)}`);
    notes = await checkExtraRows(session, table, EXTRA, options);
    const strays = sql`list_select(${STRAYS}, cast([${places.map((place) => place + 1)}] as integer[]))`;
    if ((await evidence.add(textsOf(places, strays, sql`${table} where ${STRAYS} is not null`))) > 0)
      typings = await typeColumns(evidence, file, rest);
    if (await takeInStrays(session, table, file, guards, typings)) break;
  }
  if (notes.length > 0) await session.run(sql`delete from ${table} where ${EXTRA} is not null`);
  await session.run(sql`alter table ${table} drop column ${EXTRA}; alter table ${table} drop column ${STRAYS}`);
  return { typings, notes, examples: evidence.lastExamples };
}

function isText({ declared }: TextFile, place: number): boolean {
  const type = declared.get(place);
  return typeof type === 'object' && type.name === 'VARCHAR';
}

async function habitsOf(session: Session, { isMissing, names }: TextFile): Promise<(place: number) => Habits> {
  const found = await session.rows<Habits & { place: number }>(sql`
    select place, bool_or(written <> '' and written is distinct from text) as "isUntidy", bool_or(${isMissing(raw('text'))}) as "hasMissing"
    from (${textsOf([...names.keys()], sql`[${names.map((_, place) => cell(place))}]`, SAMPLE)}) group by place`);
  const byPlace = new Map(found.map((it) => [it.place, it]));
  return (place) => byPlace.get(place) ?? { isUntidy: false, hasMissing: false };
}
