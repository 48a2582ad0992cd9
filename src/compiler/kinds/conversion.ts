import type { Conversion } from '../../catalog/catalog.js';
import { named, nested, plain, type Step, select, withSteps } from '../../sql/select.js';
import { identifier, join, raw, type Sql, sql } from '../../sql/sql.js';
import { interval } from '../calendar.js';
import { type Expression, type FactRows, fromClause, type StoredTable } from '../rows/fact-rows.js';

/**
 * The rows of the facts that play a part in a funnel, first that of its first step. Their details are named as below,
 * and the first has the values to carry too. A row that fits several steps is still one row.
 */
type Events = readonly [FactRows, ...FactRows[]];

export const ENTITY = 'entity';
export const MOMENT = 'moment';
const STEP = 'is step ';

export function stepName(index: number): string {
  return STEP + (index + 1);
}

/**
 * The first-step rows that get through a funnel, as the values that they carry. An event goes to the
 * latest attempt of its entity that has reached the step before, so it can never convert two.
 */
export function compileConversion(model: (table: StoredTable) => Sql, events: Events, { within }: Conversion): Sql {
  const names = [...events[0].details.keys()];
  const steps = names.filter((name) => name.startsWith(STEP));
  const flags = steps.map((name) => identifier(name));
  const carried = names.filter((name) => ![ENTITY, MOMENT, ...steps].includes(name)).map((name) => identifier(name));
  const selected = events.map((rows) => {
    const conditions = steps.map((name) => (rows.details.get(name) as Expression).sql);
    return select({
      columns: [...rows.details].map(([name, it]) =>
        named(steps.includes(name) ? sql`coalesce(${it.sql}, false)` : it.sql, name),
      ),
      from: fromClause(model, rows),
      where: [rows.where?.sql, rows.rowFilter?.sql, sql`(${join(conditions, ' or ')})`],
    });
  });
  // At the same moment, earlier steps come first. The values settle the rest, so that every build picks the same rows.
  const order = [...plain('entity', 'moment'), ...flags.map((flag) => sql`${flag} desc`), ...carried];
  const all: Step = {
    table: identifier('all events'),
    query: select({
      columns: [raw('*'), sql`row_number() over (order by ${order}) as turn`],
      from: nested(join(selected, '\nunion all by name\n')),
      where: plain('entity is not null', 'moment is not null'),
    }),
  };
  const reached = (step: number): Sql => identifier(`reached step ${step + 1}`);
  const attempts = flags.map((flag, step): Step => {
    const query =
      step === 0
        ? select({
            columns: [...plain('entity', 'turn as attempt', 'turn'), sql`moment + ${interval(within)} as deadline`],
            from: all.table,
            where: [flag],
          })
        : select({
            columns: plain('tried.entity', 'attempt', 'min(event.turn) as turn', 'deadline'),
            from: sql`(select * from ${all.table} where ${flag}) as event\nasof join ${reached(step - 1)} as tried on event.entity = tried.entity and event.turn > tried.turn`,
            where: plain('moment <= deadline'),
            groupBy: plain('tried.entity', 'attempt', 'deadline'),
          });
    return { table: reached(step), query };
  });
  const isConverted = sql`turn in (select attempt from ${reached(flags.length - 1)})`;
  return withSteps([all, ...attempts], select({ columns: carried, from: all.table, where: [isConverted] }));
}
