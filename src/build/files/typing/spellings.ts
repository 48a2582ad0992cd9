import type { FileOptions } from '../../../project/relations.js';
import { raw, type Sql, sql } from '../../../sql/sql.js';
import { dateSpellings } from './dates.js';
import { NUMBERS } from './numbers.js';
import type { Setting, Spelling } from './spelling.js';

/** In a column of numbers, dates or booleans these mean "no value". In a column of text they are text. */
const MISSING = ['n/a', 'na', 'n.a.', '#n/a', '<na>', 'null', '(null)', 'none', 'nan', 'nat', '\\n'];

const BOOLEAN: Spelling = {
  type: 'boolean',
  shape: '[Tt][Rr][Uu][Ee]|[Ff][Aa][Ll][Ss][Ee]',
  isPlain: true,
  convert: (text) => sql`cast(${text} as boolean)`,
  shortcut: (text) => ({
    value: sql`case lower(${text}) when 'true' then true when 'false' then false end`,
    isRight: () => raw('true'),
  }),
};

/** How the text of one file is read. */
export interface Reading {
  readonly spellings: readonly Spelling[];
  isMissing(text: Sql): Sql;
}

/**
 * A dbt project's models do their own cleaning, of `$5` or `n/a` for one, and would fail on a column that is no longer
 * text.
 */
export function readingOf({ decimalMark, dateOrder, firstYear, nullValues = [], likeDbt }: FileOptions): Reading {
  const chosen = { decimal_mark: decimalMark, date_order: dateOrder, first_year: firstYear?.toString() };
  const settingsOf = ({ choices }: Spelling): Setting[] => Object.keys(choices ?? {}) as Setting[];
  const isAllowed = (it: Spelling): boolean =>
    settingsOf(it).every((name) => (chosen[name] ?? it.choices?.[name]) === it.choices?.[name]);
  const isDbts = (it: Spelling): boolean =>
    it.isPlain ||
    settingsOf(it).some((name) => chosen[name]) ||
    (likeDbt === 'source' && settingsOf(it).join() === 'date_order');
  const missing = [...(likeDbt ? ['null'] : MISSING), ...nullValues.map((text) => text.toLowerCase())];
  return {
    spellings: [...NUMBERS, BOOLEAN, ...dateSpellings(firstYear)].filter(
      (it) => isAllowed(it) && (!likeDbt || isDbts(it)),
    ),
    // With `in` the engine would join, and lose the order of the rows. A list would take megabytes for each column.
    isMissing: (text) => sql`contains(${`\x1f${missing.join('\x1f')}\x1f`}, chr(31) || lower(${text}) || chr(31))`,
  };
}
