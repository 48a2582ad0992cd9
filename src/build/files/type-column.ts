import type { ColumnType } from '../../sql/column-type.js';
import { raw, type Sql, sql } from '../../sql/sql.js';
import type { Database } from '../../warehouse/database.js';
import { CELLS } from './cells.js';
import { DataProblem } from './data-problem.js';
import { CURRENCY, MISSING, type Spelling } from './spellings.js';

export interface TextColumn {
  readonly name: string;
  readonly cell: Sql;
  readonly spellings: readonly Spelling[];
  readonly pointIsDecimal: boolean;
  /** Where the user can put a setting, for messages. */
  readonly settingsPlace: string;
}

const TEXT = raw('text');
const SAMPLE_ROWS = 200;
const MOST_DECIMALS = 18;

/** The SQL that turns a column of text into its type. The type is decided by every value, not by a sample. */
export async function typeColumn(database: Database, column: TextColumn): Promise<Sql> {
  const { cell } = column;
  const values = sql`(select ${cell} as text from ${CELLS} where lower(${cell}) not in (${MISSING}))`;
  // The first rows can only rule spellings out, which saves testing them on the rest.
  let candidates = await fitting(database, sql`(from ${values} limit ${SAMPLE_ROWS})`, column.spellings);
  for (let [spelling] = candidates; spelling; [spelling] = candidates) {
    candidates = candidates.slice(1);
    const profile = await profileOf(database, values, spelling);
    if (!profile.fits) continue;
    if (profile.currencies > 1) return cell;
    await refuseAmbiguity(database, column, values, spelling, candidates);
    const type = spelling.type === 'number' ? numberType(profile) : spelling.type;
    return type ? sql`cast(${spelling.read(cell)} as ${raw(type)})` : cell;
  }
  return cell;
}

/** A declared type must hold every value. A plain cast would round 19.99 to 20. */
export async function castWithoutLoss(
  database: Database,
  name: string,
  cell: Sql,
  value: Sql,
  type: ColumnType,
): Promise<Sql> {
  const cast = sql`try_cast(${value} as ${raw(type.name)})`;
  const isRounded =
    type.family === 'exact' &&
    sql`abs(try_cast(${value} as double) - cast(${cast} as double)) > 1e-15 * abs(cast(${cast} as double))`;
  const [misfit] = await database.rows<{ text: string }>(sql`
    select ${cell} as text from ${CELLS} where lower(${cell}) not in (${MISSING}) and (${cast} is null or ${isRounded}) limit 1`);
  if (!misfit) return cast;
  throw new DataProblem(
    { value: misfit.text },
    `"${misfit.text}" does not fit ${type.name}, the declared type of "${name}".`,
  );
}

async function fitting(database: Database, values: Sql, spellings: readonly Spelling[]): Promise<Spelling[]> {
  const tests = spellings.map((spelling) => sql`bool_and(${spelling.read(TEXT)} is not null)`);
  const { fits } = await database.row<{ fits: (boolean | null)[] }>(sql`select [${tests}] as fits from ${values}`);
  return spellings.filter((_, index) => fits[index]);
}

interface Profile {
  readonly fits: boolean;
  readonly wholeDigits: number;
  readonly decimals: number;
  readonly hasExponent: boolean;
  readonly fitsBigint: boolean;
  /** Amounts in different currencies must not be added up, so they stay text. */
  readonly currencies: number;
}

function profileOf(database: Database, values: Sql, spelling: Spelling): Promise<Profile> {
  const measures = sql`,
    cast(max(length(split_part(ltrim(value, '+-'), '.', 1))) as integer) as "wholeDigits",
    cast(max(length(split_part(value, '.', 2))) as integer) as decimals,
    bool_or(contains(value, 'e') or contains(value, 'E')) as "hasExponent",
    bool_and(length(value) < 19 or try_cast(value as bigint) is not null) as "fitsBigint",
    cast(count(distinct case when value <> text then nullif(regexp_extract(text, ${CURRENCY}), '') end) as integer) as currencies`;
  return database.row(sql`
    select bool_and(value is not null) as fits ${spelling.type === 'number' ? measures : raw('')}
    from (select text, ${spelling.read(TEXT)} as value from ${values})`);
}

/** Undefined for a run of digits too long for any exact type, which is a code. */
function numberType({ wholeDigits, decimals, hasExponent, fitsBigint }: Profile): string | undefined {
  if (hasExponent || decimals > MOST_DECIMALS) return 'double';
  if (decimals === 0 && fitsBigint) return 'bigint';
  // 64-bit decimals are faster, but a product of two overflows early if they have many decimals.
  if (wholeDigits + decimals <= 18 && decimals <= 4) return `decimal(18, ${decimals})`;
  // No wider than needed: where two types would together pass 38 digits, DuckDB drops decimals.
  if (wholeDigits + decimals <= 38) return `decimal(${Math.max(19, wholeDigits + decimals)}, ${decimals})`;
  return decimals > 0 ? 'double' : undefined;
}

async function refuseAmbiguity(
  database: Database,
  column: TextColumn,
  values: Sql,
  chosen: Spelling,
  others: readonly Spelling[],
): Promise<void> {
  const { choice } = chosen;
  const rival = others.find(
    (other) => other.type === chosen.type && other.choice && other.choice.value !== choice?.value,
  );
  if (!choice || !rival?.choice) return;
  const isNumber = chosen.type === 'number';
  // Only a number with a mark in it can be read in two ways.
  const marks = column.pointIsDecimal ? ',' : '[.,]';
  const suspects = isNumber ? sql`(from ${values} where regexp_matches(text, ${marks}))` : values;
  const [example] = await database.rows<{ text: string }>(
    sql`from ${suspects} where ${chosen.read(TEXT)} <> ${rival.read(TEXT)} limit 1`,
  );
  if (!example || (await fitting(database, values, [rival])).length === 0) return;
  const doubt = isNumber ? 'that mark is decimal or groups thousands' : 'the day or the month comes first';
  throw new DataProblem(
    { value: example.text },
    `"${example.text}" in column "${column.name}" is ambiguous: no value shows whether ${doubt}.`,
    `Set "${choice.setting}: ${choice.value}" or "${choice.setting}: ${rival.choice.value}" ${column.settingsPlace}.`,
  );
}
