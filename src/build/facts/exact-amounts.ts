import type { Measure } from '../../compiler/rows/fact-rows.js';
import { rewrite } from '../../diagnostics/rewrite.js';
import { type ColumnType, columnType } from '../../sql/column-type.js';
import { select } from '../../sql/select.js';
import { identifier, raw, type Sql, sql } from '../../sql/sql.js';
import type { Database } from '../../warehouse/database.js';
import { asSqlError } from '../../warehouse/sql-error.js';
import { type BoundExpression, bracket, type Mention } from './expression-binder.js';

// Money often arrives as DOUBLE, where 0.1 + 0.2 - 0.3 is not 0. Values that all have few decimals
// and a sane size are money, and become DECIMAL. Any other is left as it is, so nothing is rounded away.

export interface Amount extends Pick<Measure, 'where'> {
  readonly value: BoundExpression;
}

interface Rows {
  readonly database: Database;
  readonly from: Sql;
  readonly where: Sql | undefined;
}

/** Turns a double into the decimal that it stands for, of at least a given width. 18 is faster; 19 has room for products. */
type ToDecimal = (value: Sql, width: 18 | 19) => { sql: Sql; type: ColumnType };

const MOST_DECIMALS = 6;
/** Below this, scaling a double by a million cannot be off by one. */
const SAFE_TO_SCALE = 1e9;
const LARGEST = 1e12;
const MOST_PRODUCT_DECIMALS = 18;

/** The same amounts, exact wherever their values allow. */
export async function makeExact(rows: Rows, amounts: readonly Amount[]): Promise<Amount[]> {
  const isFloat = ({ value }: Amount): boolean => value.type.family === 'float';
  // Columns first, so that `price * quantity` is computed exactly and not merely summed exactly.
  const floatColumns = amounts
    .filter(isFloat)
    .flatMap(({ value }) => value.mentions.filter(isFloatColumn).map(asDouble));
  const columns = await probe(rows, floatColumns);
  const converted: Amount[] = [];
  for (const amount of amounts) {
    converted.push(isFloat(amount) ? { ...amount, value: await overDecimals(rows, amount, columns) } : amount);
  }
  const doubleOf = ({ value }: Amount): Sql => widened(value.sql, value.type);
  const valuesOf = (amount: Amount): Sql => sql`case when ${amount.where?.sql ?? true} then ${doubleOf(amount)} end`;
  const results = await probe(rows, converted.filter(isFloat).map(valuesOf));
  return converted.map((amount) => {
    if (!isFloat(amount)) return amount;
    // Converted only on the metric's own rows, which are all that was checked.
    const decimal = results.get(valuesOf(amount).text)?.(valuesOf(amount), 18);
    return { ...amount, value: { ...amount.value, ...(decimal ?? { sql: doubleOf(amount) }) } };
  });
}

function isFloatColumn({ column }: Mention): boolean {
  return column.type.family === 'float';
}

function asDouble({ table, column }: Mention): Sql {
  return widened(identifier(table.alias, column.name), column.type);
}

/** A 32-bit 19.99 must become the double 19.99, and not 19.989999771. */
function widened(value: Sql, type: ColumnType): Sql {
  return type.name === 'FLOAT' ? sql`cast(cast(${value} as varchar) as double)` : value;
}

async function overDecimals(
  { database, from, where }: Rows,
  { value, where: filter }: Amount,
  columns: ReadonlyMap<string, ToDecimal>,
): Promise<BoundExpression> {
  const edits = value.mentions.filter(isFloatColumn).flatMap((mention) => {
    const decimal = columns.get(asDouble(mention).text)?.(asDouble(mention), value.isColumn ? 18 : 19);
    return decimal ? [{ start: mention.start, end: mention.end, text: decimal.sql.text }] : [];
  });
  if (edits.length === 0) return value;
  const rewritten = bracket(rewrite(value.source, edits).text);
  const described = await database.describe(sql`select ${rewritten} from ${from}`).catch(asSqlError);
  const type = Array.isArray(described) ? described[0]?.type : undefined;
  if (type?.family !== 'exact' || type.scale > MOST_PRODUCT_DECIMALS) return value;
  if (!value.isColumn) {
    // Decimals can overflow, or round where doubles do not. Then the expression stays as it was written.
    const differs = sql`abs(cast(${rewritten} as double) - ${value.sql}) > 1e-9 + 1e-12 * abs(${value.sql})`;
    const onOwnRows = sql`case when ${filter?.sql ?? true} then ${differs} end`;
    const misfits = await database
      .count(select({ columns: [sql`count(*)`], from, where: [where, onOwnRows] }))
      .catch(asSqlError);
    if (misfits !== 0) return value;
  }
  return { ...value, sql: rewritten, type };
}

/** Looks at all the values of some doubles in one pass, and gives a conversion for each that is money. */
async function probe({ database, from, where }: Rows, doubles: readonly Sql[]): Promise<Map<string, ToDecimal>> {
  const unique = [...new Map(doubles.map((value) => [value.text, value])).values()];
  if (unique.length === 0) return new Map();
  const profiles = unique.map((_, index) => {
    const value = raw(`v${index}`);
    const decimals = sql`case
      when ${value} is null then 0
      when not abs(${value}) <= ${LARGEST} then 99
      when abs(${value}) >= ${SAFE_TO_SCALE} then length(split_part(cast(${value} as varchar), '.', 2))
      when ${value} = round(${value}, 2) then 2
      when ${value} = round(${value}, ${MOST_DECIMALS}) then ${MOST_DECIMALS}
      else 99 end`;
    return sql`{decimals: cast(max(${decimals}) as integer), "isLarge": max(abs(${value})) >= ${SAFE_TO_SCALE}}`;
  });
  const values = select({
    columns: unique.map((value, index) => sql`${value} as ${raw(`v${index}`)}`),
    from,
    where: [where],
  });
  const { found } = await database.row<{ found: { decimals: number | null; isLarge: boolean | null }[] }>(
    sql`select [${profiles}] as found from (${values})`,
  );
  const conversions = new Map<string, ToDecimal>();
  found.forEach(({ decimals, isLarge }, index) => {
    if ((decimals ?? 0) > MOST_DECIMALS) return;
    conversions.set(unique[index]?.text ?? '', (value, width) => {
      const type = `DECIMAL(${isLarge ? 19 : width},${decimals ?? 0})`;
      return {
        sql: sql`cast(${isLarge ? sql`cast(${value} as varchar)` : value} as ${raw(type)})`,
        type: columnType(type),
      };
    });
  });
  return conversions;
}
