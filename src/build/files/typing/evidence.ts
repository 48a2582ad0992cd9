import { identifier, raw, type Sql, sql } from '../../../sql/sql.js';
import type { Session } from '../../../warehouse/database.js';
import { CURRENCY } from './numbers.js';
import { read, type Spelling } from './spelling.js';
import type { Reading } from './spellings.js';

const VALUES = identifier('temp', 'main', 'values of a file');
const TEXT = raw('text');
const EXAMPLES = 20;
const LONGEST_TYPED = 400;

/** What the values of one column are like in a spelling that fits them all. The measures are those of numbers. */
export interface Profile {
  readonly place: number;
  readonly wholeDigits: number;
  readonly decimals: number;
  /** Without zeros at the end. */
  readonly neededDecimals: number;
  /** From the first that is not 0. */
  readonly significantDigits: number;
  readonly hasExponent: boolean;
  /** Whether each value is a whole number of 32 bits, as `3.0` is. */
  readonly fitsInteger: boolean;
  readonly fitsBigint: boolean;
  readonly currencies: readonly string[];
}

/**
 * The values that decide the types of a file's columns: at first those of its first rows, and then any later ones that
 * did not fit. Columns are asked about together, since a wide file has hundreds.
 */
export class Evidence {
  readonly #session: Session;
  readonly #reading: Reading;
  #exists = false;
  lastExamples: ReadonlyMap<number, readonly string[]> = new Map();

  constructor(session: Session, reading: Reading) {
    this.#session = session;
    this.#reading = reading;
  }

  /** Takes rows of `place` and tidy `text`, and resolves to how many different values they had. */
  add(pairs: Sql): Promise<number> {
    const target = this.#exists ? sql`insert into ${VALUES}` : sql`create or replace temp table ${VALUES} as`;
    this.#exists = true;
    return this.#session.run(
      sql`${target} from (select distinct place, text from (${pairs}) where text is not null) where not ${this.#reading.isMissing(TEXT)}`,
    );
  }

  /** For each column with values: those that sort first and last, which are the likeliest to be odd. None if any is very long. */
  async examples(): Promise<ReadonlyMap<number, readonly string[]>> {
    const rows = await this.#session.rows<{ place: number; texts: string[] }>(sql`
      select place, if(max(strlen(text)) > ${LONGEST_TYPED}, [], min(text, ${EXAMPLES}) || max(text, ${EXAMPLES})) as texts
      from ${VALUES} group by place order by place`);
    this.lastExamples = new Map(rows.map(({ place, texts }) => [place, texts]));
    return this.lastExamples;
  }

  /** Those of some columns that a spelling fits. */
  profiles(places: readonly number[], spelling: Spelling): Promise<Profile[]> {
    const measures = sql`,
      cast(max(length(split_part(ltrim(value, '+-'), '.', 1))) as integer) as "wholeDigits",
      cast(max(length(split_part(value, '.', 2))) as integer) as decimals,
      cast(max(length(rtrim(split_part(value, '.', 2), '0'))) as integer) as "neededDecimals",
      cast(max(length(ltrim(replace(value, '.', ''), '+-0'))) as integer) as "significantDigits",
      bool_or(contains(value, 'e') or contains(value, 'E')) as "hasExponent",
      bool_and(try_cast(value as integer) is not distinct from try_cast(value as double)) as "fitsInteger",
      bool_and(length(value) < 19 or try_cast(value as bigint) is not null) as "fitsBigint",
      ${spelling.isPlain ? raw('[]') : sql`list_distinct(list(distinct nullif(regexp_extract(text, ${CURRENCY}), '')))`} as currencies`;
    return this.#session.rows(sql`
      select place ${spelling.type === 'number' ? measures : raw('')}
      from (select *, ${read(spelling, TEXT)} as value from ${VALUES} where place in (${places}))
      group by place having count(value) = count(*) order by place`);
  }

  /** For each column and rival, whether the rival fits it too, and a value that it reads otherwise. */
  compare(
    places: readonly number[],
    chosen: Spelling,
    rivals: readonly Spelling[],
  ): Promise<{ place: number; fits: boolean[]; disputed: (string | null)[] }[]> {
    const values = rivals.map((_, index) => raw(`rival${index}`));
    return this.#session.rows(sql`
      select place, [${values.map((it) => sql`count(${it}) = count(*)`)}] as fits,
        [${values.map((it) => sql`min(text) filter (where ${it} <> chosen)`)}] as disputed
      from (
        select *, ${meaning(chosen, TEXT)} as chosen, ${rivals.map((it, index) => sql`${meaning(it, TEXT)} as ${values[index] ?? null}`)}
        from ${VALUES} where place in (${places}))
      group by place`);
  }

  /** A value of a column of which something is true. */
  async find(place: number, condition: (text: Sql) => Sql): Promise<string | undefined> {
    const [found] = await this.#session.rows<{ text: string }>(
      sql`select text from ${VALUES} where place = ${place} and ${condition(TEXT)} order by text limit 1`,
    );
    return found?.text;
  }
}

/** What a text says in a spelling, in a form that can be compared with another's. */
export function meaning(spelling: Spelling, text: Sql): Sql {
  return spelling.type === 'number' ? sql`try_cast(${read(spelling, text)} as double)` : read(spelling, text);
}
