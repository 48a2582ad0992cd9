import type { FileOptions } from '../../project/relations.js';
import { raw, type Sql, sql } from '../../sql/sql.js';

/** The text of a file, before any column has a type. */
export interface Cells {
  /** As they are written. */
  readonly names: readonly string[];
  /** Its columns are c0, c1 and so on. Each use reads the file again. */
  readonly rows: Sql;
  /** What goes with its separator: a point with commas and in JSON, and a comma with semicolons. */
  readonly likelyMark: 'point' | 'comma' | undefined;
  /** Columns with fractions that were stored as numbers, and so have a point whatever the user's language. */
  readonly storedFractions?: ReadonlySet<number>;
  /** Set where the header was found by us, and so could be the first row of a file that has none. */
  readonly guessedHeaderLine?: number | undefined;
  readonly notes: readonly string[];
  /** The same cells, read with more care, for when the engine stops at a line. */
  carefully?(): Promise<Cells>;
}

export const MOST_COLUMNS = 2000;

const SPACES = ' \t\r\n\u00a0\u2002\u2003\u2007\u2009\u200b\u202f\u3000\ufeff';

export function cell(place: number): Sql {
  return raw(`c${place}`);
}

/** Without spaces around it, with accents and line ends in one form, and null if it is empty. */
export function tidy(text: Sql): Sql {
  return sql`nullif(nfc_normalize(replace(trim(${text}, ${SPACES}), chr(13) || chr(10), chr(10))), '')`;
}

/** The same for many rows. Tidying costs more than reading a file does, and few values need it. */
export function tidyMany(text: Sql): Sql {
  // Latin letters have just one form.
  const isLatin = sql`(strlen(${text}) = length(${text}) or not regexp_matches(${text}, '[^\\x00-\\x9f\\x{a1}-\\x{2ff}]'))`;
  const endsWell = sql`not (suffix(${text}, ' ') or suffix(${text}, chr(9)) or suffix(${text}, chr(10)))`;
  return sql`case when ${text} >= '!' and ${endsWell} and not contains(${text}, chr(13)) and ${isLatin} then ${text} else ${tidy(text)} end`;
}

/** What a column of text holds. dbt keeps the spaces. */
export function asText(text: Sql, { likeDbt }: FileOptions, tidying = tidy): Sql {
  return likeDbt ? sql`nullif(nfc_normalize(${text}), '')` : tidying(text);
}

/** A row for each value in a list of the cells at some places: its `place`, how it was `written`, and its tidy `text`. */
export function textsOf(places: readonly number[], cells: Sql, from: Sql): Sql {
  return sql`select *, ${tidyMany(raw('written'))} as text
    from (select unnest(cast([${places}] as integer[])) as place, unnest(cast(${cells} as varchar[])) as written from ${from})`;
}
