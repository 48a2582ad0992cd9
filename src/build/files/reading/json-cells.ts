import { readFile } from 'node:fs/promises';
import type { ParseError } from 'jsonc-parser';
import { positionOf } from '../../../diagnostics/place.js';
import { yamlScalar } from '../../../project/data-files.js';
import type { DataFile } from '../../../project/relations.js';
import { identifier, raw, type Sql, sql } from '../../../sql/sql.js';
import type { Session } from '../../../warehouse/database.js';
import { asSqlError } from '../../../warehouse/sql-error.js';
import { type Cells, cell, MOST_COLUMNS } from '../cells.js';
import { DataProblem, quotedValue } from '../data-problem.js';
import type { FileSet } from './file-set.js';
import { isRemote } from './file-set.js';
import { inFile } from './read-failure.js';

interface Key {
  /** Null stands for a row that is no object. */
  readonly name: string | null;
  readonly hasFraction: boolean;
  /** Whether one object has it twice. */
  readonly repeats: boolean;
  readonly isOfOneRow: boolean;
}

const MOST_MEGABYTES = { row: 16, wrapper: 200 };
const ROWS_THAT_ORDER_KEYS = 1000;

/** An array of objects, an object on each line, or one object with such an array in it. */
export async function jsonCells(
  session: Session,
  file: DataFile,
  set: FileSet,
  records = file.options.records,
): Promise<Cells> {
  const objects = objectsIn(set, records);
  const keys = await keysOf(session, objects).catch(async (error) => {
    const { message } = asSqlError(error);
    for (const it of set.files) if (!isRemote(it) && message.includes(it.path)) await inFile(it, checkSyntax(it.path));
    if (!message.includes('maximum_object_size')) throw error;
    const remedy = records
      ? { hint: 'Save the rows as JSON Lines.' }
      : { hint: 'If it holds the rows, name their key.', settings: ['records: KEY'] };
    throw new DataProblem(
      { line: 0 },
      `One object is over the limit of ${MOST_MEGABYTES[records ? 'wrapper' : 'row']} MB.`,
      remedy,
    );
  });
  const names = keys.map(({ name }) => name);
  if (names.length === 0 || !names.every((name) => name !== null)) {
    const expected = records ? `under "${records}"` : 'or one object on each line';
    throw new DataProblem({ line: 1 }, `Expected an array of objects, ${expected}.`);
  }
  if (names.length > MOST_COLUMNS)
    throw new DataProblem({ line: 1 }, `The objects have over ${MOST_COLUMNS} different keys.`);

  const repeated = keys.find(({ repeats }) => repeats)?.name;
  if (repeated) throw new DataProblem({ values: [repeated] }, `An object has the key ${quotedValue(repeated)} twice.`);

  const isWrapper = keys[0]?.isOfOneRow && !records && (await isOneDocument(file, set));
  const holders = isWrapper ? await keysThatHoldRows(session, objects) : [];
  if (holders.length > 0) {
    const settings = holders.map((name) => `records: ${yamlScalar(name)}`);
    if (holders.length > 1) throw new DataProblem({ line: 1 }, 'Several keys hold rows.', { settings });
    const cells = await jsonCells(session, file, set, holders[0]);
    return { ...cells, notes: [`the rows were read from under "${holders[0]}".`] };
  }

  const more = set.partitions.filter((name) => !names.includes(name)).map((name) => identifier(name));
  const texts = [...names.map((_, place) => sql`cells[${place + 1}]`), ...more];
  return {
    names: [...names, ...set.partitions.filter((name) => !names.includes(name))],
    rows: sql`(select ${texts.map((text, place) => sql`${text} as ${cell(place)}`)}
      from (select ${[sql`${valuesAsWritten(names.map(pointerTo))} as cells`, ...more]} from ${objects}))`,
    likelyMark: 'point',
    storedFractions: new Set([...keys.keys()].filter((place) => keys[place]?.hasFraction)),
    notes: [],
  };
}

function pointerTo(key: string): string {
  return `/${key.replaceAll('~', '~0').replaceAll('/', '~1')}`;
}

function objectsIn(set: FileSet, records: string | undefined): Sql {
  const largest = sql`maximum_object_size = ${(records ? MOST_MEGABYTES.wrapper : MOST_MEGABYTES.row) * 2 ** 20}`;
  const objects = set.read('read_json_objects', [raw("format = 'auto', hive_types_autocast = false"), largest]);
  if (!records) return objects;
  const list = sql`select * exclude (json), coalesce(json_extract(json, ${pointerTo(records)}), 'null') as list from ${objects}`;
  // What stands beside an `unnest` is copied for each batch of rows.
  const items = sql`select * exclude (list), if(json_type(list) = 'ARRAY', json_extract(list, '$[*]'), [list]) as items from (${list})`;
  return sql`(select * exclude (items), unnest(items) as json from (${items}))`;
}

/** Otherwise its one object is a row. */
async function isOneDocument({ isPlain, path }: DataFile, { files: [file] }: FileSet): Promise<boolean> {
  if (!isPlain || isRemote(file) || /\.(jsonl|ndjson)\b/i.test(path.text)) return false;
  return /^\s*\{/.test(await readFile(file.path, 'utf8'));
}

/** A number that a double would shorten, or print with an exponent. */
const DELICATE_NUMBER = String.raw`[0-9.]{16}|0\.0{6}`;
/** Everything up to the next number that is not inside a string, and that number. */
const NEXT_NUMBER = String.raw`((?:"(?:[^"\\]|\\.)*"|[^"0-9-])*)([-0-9][\w.+-]*)`;

/** DuckDB reads JSON decimals as doubles. Where that would lose digits, they are put in quotes and read as text. */
function valuesAsWritten(pointers: readonly string[]): Sql {
  const values = sql`json_extract_string(json, [${pointers}])`;
  // The last 0 ends the last match, so that no match can start inside a string.
  const quoted = sql`regexp_replace('[' || json || ',0]', ${NEXT_NUMBER}, '\\1"\\2"', 'g')`;
  const texts = sql`json_extract_string(${quoted}, [${pointers.map((pointer) => `/0${pointer}`)}])`;
  // No row is null. The engine copies an expression into each filter that reads it, unless it could have an effect.
  return sql`case when json is null then error('No row')
    when regexp_matches(json, ${DELICATE_NUMBER})
    then [if(it[1] = 'DOUBLE' and it[2] not ilike '%e%', it[2], it[3]) for it in list_zip(json_type(json, [${pointers}]), ${texts}, ${values})]
    else ${values} end`;
}

/** All of them, also those that only a late row has. Those of the first rows keep their order. */
function keysOf(session: Session, objects: Sql): Promise<Key[]> {
  const shape = raw(`if(prefix(json, '{'), json_keys(json), [null]) as names, json_type(json, '$.*') as types`);
  return session.rows(sql`
    with shapes as (
      select any_value(names) as names, any_value(types) as types, null as row, count(*) as count
      from (select ${shape} from ${objects}) group by hash(names, types)
      union all select ${shape}, row_number() over (), 0 from (from ${objects} limit ${ROWS_THAT_ORDER_KEYS})),
    keys as (select row, row_number() over () as shape, unnest(names) as name, generate_subscripts(names, 1) as place, unnest(types) as type from shapes)
    select name, bool_or(type = 'DOUBLE') as "hasFraction", count(*) > count(distinct shape) as repeats, (select sum(count) from shapes) = 1 as "isOfOneRow"
    from keys group by name order by min((row, place)) filter (where row is not null), name limit ${MOST_COLUMNS + 1}`);
}

async function keysThatHoldRows(session: Session, objects: Sql): Promise<string[]> {
  const found = await session.rows<{ key: string }>(
    sql`select key from ${objects} as objects, json_each(objects.json) where json_type(value, '$[0]') = 'OBJECT' order by id`,
  );
  return found.map(({ key }) => key);
}

/** DuckDB says only in which record it gave up, and not on which line. */
async function checkSyntax(path: string): Promise<void> {
  const { parse, printParseErrorCode } = (await import('jsonc-parser')).default;
  const text = new TextDecoder('utf-8', { fatal: true }).decode(await readFile(path));
  const documents = /^\s*\{.*\}\s*\n\s*\{/.test(text) ? text.matchAll(/\S.*/g) : [{ 0: text, index: 0 }];
  for (const { 0: document, index } of documents) {
    const errors: ParseError[] = [];
    parse(document, errors, { disallowComments: true });
    if (!errors[0]) continue;
    const cause = printParseErrorCode(errors[0].error)
      .replace(/\B[A-Z]/g, ' $&')
      .toLowerCase();
    throw new DataProblem(
      positionOf({ file: { path, text }, offset: index + errors[0].offset }),
      `Invalid JSON: ${cause}.`,
    );
  }
}
