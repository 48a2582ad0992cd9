import { identifier, raw, type Sql, sql } from '../../sql/sql.js';
import type { Session } from '../../warehouse/database.js';

/** The file that a session is loading, before any column has a type. Its columns are c0, c1 and so on. */
export const CELLS = identifier('temp', 'main', 'text of a file');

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

/** Adds some texts of the rows of a file to CELLS. */
export type StoreCells = (texts: readonly Sql[], from: Sql) => Promise<void>;

/** Accents take one form. If it `tidies`, spaces around a value and empty rows go too, which dbt would keep. */
export function cellStore(session: Session, tidies: boolean): StoreCells {
  let exists = false;
  return async (texts, from) => {
    const columns = texts.map(
      (text, index) => sql`nullif(nfc_normalize(${tidies ? sql`trim(${text})` : text}), '') as ${cell(index)}`,
    );
    await session.run(sql`
      ${exists ? sql`insert into ${CELLS}` : sql`create or replace temp table ${CELLS} as`} from (select ${columns} from ${from})
      where ${!tidies} or coalesce(${texts.map((_, index) => cell(index))}) is not null`);
    exists = true;
  };
}
