import type { Located } from '../../diagnostics/place.js';
import { columnType, type TypeFamily } from '../../sql/column-type.js';
import { raw, type Sql, sql } from '../../sql/sql.js';
import type { Session } from '../../warehouse/database.js';
import { asSqlError } from '../../warehouse/sql-error.js';
import { read } from '../files/typing/spelling.js';
import { readingOf } from '../files/typing/spellings.js';
import type { Workshop } from '../workshop.js';
import { type BoundExpression, ExpressionBinder } from './expression-binder.js';
import type { FactScope } from './fact-scope.js';

interface Expectation {
  readonly noun: string;
  readonly families: readonly TypeFamily[];
  /** The type given to a column that is text only because it has no values. */
  readonly type: string;
  readonly spelled: readonly string[];
}

const EXPECTED = {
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
const ROWS_LOOKED_AT = 1000;

/** Checks a user's SQL and its type. Undefined where there is none, or a problem was reported. */
export type Bind = (
  written: Located | undefined,
  key: string,
  expected: keyof typeof EXPECTED | 'value' | 'anything',
) => Promise<BoundExpression | undefined>;

export function binderFor(workshop: Workshop, scope: FactScope): Bind {
  const binder = new ExpressionBinder(workshop, scope);
  return async (written, key, expected) => {
    const bound = written && (await binder.bind(written));
    if (!bound || expected === 'anything') return bound;
    if (expected !== 'value') return expectType(workshop, binder.from, key, bound, EXPECTED[expected]);
    if (bound.type.family !== 'nested') return bound;
    return workshop.problems.add(written.placeOf(), `${key} must be one value, but this is ${bound.type.name}.`);
  };
}

/** The expression if it has a fitting type. For text, the problem shows the values that stand in the way. */
async function expectType(
  { database, problems }: Workshop,
  from: Sql,
  key: string,
  expression: BoundExpression,
  expected: Expectation,
): Promise<BoundExpression | undefined> {
  const { type, source } = expression;
  if (expected.families.includes(type.family)) return expression;
  const message = `${key} must be ${expected.noun}, but this is ${type.family === 'text' ? 'text' : type.name}.`;
  const isNumber = type.family === 'exact' || type.family === 'float';
  if (type.family !== 'text')
    return problems.add(
      source.placeOf(),
      message,
      isNumber && expected === EXPECTED.date ? datesFromNumbers(source.text.trim()) : undefined,
    );

  const readings = readingOf({}).spellings.filter((spelling) => expected.spelled.includes(spelling.type));
  const isReadable = sql`coalesce(${readings.map((spelling) => sql`cast(${read(spelling, raw('text'))} as varchar)`)}) is not null`;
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
      ? `It holds ${shown}.${await remedyFor(database, from, expression, isReadable, culprits[0]?.text ?? '')}`
      : `It holds values such as ${shown}. Cast it, or write them all one way.`;
  return problems.add(source.placeOf(), message, hint);
}

/** Only where the odd values are the exception are they likely to be gaps or notes. */
async function remedyFor(
  database: Session,
  from: Sql,
  expression: BoundExpression,
  isReadable: Sql,
  odd: string,
): Promise<string> {
  const hasOthers = await database.count(
    sql`select count(*) from (from (select cast(${expression.sql} as varchar) as text from ${from} limit ${ROWS_LOOKED_AT}) where ${isReadable} limit 1)`,
  );
  if (!hasOthers || !expression.isColumn) return '';
  const list = `[${JSON.stringify(odd.slice(0, 60))}]`;
  return `\nFor a file, "null_values: ${list}" takes that for no value, and "skip_rows: ${list}" leaves out the rows that start with it.`;
}

function datesFromNumbers(number: string): string {
  return [
    `For a spreadsheet's day numbers, such as 45296, write: date '1899-12-30' + floor(${number})::int`,
    `For 20240105: strptime(${number}::varchar, '%Y%m%d'). For seconds since 1970: to_timestamp(${number})`,
  ].join('\n');
}
