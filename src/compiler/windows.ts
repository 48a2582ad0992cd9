import { type AskedGrain, GRAIN_LENGTHS, periodsIn } from '../catalog/grain.js';
import type { Window } from '../planner/window.js';
import { nested, plain, select } from '../sql/select.js';
import { raw, type Sql, sql } from '../sql/sql.js';
import { date, interval, periodStart, spanEdge } from './calendar.js';
import { type CubeSchema, inGrains, PERIOD_KEY, PERIODS } from './schema.js';

// Within a grain, neither end of a window ever moves back from one period to the next. So a day lies in
// an unbroken run of windows, which is what lets long windows cost no more than short ones.

export const BEFORE_ALL_DAYS = date('0001-01-01');

/**
 * For each period, the days that a window takes: `first_day` to `last_day`. `length` is the step
 * from it to the next window of its kind, and `position` numbers those of a grain from 0.
 */
export function compileWindows(schema: CubeSchema, window: Window, grains: readonly AskedGrain[]): Sql {
  const { range, offsets, extent } = window;
  const [first, last] = range ? [date(range.first), date(range.last)] : plain('anchor_date', 'last_day');
  let days = select({
    columns: [
      ...PERIOD_KEY,
      sql`${first as Sql} as first_day`,
      sql`${last as Sql} as last_day`,
      raw('length'),
      sql`cast(null as date) as cut_day`,
    ],
    from: schema.tables.kept(PERIODS),
    where: [inGrains(grains)],
  });
  // The span's last day cuts the period that holds it, and from then on moves with the offsets.
  const end = 'facts' in extent ? spanEdge(schema.tables, extent.facts, 'last') : undefined;
  const cut = end
    ? sql`coalesce(cut_day, case when ${end} >= first_day and ${end} < last_day then ${end} end)`
    : raw('cut_day');
  const length = range ? raw('to_days(last_day - first_day + 1)') : raw('length');

  for (const { direction, by } of offsets) {
    const weeks = by && periodsIn(by, 'week');
    const inWeeks = by?.unit === 'month' && typeof weeks === 'number' && interval({ count: weeks * 7, unit: 'day' });
    const step = !by
      ? length
      : inWeeks
        ? sql`(case date_grain when 'week' then ${inWeeks} else ${interval(by)} end)`
        : interval(by);
    const moved = (day: Sql): Sql => sql`cast(${day} ${raw(direction === 'prior' ? '-' : '+')} ${step} as date)`;
    const start = moved(raw('first_day'));
    const finish = range ? moved(raw('last_day')) : sql`cast(${start} + length as date) - 1`;
    days = select({
      columns: [
        ...PERIOD_KEY,
        sql`${start} as first_day`,
        sql`${finish} as last_day`,
        raw('length'),
        sql`${moved(cut)} as cut_day`,
      ],
      from: nested(days),
    });
  }

  const ending = select({
    columns: [...PERIOD_KEY, raw('first_day'), sql`coalesce(${cut}, last_day) as last_day`, sql`${length} as length`],
    from: nested(days),
  });
  const [start, step] = stretch(schema, extent);
  return select({
    columns: [
      ...PERIOD_KEY,
      sql`cast(row_number() over (partition by date_grain order by anchor_date) - 1 as integer) as position`,
      sql`${start} as first_day`,
      raw('last_day'),
      sql`${step} as length`,
    ],
    from: nested(ending),
  });
}

function stretch({ catalog }: CubeSchema, extent: Window['extent']): [firstDay: Sql, length: Sql] {
  switch (extent.kind) {
    case 'period':
      return [raw('first_day'), raw('length')];
    case 'cumulative':
      return [BEFORE_ALL_DAYS, raw('length')];
    case 'rolling':
      return [sql`cast(last_day + 1 - ${interval(extent.length)} as date)`, interval(extent.length)];
    case 'to_date':
      return [periodStart(catalog.calendar, extent.unit, raw('last_day')), interval(GRAIN_LENGTHS[extent.unit])];
  }
}
