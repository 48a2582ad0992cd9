import type { Calendar } from '../catalog/calendar.js';
import { type Duration, GRAIN_LENGTHS, GRAINS, type Grain, periodsIn } from '../catalog/grain.js';
import type { Frame } from '../planner/frame.js';
import type { DateRange } from '../planner/window.js';
import { nested, plain, type Step, select, unionAll } from '../sql/select.js';
import { join, raw, type Sql, sql } from '../sql/sql.js';
import { DAYS, grainKey, inGrains, PERIODS, SPANS, type Tables } from './schema.js';

export function periodStart({ weekStart, fiscalYearStart }: Calendar, grain: Grain, day: Sql): Sql {
  if (grain === 'day') return day;
  const late = { week: weekStart - 1, month: 0, quarter: (fiscalYearStart - 1) % 3, year: fiscalYearStart - 1 }[grain];
  if (late === 0) return sql`cast(date_trunc(${grain}, ${day}) as date)`;
  const shift = interval({ count: late, unit: GRAIN_LENGTHS[grain].unit });
  return sql`cast(date_trunc(${grain}, ${day} - ${shift}) + ${shift} as date)`;
}

export function interval({ count, unit }: { readonly count: number; readonly unit: Duration['unit'] | 'second' }): Sql {
  return sql`interval ${String(count)} ${raw(unit)}`;
}

export function date(day: string): Sql {
  return sql`date ${day}`;
}

/** Whether some days, from `first` to `last`, touch a range. */
export function touching({ from, to }: DateRange, first: Sql, last: Sql = first): (Sql | undefined)[] {
  return [
    from === undefined ? undefined : sql`${last} >= ${date(from)}`,
    to === undefined ? undefined : sql`${first} <= ${date(to)}`,
  ];
}

export function compileDays(tables: Tables, days: readonly Sql[]): Step {
  return { table: tables.kept(DAYS), purpose: 'The days on which each fact has rows', query: unionAll(days) };
}

export function daysOf(tables: Tables, fact: string): Sql {
  return sql`(select day from ${tables.kept(DAYS)} where fact = ${fact})`;
}

export function compileSpans(tables: Tables): Step {
  return {
    table: tables.kept(SPANS),
    purpose: 'The first and last date of each fact',
    query: select({
      columns: plain('fact', 'min(day) as first_day', 'max(day) as last_day'),
      from: tables.kept(DAYS),
      groupBy: plain('fact'),
    }),
  };
}

/** Every period that touches the span of all facts. `period` numbers those of a grain in order. */
export function compilePeriods(tables: Tables, calendar: Calendar): Step {
  const starts = GRAINS.map((grain) => {
    const length = interval(GRAIN_LENGTHS[grain]);
    const series = sql`generate_series(${periodStart(calendar, grain, raw('min(first_day)'))}, max(last_day), ${length})`;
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
        raw('length'),
        sql`cast(row_number() over (partition by date_grain order by start) as integer) as period`,
      ],
      from: nested(unionAll(starts)),
    }),
  };
}

/** The first or last day of the span of some facts. */
export function spanEdge(tables: Tables, facts: readonly string[], edge: 'first' | 'last'): Sql {
  return sql`(select ${raw(edge === 'first' ? 'min(first_day)' : 'max(last_day)')} from ${tables.kept(SPANS)} where fact in (${facts}))`;
}

/** Whether the days of a row, from `first` to its `last_day`, touch the span of some facts. */
export function touchesSpan(tables: Tables, facts: readonly string[], first: Sql = raw('anchor_date')): Sql {
  return sql`last_day >= ${spanEdge(tables, facts, 'first')}\n  and ${first} <= ${spanEdge(tables, facts, 'last')}`;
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
