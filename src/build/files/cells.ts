import { identifier, raw, type Sql, sql } from '../../sql/sql.js';
import type { Database } from '../../warehouse/database.js';
import { SCRATCH } from '../workshop.js';

/** The file being loaded, before any column has a type. Its columns are c0, c1 and so on. */
export const CELLS = identifier(SCRATCH, 'text of a file');

/** What a reader learnt of the file whose text it put in CELLS. */
export interface Cells {
  readonly names: readonly string[];
  /** Where commas separate the cells, or the file is JSON, a point in a number is a decimal point. */
  readonly pointIsDecimal: boolean;
  readonly notes: readonly string[];
}

export function cell(index: number): Sql {
  return raw(`c${index}`);
}

/** Text that looks the same becomes the same: no spaces around it, and accents in one form. Empty rows go. */
export async function storeCells(database: Database, texts: readonly Sql[], from: Sql): Promise<void> {
  const columns = texts.map((text, index) => sql`nullif(nfc_normalize(trim(${text})), '') as ${cell(index)}`);
  await database.run(sql`
    create or replace table ${CELLS} as from (select ${columns} from ${from})
    where coalesce(${texts.map((_, index) => cell(index))}) is not null`);
}
