import { nested, plain, select, unionAll } from '../sql/select.js';
import { identifier, join, raw, type Sql, sql } from '../sql/sql.js';

// A run is the windows of one grain from the position `enters` up to, and without, `leaves`.

/** The run of windows that hold each of some days, and how many windows the grain has. */
export function runsOfDays(windows: Sql, days: Sql): Sql {
  const marks = unionAll([
    sql`select date_grain, last_day + 1 as day, 1 as ended, 0 as started, false as is_day from ${windows}`,
    sql`select date_grain, first_day, 0, 1, false from ${windows}`,
    sql`select date_grain, day, 0, 0, true from ${days} cross join (select distinct date_grain from ${windows})`,
  ]);
  const count = (mark: string, frame: string): Sql =>
    sql`cast(sum(${raw(mark)}) over (partition by date_grain${raw(frame)}) as integer)`;
  const counted = select({
    columns: [
      ...plain('date_grain', 'day', 'is_day'),
      sql`${count('ended', ' order by day')} as enters`,
      sql`${count('started', ' order by day')} as leaves`,
      sql`${count('started', '')} as window_count`,
    ],
    from: nested(marks),
  });
  return nested(
    select({
      columns: plain('date_grain', 'day', 'enters', 'leaves', 'window_count'),
      from: nested(counted),
      where: plain('is_day'),
    }),
  );
}

/**
 * Adds to rows with a `day` and a `neighbour_day` the run of windows that hold the one and not the other.
 * Those are the windows in which the day is the first (or last) of its kind.
 */
export function runsWithoutNeighbour(rows: Sql, dayRuns: Sql, edge: 'first' | 'last'): Sql {
  const enters = edge === 'first' ? 'greatest(own.enters, coalesce(other.leaves, 0))' : 'own.enters';
  const leaves = edge === 'last' ? 'least(own.leaves, coalesce(other.enters, own.leaves))' : 'own.leaves';
  return nested(
    select({
      columns: plain('dated.*', 'own.date_grain', `${enters} as enters`, `${leaves} as leaves`),
      from: join(
        [
          sql`${rows} as dated`,
          sql`join ${dayRuns} as own on own.day = dated.day`,
          sql`left join ${dayRuns} as other on other.day = dated.neighbour_day and other.date_grain = own.date_grain`,
        ],
        '\n',
      ),
      where: plain(`${enters} < ${leaves}`),
    }),
  );
}

export interface RunSum {
  readonly column: string;
  /** An aggregate over the rows of one run. It must be exact, since it is taken away again. */
  readonly sum: Sql;
}

/**
 * For each key and `position`, sums over the runs that hold it. A run adds its sums where it enters and takes them
 * away where it leaves, so its length costs nothing. Positions at which all sums are 0 have no row.
 */
export function sumOverRuns(runs: Sql, key: readonly Sql[], sums: readonly RunSum[]): Sql {
  const columns = sums.map(({ column }) => identifier(column));
  const byRun = select({
    columns: [
      ...key,
      ...plain('enters', 'leaves'),
      ...sums.map(({ column, sum }) => sql`${sum} as ${identifier(column)}`),
    ],
    from: runs,
    groupBy: [...key, ...plain('enters', 'leaves')],
  });
  const changes = select({
    columns: plain('*', 'unnest([enters, leaves]) as position', 'unnest([1, -1]) as sign'),
    from: nested(byRun),
  });
  const inOrder = sql`over (partition by ${key} order by position)`;
  const levels = select({
    columns: [
      ...key,
      sql`position as since`,
      sql`lead(position) ${inOrder} as until`,
      ...columns.map((it) => sql`sum(sum(case when sign = 1 then ${it} else -${it} end)) ${inOrder} as ${it}`),
    ],
    from: nested(changes),
    groupBy: [...key, raw('position')],
  });
  return nested(
    select({
      columns: [...key, sql`unnest(range(since, until)) as position`, ...columns],
      from: nested(levels),
      where: [
        sql`(${join(
          columns.map((it) => sql`${it} <> 0`),
          ' or ',
        )})`,
      ],
    }),
  );
}
