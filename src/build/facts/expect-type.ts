import { columnType, type TypeFamily } from '../../sql/column-type.js';
import { raw, type Sql, sql } from '../../sql/sql.js';
import { asSqlError } from '../../warehouse/sql-error.js';
import { spellingsFor } from '../files/spellings.js';
import type { Workshop } from '../workshop.js';
import type { BoundExpression } from './expression-binder.js';

interface Expectation {
  readonly noun: string;
  readonly families: readonly TypeFamily[];
  /** The type given to a column that is text only because it has no values. */
  readonly type: string;
  readonly spelled: readonly string[];
}

export const EXPECTED = {
  number: { noun: 'a number', families: ['exact', 'float', 'boolean'], type: 'BIGINT', spelled: ['number'] },
  date: {
    noun: 'a date or timestamp',
    families: ['date', 'timestamp', 'instant'],
    type: 'DATE',
    spelled: ['date', 'timestamp', 'timestamptz'],
  },
  condition: { noun: 'true or false', families: ['boolean'], type: 'BOOLEAN', spelled: ['boolean'] },
} as const satisfies Record<string, Expectation>;

const MOST_SHOWN = 4;

/** The expression if it has a fitting type. For text, the problem shows the values that stand in the way. */
export async function expectType(
  { database, problems }: Workshop,
  from: Sql,
  key: string,
  expression: BoundExpression,
  expected: Expectation,
): Promise<BoundExpression | undefined> {
  const { type, source } = expression;
  if (expected.families.includes(type.family)) return expression;
  const message = `${key} must be ${expected.noun}, but this is ${type.family === 'text' ? 'text' : type.name}.`;
  if (type.family !== 'text') return problems.add(source.placeOf(), message);

  const readings = spellingsFor({}).filter((spelling) => expected.spelled.includes(spelling.type));
  const isReadable = sql`coalesce(${readings.map((spelling) => sql`cast(${spelling.read(raw('text'))} as varchar)`)}) is not null`;
  const found = await database
    .rows<{ text: string; readable: boolean }>(sql`
      select text, ${isReadable} as readable
      from (select distinct cast(${expression.sql} as varchar) as text from ${from}) where text is not null
      order by readable, text limit ${MOST_SHOWN}`)
    .catch(asSqlError);
  if (!Array.isArray(found)) return problems.add(source.placeOf(), message);
  if (found.length === 0) {
    const empty = sql`cast(${expression.sql} as ${raw(expected.type)})`;
    return { ...expression, sql: empty, type: columnType(expected.type), isColumn: false };
  }
  const culprits = found.filter(({ readable }) => !readable);
  const shown = (culprits.length > 0 ? culprits : found)
    .map(({ text }) => JSON.stringify(text.slice(0, 60)))
    .join(', ');
  const hint =
    culprits.length > 0
      ? `It holds ${shown}.`
      : `It holds values such as ${shown}. Cast it, or write them all one way.`;
  return problems.add(source.placeOf(), message, hint);
}
