import type { DataFile } from '../../project/relations.js';
import { identifier, qualified, raw, sql } from '../../sql/sql.js';
import type { Session } from '../../warehouse/database.js';
import type { Made } from '../workshop.js';
import type { FileSet } from './reading/file-set.js';

/** With these, nothing in a line has a meaning to the reader of CSV. Left to find CRLF, it drops what follows a lone CR. */
const WHOLE_LINES = raw(`columns = {line: 'varchar'}, delim = '', quote = '', escape = '', header = false,
  auto_detect = false, strict_mode = false, new_line = '\\n', hive_types_autocast = false`);

/** A row for each line that is not blank. File by file, lines can be numbered without sorting them. */
export async function loadLines(session: Session, file: DataFile, set: FileSet): Promise<Made> {
  let rowCount = 0;
  for (const [index, found] of set.files.entries()) {
    const columns = [
      raw('line'),
      sql`${found.name} as filename`,
      raw('row_number() over () as line_number'),
      ...set.partitions.map((key) => identifier(key)),
    ];
    const target =
      index === 0 ? sql`create table ${qualified(file.stored)} as` : sql`insert into ${qualified(file.stored)}`;
    rowCount += await session.run(
      sql`${target} select ${columns} from ${set.read('read_csv', [WHOLE_LINES], found)} where trim(line) <> ''`,
    );
  }
  return { rowCount };
}
