import { type Duration, GRAIN_LENGTHS, GRAINS, type Grain, periodsIn } from '../catalog/grain.js';
import type { Frame } from '../planner/frame.js';
import { nested, type Step, select, unionAll } from '../sql/select.js';
import { join, raw, type Sql, sql } from '../sql/sql.js';
import { grainKey, inGrains, PERIODS, SPANS, type Tables } from './schema.js';

export function periodStart(grain: Grain, day: Sql): Sql {
  return grain === 'day' ? day : sql`cast(date_trunc(${grain}, ${day}) as date)`;
}

function interval({ count, unit }: Duration): Sql {
  return sql`interval ${String(count)} ${raw(unit)}`;
}

export function compileSpans(tables: Tables, spans: readonly Sql[]): Step {
  return { table: tables.kept(SPANS), purpose: 'The first and last date of each fact', query: unionAll(spans) };
}

/** Every period that touches the span of all facts. `period` numbers those of a grain in order. */
export function compilePeriods(tables: Tables): Step {
  const starts = GRAINS.map((grain) => {
    const length = interval(GRAIN_LENGTHS[grain]);
    const series = sql`generate_series(${periodStart(grain, raw('min(first_day)'))}, max(last_day), ${length})`;
    return select({
      columns: [grainKey(grain), sql`${length} as length`, sql`unnest(${series}) as start`],
      from: tables.kept(SPANS),
    });
  });
  return {
    table: tables.kept(PERIODS),
    purpose: 'A calendar without gaps',
    query: select({
      columns: [
        raw('date_grain'),
        sql`cast(start as date) as anchor_date`,
        sql`cast(start + length as date) - 1 as last_day`,
        sql`cast(row_number() over (partition by date_grain order by start) as integer) as period`,
      ],
      from: nested(unionAll(starts)),
    }),
  };
}

/** Whether the period of a row touches the span of some facts. */
export function touchesSpan(tables: Tables, facts: readonly string[]): Sql {
  const edge = (day: string): Sql => sql`(select ${raw(day)} from ${tables.kept(SPANS)} where fact in (${facts}))`;
  return sql`last_day >= ${edge('min(first_day)')}\n  and anchor_date <= ${edge('max(last_day)')}`;
}

/** The periods of a frame. */
export function periodsOf(tables: Tables, frame: Omit<Frame, 'slicings'>, columns: readonly Sql[]): Sql {
  return select({
    columns,
    from: tables.kept(PERIODS),
    where: [inGrains(frame.grains), touchesSpan(tables, frame.facts)],
  });
}

/** How many periods an offset crosses from the period of a row. Null at a grain that it does not fit. */
export function offsetPeriods(direction: 'prior' | 'next', by: Duration | undefined): Sql {
  if (!by) return raw('1');
  const cases = GRAINS.flatMap((grain) => {
    const count = periodsIn(by, grain);
    if (count === undefined) return [];
    // Date arithmetic clamps to the month's end, so 31 March less a month is the last day of February.
    const days = sql`abs(cast(anchor_date ${raw(direction === 'prior' ? '-' : '+')} ${interval(by)} as date) - anchor_date)`;
    return sql`when ${grain} then ${count === 'varies' ? days : count}`;
  });
  return sql`case date_grain\n  ${join(cases, '\n')}\nend`;
}
