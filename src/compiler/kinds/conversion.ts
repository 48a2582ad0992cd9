import type { Conversion } from '../../catalog/catalog.js';
import { nested, plain, type Step, select, withSteps } from '../../sql/select.js';
import { identifier, join, raw, type Sql, sql } from '../../sql/sql.js';
import { interval } from '../calendar.js';

/** The rows of one fact that can play a part in a funnel. A row that fits several steps is still one row. */
export interface Events {
  readonly from: Sql;
  readonly where: Sql | undefined;
  readonly entity: Sql;
  readonly moment: Sql;
  /** For each step of the funnel, the condition that a row must meet. */
  readonly steps: readonly Sql[];
}

/**
 * The first-step rows that get through a funnel, as the named `values` of the first events. An event goes to the
 * latest attempt of its entity that has reached the step before, so it can never convert two.
 */
export function compileConversion(
  events: readonly [Events, ...Events[]],
  values: ReadonlyMap<string, Sql>,
  { within }: Conversion,
): Sql {
  const carried = [...values.keys()].map((name) => identifier(name));
  const flags = events[0].steps.map((_, index) => identifier(`is step ${index + 1}`));
  const selected = events.map(({ from, where, entity, moment, steps }, index) =>
    select({
      columns: [
        sql`${entity} as entity`,
        sql`${moment} as moment`,
        ...steps.map((step, at) => sql`coalesce(${step}, false) as ${flags[at] as Sql}`),
        ...(index === 0 ? [...values].map(([name, value]) => sql`${value} as ${identifier(name)}`) : []),
      ],
      from,
      where: [where, sql`(${join(steps, ' or ')})`],
    }),
  );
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
