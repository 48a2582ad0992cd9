import type { FileOptions } from '../../project/relations.js';
import { raw, type Sql, sql } from '../../sql/sql.js';

/** The text of a file, before any column has a type. */
export interface Cells {
  /** As they are written. */
  readonly names: readonly string[];
  /** Its columns are c0, c1 and so on. Each use reads the file again. */
  readonly rows: Sql;
  /** Where commas separate the cells, or the file is JSON, `1.234` is taken for a fraction. */
  readonly pointIsLikely: boolean;
  /** Columns with fractions that were stored as numbers, and so have a point whatever the user's language. */
  readonly storedFractions?: ReadonlySet<number>;
  /** Set where the header was found by us, and so could be the first row of a file that has none. */
  readonly guessedHeaderLine?: number | undefined;
  readonly notes: readonly string[];
  /** The same cells, read with more care, for when the engine stops at a line. */
  carefully?(): Promise<Cells>;
}

export const MOST_COLUMNS = 2000;

export function cell(place: number): Sql {
  return raw(`c${place}`);
}

/** Without spaces around it, with accents and line ends in one form, and null if it is empty. */
export function tidy(text: Sql): Sql {
  // Tidying costs more than reading a file does, and few values need it. Latin letters have just one form.
  const isLatin = sql`(strlen(${text}) = length(${text}) or not regexp_matches(${text}, '[^\\x00-\\x9f\\x{a1}-\\x{2ff}]'))`;
  return sql`case when ${text} >= '!' and not suffix(${text}, ' ') and not contains(${text}, chr(13)) and ${isLatin} then ${text}
    else nullif(nfc_normalize(replace(trim(${text}), chr(13) || chr(10), chr(10))), '') end`;
}

/** What a column of text holds. dbt keeps the spaces. */
export function asText(text: Sql, { likeDbt }: FileOptions): Sql {
  return likeDbt ? sql`nullif(nfc_normalize(${text}), '')` : tidy(text);
}
