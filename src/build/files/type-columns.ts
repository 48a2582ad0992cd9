import { raw, type Sql, sql } from '../../sql/sql.js';
import type { Session } from '../../warehouse/database.js';
import { CELLS, cell } from './cells.js';
import { DataProblem } from './data-problem.js';
import { CURRENCY, type Reading, type Spelling } from './spellings.js';

export interface TextFile extends Reading {
  readonly names: readonly string[];
  readonly pointIsDecimal: boolean;
  /** Where the user can put a setting, for messages. */
  readonly settingsPlace: string;
}

interface Profile {
  readonly place: number;
  readonly fits: boolean;
  readonly hasMissing: boolean;
  readonly wholeDigits: number;
  readonly decimals: number;
  readonly hasExponent: boolean;
  /** Whether each value is a whole number of 32 bits, as `3.0` is. */
  readonly fitsInteger: boolean;
  readonly fitsBigint: boolean;
  readonly currencies: number;
}

const TEXT = raw('text');
const SAMPLE_ROWS = 200;
const MOST_DECIMALS = 18;
const DIGITS_OF_A_DOUBLE = 15;

/**
 * The SQL that turns some columns of CELLS into their types, by their place; a column left out stays text.
 * A type is decided by every value. Columns are tested together, since a wide file has hundreds.
 */
export async function typeColumns(
  session: Session,
  file: TextFile,
  places: readonly number[],
): Promise<Map<number, Sql>> {
  const typed = new Map<number, Sql>();
  if (places.length === 0) return typed;
  // The first rows can only rule spellings out, which saves testing them on the rest.
  const ruledOut = await misfits(session, valuesOf(places, sql`(from ${CELLS} limit ${SAMPLE_ROWS})`), file);
  // A column with no value in the first rows may have none at all, which dbt takes for integers.
  for (const place of file.likeDbt === 'seed' ? places.filter((it) => !ruledOut.has(it)) : [])
    if ((await session.count(sql`select count(${cell(place)}) from ${CELLS}`)) === 0)
      typed.set(place, raw('cast(null as integer)'));
  const open = new Set(places);
  for (const [index, spelling] of file.spellings.entries()) {
    const tried = [...open].filter((place) => !ruledOut.get(place)?.includes(spelling));
    for (const profile of tried.length > 0 ? await profilesOf(session, file, tried, spelling) : []) {
      const { place } = profile;
      if (!profile.fits) continue;
      open.delete(place);
      const type =
        spelling.type === 'number'
          ? (file.likeDbt && dbtNumberType(profile, file.likeDbt)) || numberType(profile)
          : spelling.type;
      if (!type) continue;
      const rival = file.spellings
        .slice(index)
        .find((it) => areRivals(spelling, it) && !ruledOut.get(place)?.includes(it));
      // Plain digits need no second look, unless they have a point that could be grouping thousands.
      const hasTwoReadings =
        spelling.type !== 'number' || !spelling.isCastable || (profile.decimals > 0 && !file.pointIsDecimal);
      if (rival && hasTwoReadings) await refuseAmbiguity(session, file, place, spelling, rival);
      const value = spelling.isCastable && !profile.hasMissing ? cell(place) : spelling.read(cell(place));
      typed.set(place, sql`cast(${value} as ${raw(type)})`);
    }
  }
  return typed;
}

/** The different texts in some columns, as `place` and `text`. */
function valuesOf(places: readonly number[], rows: Sql = CELLS): Sql {
  const pairs = sql`select distinct unnest([${places}]) as place, unnest([${places.map(cell)}]) as text from ${rows}`;
  return sql`(from (${pairs}) where text is not null)`;
}

async function misfits(session: Session, values: Sql, file: TextFile): Promise<Map<number, Spelling[]>> {
  const { spellings } = file;
  const tests = spellings.map((spelling) => sql`bool_or(${spelling.read(TEXT)} is null)`);
  const found = await session.rows<{ place: number; fails: boolean[] }>(
    sql`select place, [${tests}] as fails from ${values} where not ${file.isMissing(TEXT)} group by place`,
  );
  return new Map(found.map(({ place, fails }) => [place, spellings.filter((_, index) => fails[index])]));
}

function profilesOf(
  session: Session,
  file: TextFile,
  places: readonly number[],
  spelling: Spelling,
): Promise<Profile[]> {
  const measures = sql`,
    cast(max(length(split_part(ltrim(value, '+-'), '.', 1))) as integer) as "wholeDigits",
    cast(max(length(split_part(value, '.', 2))) as integer) as decimals,
    bool_or(contains(value, 'e') or contains(value, 'E')) as "hasExponent",
    bool_and(try_cast(value as integer) is not distinct from try_cast(value as double)) as "fitsInteger",
    bool_and(length(value) < 19 or try_cast(value as bigint) is not null) as "fitsBigint",
    cast(count(distinct case when value <> text then nullif(regexp_extract(text, ${CURRENCY}), '') end) as integer) as currencies`;
  return session.rows(sql`
    select place, count(value) > 0 and bool_and(value is not null or ${file.isMissing(TEXT)}) as fits,
      count(value) < count(*) as "hasMissing" ${spelling.type === 'number' ? measures : raw('')}
    from (select *, ${spelling.read(TEXT)} as value from ${valuesOf(places)})
    group by place order by place`);
}

/** Undefined for what stays text: a run of digits too long for any exact type, or amounts in several currencies. */
function numberType({ wholeDigits, decimals, hasExponent, fitsBigint, currencies }: Profile): string | undefined {
  if (currencies > 1) return undefined;
  if (hasExponent || decimals > MOST_DECIMALS) return 'double';
  if (decimals === 0 && fitsBigint) return 'bigint';
  // 64-bit decimals are faster, but a product of two overflows early if they have many decimals.
  if (wholeDigits + decimals <= 18 && decimals <= 4) return `decimal(18, ${decimals})`;
  // No wider than needed: where two types would together pass 38 digits, DuckDB drops decimals.
  if (wholeDigits + decimals <= 38) return `decimal(${Math.max(19, wholeDigits + decimals)}, ${decimals})`;
  return decimals > 0 ? 'double' : undefined;
}

/** What dbt would make of the column, unless that would lose digits. */
function dbtNumberType(
  { wholeDigits, decimals, hasExponent, fitsInteger, currencies }: Profile,
  resource: string,
): string | undefined {
  if (currencies > 1 || hasExponent) return undefined;
  if (fitsInteger && resource === 'seed') return 'integer';
  return decimals > 0 && wholeDigits < DIGITS_OF_A_DOUBLE - 2 ? 'double' : undefined;
}

function areRivals(a: Spelling, b: Spelling): boolean {
  return a.type === b.type && a.choice !== undefined && b.choice !== undefined && a.choice.value !== b.choice.value;
}

async function refuseAmbiguity(
  session: Session,
  file: TextFile,
  place: number,
  chosen: Spelling,
  rival: Spelling,
): Promise<void> {
  const { example, fits } = await session.row<{ example: string | null; fits: boolean }>(sql`
    select min(text) filter (where ${chosen.read(TEXT)} <> ${rival.read(TEXT)}) as example,
      bool_and(${rival.read(TEXT)} is not null) as fits
    from ${valuesOf([place])} where not ${file.isMissing(TEXT)}`);
  if (!fits || example === null) return;
  const doubt =
    chosen.type === 'number' ? 'that mark is decimal or groups thousands' : 'the day or the month comes first';
  const settings = [chosen, rival].map(({ choice }) => `"${choice?.setting}: ${choice?.value}"`);
  throw new DataProblem(
    { value: example },
    `"${example}" in column "${file.names[place]}" is ambiguous: no value shows whether ${doubt}.`,
    `Set ${settings.join(' or ')} ${file.settingsPlace}.`,
  );
}
