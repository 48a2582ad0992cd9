import type { Condition, Test } from '../../planner/conditions.js';
import { join, raw, type Sql, sql } from '../../sql/sql.js';

/** Conditions are on the text of dimensions, so they mean the same on fact rows and on built slices. */
export function compileConditions(conditions: readonly Condition[], text: (dimension: string) => Sql): Sql[] {
  return conditions.map((condition) => {
    const alternatives = condition.map(({ dimension, tests }) =>
      join(
        tests.map((test) => compileTest(test, text(dimension))),
        ' and ',
      ),
    );
    return sql`(${join(alternatives, ' or ')})`;
  });
}

function compileTest(test: Test, value: Sql): Sql {
  if (test.kind === 'contains') return sql`contains(${folded(value)}, ${folded(sql`${test.text}`)})`;
  if (test.kind === 'compare') return compare(value, test);
  const named = test.values.filter((it) => it !== null);
  const isListed = named.length > 0 ? sql`${value} in (${named})` : raw('false');
  const keepsNull = test.values.includes(null) === (test.kind === 'in');
  const passes = test.kind === 'in' ? isListed : sql`not (${isListed})`;
  return keepsNull ? sql`(${value} is null or ${passes})` : sql`(${value} is not null and ${passes})`;
}

function folded(text: Sql): Sql {
  return sql`lower(nfc_normalize(${text}))`;
}

function compare(value: Sql, { operator, bound, as }: Extract<Test, { kind: 'compare' }>): Sql {
  const comparing = (read: (text: Sql) => Sql): Sql => sql`${read(value)} ${raw(operator)} ${read(sql`${bound}`)}`;
  const asText = comparing((text) => text);
  // A day as the bound stands for that whole day, so `<= 2024-01-31` keeps its afternoon.
  if (as === 'date' || as === 'instant') {
    const moment = (text: Sql): Sql => sql`try_cast(${text} as ${raw(as === 'date' ? 'timestamp' : 'timestamptz')})`;
    return comparing((text) => (bound.includes('T') ? moment(text) : sql`cast(${moment(text)} as date)`));
  }
  if (as === 'text') return asText;
  // A double cannot tell long ids apart. A value that is no number, such as 2024-03, is compared as text.
  const type = raw(/^[-+]?\d{16,38}$/.test(bound) ? 'hugeint' : 'double');
  return sql`coalesce(${comparing((text) => sql`try_cast(${text} as ${type})`)}, ${asText})`;
}
