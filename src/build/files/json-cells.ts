import { readFile } from 'node:fs/promises';
import type { ParseError } from 'jsonc-parser';
import { positionOf } from '../../diagnostics/place.js';
import { identifier, type Sql, sql } from '../../sql/sql.js';
import type { Session } from '../../warehouse/database.js';
import { asSqlError } from '../../warehouse/sql-error.js';
import type { Cells, StoreCells } from './cells.js';
import { DataProblem } from './data-problem.js';

const MOST_KEYS = 2000;

/** An array of objects, or an object on each line. `partitions` are other columns of `objects`. */
export async function jsonCells(
  session: Session,
  storeCells: StoreCells,
  objects: Sql,
  path?: string,
  partitions: readonly string[] = [],
): Promise<Cells> {
  const names = await keysOf(session, objects).catch(async (error) => {
    asSqlError(error);
    throw (path && (await findSyntaxError(path))) || error;
  });
  if (names.length === 0 || !names.every((name) => name !== null)) {
    throw new DataProblem({ line: 1 }, 'Expected an array of objects, or one object on each line.');
  }
  if (names.length > MOST_KEYS)
    throw new DataProblem({ line: 1 }, `The objects have over ${MOST_KEYS} different keys.`);
  const pointers = names.map((name) => `/${name.replaceAll('~', '~0').replaceAll('/', '~1')}`);
  const texts = names.map((_, index) => sql`cells[${index + 1}]`);
  const more = partitions.filter((name) => !names.includes(name));
  const rows = sql`(select ${[sql`${valuesAsWritten(pointers)} as cells`, ...more.map((it) => identifier(it))]} from ${objects})`;
  await storeCells([...texts, ...more.map((it) => identifier(it))], rows);
  return { names: [...names, ...more].map((name) => name.trim()), pointIsDecimal: true, notes: [] };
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
  return sql`case when regexp_matches(json, ${DELICATE_NUMBER})
    then [if(it[1] = 'DOUBLE' and it[2] not ilike '%e%', it[2], it[3]) for it in list_zip(json_type(json, [${pointers}]), ${texts}, ${values})]
    else ${values} end`;
}

/** In order of appearance, also those that only a late row has. A null stands for a row that is no object. */
async function keysOf(session: Session, objects: Sql): Promise<(string | null)[]> {
  const keys = await session.rows<{ key: string | null }>(sql`
    select key from (
      select row, unnest(keys) as key, generate_subscripts(keys, 1) as place
      from (
        select row_number() over () as row, if(json_type(json) = 'OBJECT', json_keys(json), [null]) as keys
        from ${objects}))
    group by key order by min((row, place)) limit ${MOST_KEYS + 1}`);
  return keys.map(({ key }) => key);
}

/** DuckDB says only in which record it gave up, and not on which line. */
async function findSyntaxError(path: string): Promise<DataProblem | undefined> {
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
    return new DataProblem(
      positionOf({ file: { path, text }, offset: index + errors[0].offset }),
      `Invalid JSON: ${cause}.`,
    );
  }
  return undefined;
}
