import type { BaseMetric, Retention } from '../../catalog/catalog.js';
import { nested, select } from '../../sql/select.js';
import { raw, type Sql, sql } from '../../sql/sql.js';
import { spanEdge } from '../calendar.js';
import type { CubeSchema } from '../schema.js';
import { BEFORE_ALL_DAYS } from '../windows.js';

/** The days that decide who is in each window's cohort: its own, the window before it, or all that came before it. */
export function cohortWindows(windows: Sql, { cohort, isBalance }: Retention): Sql {
  if (cohort === 'first_seen') return windows;
  const first = isBalance ? BEFORE_ALL_DAYS : raw('cast(first_day - length as date)');
  return between(windows, first, raw('first_day - 1'));
}

/** The windows in which the cohort is looked at again. A balance reads all the days up to their end. */
export function laterWindows(windows: Sql, { after, isBalance }: Retention): Sql {
  return between(
    windows,
    isBalance ? BEFORE_ALL_DAYS : later(raw('first_day'), sql`${after}`),
    laterEnd(sql`${after}`),
  );
}

/** Whether a window has begun, and the one that many periods later is over. Half of it would pass for a low rate. */
export function isObserved({ tables }: CubeSchema, { fact, aggregate }: BaseMetric, periods: Sql): Sql {
  const end = spanEdge(tables, [fact], 'last');
  if (aggregate === 'cohort_size' || aggregate === 'base_amount') return sql`first_day <= ${end}`;
  return sql`first_day <= ${end} and (${periods} = 0 or ${laterEnd(periods)} <= ${end})`;
}

function between(windows: Sql, first: Sql, last: Sql): Sql {
  return nested(
    select({ columns: [raw('date_grain'), sql`${first} as first_day`, sql`${last} as last_day`], from: windows }),
  );
}

function later(day: Sql, periods: Sql): Sql {
  return sql`cast(${day} + length * ${periods} as date)`;
}

function laterEnd(periods: Sql): Sql {
  return sql`${later(raw('(last_day + 1)'), periods)} - 1`;
}
