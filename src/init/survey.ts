import type { ColumnType } from '../sql/column-type.js';
import { identifier, type Sql, sql } from '../sql/sql.js';
import type { Session } from '../warehouse/database.js';
import { asName } from './names.js';

/** What the values of a column are like. Counts are of the rows that were looked at. */
export interface SurveyedColumn {
  readonly header: string;
  /** The header as a name, whose words hint at what the column holds. */
  readonly name: string;
  /** As it is written in SQL. */
  readonly expr: string;
  readonly type: ColumnType;
  readonly filled: number;
  readonly distinct: number;
  readonly longest: number;
  /** Over all rows, as text. */
  readonly least: string | null;
  readonly most: string | null;
  /** In text that is mostly numbers, a value that is none. */
  readonly stray: string | null;
}

export interface Survey {
  readonly rowCount: number;
  readonly columns: readonly SurveyedColumn[];
}

const ROWS_LOOKED_AT = 100_000;
const SAMPLE = identifier('temp', 'main', 'surveyed rows');

export async function surveyTable(session: Session, table: Sql): Promise<Survey> {
  const keywords = await session.rows<{ word: string }>(
    sql`select keyword_name as word from duckdb_keywords() where keyword_category in ('reserved', 'type_function')`,
  );
  await session.run(
    sql`create temp table ${SAMPLE} as from ${table} using sample reservoir(${ROWS_LOOKED_AT} rows) repeatable (1)`,
  );
  const columns: SurveyedColumn[] = [];
  for (const { name: header, type } of await session.describe(sql`from ${table}`)) {
    const column = identifier(header);
    const found = await session.row<Omit<SurveyedColumn, 'header' | 'name' | 'expr' | 'type'>>(sql`
      from (select cast(min(${column}) as varchar) as least, cast(max(${column}) as varchar) as most from ${table}), (
        select cast(count(text) as integer) as filled, cast(count(distinct text) as integer) as "distinct",
          cast(coalesce(max(length(text)), 0) as integer) as longest,
          case when count_if(is_number) > count(text) / 2 then min(text) filter (where not is_number) end as stray
        from (select cast(${column} as varchar) as text, regexp_full_match(text, '[^\\pL]*\\d[^\\pL]*') as is_number from ${SAMPLE}))`);
    const isBare = /^[a-z_]\w*$/i.test(header) && !keywords.some(({ word }) => word === header.toLowerCase());
    const name = asName(header) || `column${columns.length + 1}`;
    columns.push({ ...found, header, name, expr: isBare ? header : column.text, type });
  }
  return { rowCount: await session.count(sql`select count(*) from ${table}`), columns };
}
