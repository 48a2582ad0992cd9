import { type Sql, sql } from '../sql/sql.js';

// A spreadsheet runs a CSV cell that starts like a formula. An apostrophe in front keeps it text.
const LIKE_A_FORMULA = String.raw`^[-+=@\t\r]`;
const PLAIN_NUMBER = String.raw`^-[0-9]+(\.[0-9]+)?$`;
const [likeAFormula, plainNumber] = [new RegExp(LIKE_A_FORMULA), new RegExp(PLAIN_NUMBER)];

export function keepAsText(text: string): string {
  return likeAFormula.test(text) && !plainNumber.test(text) ? `'${text}` : text;
}

export function keepAsTextInSql(text: Sql): Sql {
  return sql`if(regexp_matches(${text}, ${LIKE_A_FORMULA}) and not regexp_matches(${text}, ${PLAIN_NUMBER}), '''' || ${text}, ${text})`;
}
