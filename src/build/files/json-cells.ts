import { type Sql, sql } from '../../sql/sql.js';
import type { Database } from '../../warehouse/database.js';
import { literalPath } from '../../warehouse/file-readers.js';
import { type Cells, cell, tidy } from './cells.js';
import { DataProblem } from './data-problem.js';

const MOST_KEYS = 2000;

/** An array of objects, or an object on each line. A key that only a late row has is still a column. */
export async function jsonCells(database: Database, path: string): Promise<Cells> {
  const objects: Sql = sql`read_json_objects(${literalPath(path)}, format = 'auto', hive_partitioning = false)`;
  const keys = await database.rows<{ key: string | null }>(sql`
    select key from (
      select row, unnest(keys) as key, generate_subscripts(keys, 1) as place
      from (select row_number() over () as row, if(json_type(json) = 'OBJECT', json_keys(json), [null]) as keys from ${objects}))
    group by key order by min((row, place)) limit ${MOST_KEYS + 1}`);
  const names = keys.map(({ key }) => key);
  if (names.length === 0 || !names.every((name) => name !== null)) {
    throw new DataProblem({ line: 1 }, 'Expected an array of objects, or one object on each line.');
  }
  if (names.length > MOST_KEYS)
    throw new DataProblem({ line: 1 }, `The objects have over ${MOST_KEYS} different keys.`);
  const pointers = names.map((name) => `/${name.replaceAll('~', '~0').replaceAll('/', '~1')}`);
  const columns = names.map((_, index) => sql`${tidy(sql`cells[${index + 1}]`)} as ${cell(index)}`);
  return {
    names: names.map((name) => name.trim()),
    query: sql`select ${columns} from (select json_extract_string(json, [${pointers}]) as cells from ${objects})`,
    pointIsDecimal: true,
    notes: [],
  };
}
