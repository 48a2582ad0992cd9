import type { Retention } from '../../catalog/catalog.js';
import { nested, plain, type Step, select, unionAll, withSteps } from '../../sql/select.js';
import { identifier, raw, type Sql, sql } from '../../sql/sql.js';
import { partsOf, type RetentionPart, type TablePart } from '../aggregates.js';
import { sumOverRuns } from '../runs.js';
import { inputOf, metricsOf, SERIES_KEY } from '../schema.js';
import { cohortWindows, laterWindows } from './retention-windows.js';
import { atPositions, dayRuns, keyColumn, rowFeed, type TableWork, VALUE } from './windowed.js';

// From one window to the next, an entity's standing changes only where one of its rows enters or leaves.
// So the work follows the rows, and not the entities times the windows.

export const ROWS = identifier('entity rows');
const NEWCOMERS = identifier('new entities');
const STANDING = plain('cohort_rows', 'base', 'later_rows', 'later');
const SIGNED_AMOUNT = 'case when sign = 1 then amount else -amount end';

/** The columns of a change to an entity's standing. `values` has one for each of `STANDING`, and 0 by default. */
export function change(key: readonly Sql[], position: string, values: readonly string[]): Sql[] {
  return [
    ...key,
    ...plain('entity', 'window_count', `${position} as position`),
    ...STANDING.map((it, at) => sql`${raw(values[at] ?? '0')} as ${it}`),
  ];
}

/** The changes that put entities in cohorts with their base amounts, and the steps that they and all other changes read. */
export function compileCohort(work: TableWork, retention: Retention): { steps: Step[]; changes: Sql[] } {
  const { schema, table, windows } = work;
  const { measure } = inputOf(schema, metricsOf(schema, table)[0]);
  const [entity, amount] = [identifier(keyColumn(0)), sql`coalesce(${identifier(VALUE)}, 0)`];
  const rows = select({
    columns: [
      raw('slice_id'),
      sql`${entity} as entity`,
      raw('day'),
      sql`${measure.repeatsDaily ? sql`sum(${amount})` : amount} as amount`,
    ],
    from: rowFeed(work).rows,
    where: [sql`${entity} is not null`],
    ...(measure.repeatsDaily && { groupBy: [raw('slice_id'), entity, raw('day')] }),
  });
  const steps = [{ table: ROWS, query: rows }];
  if (retention.cohort === 'present_at_start') {
    return {
      steps,
      changes: [rowChanges(work, retention, cohortWindows(windows, retention), ['sign', SIGNED_AMOUNT])],
    };
  }

  const firsts = select({
    columns: plain('slice_id', 'entity', 'min(day) as day'),
    from: ROWS,
    groupBy: plain('slice_id', 'entity'),
  });
  const newcomers = select({
    columns: plain('*'),
    from: sql`${nested(firsts)}\njoin ${dayRuns(work)} using (day)`,
    where: plain('enters < leaves'),
  });
  const changes = [
    select({ columns: change(SERIES_KEY, 'enters', ['1']), from: NEWCOMERS }),
    select({ columns: change(SERIES_KEY, 'leaves', ['-1']), from: NEWCOMERS, where: plain('leaves < window_count') }),
  ];
  // A newcomer's base is the balance that it came with, or its amount in its own window.
  if (retention.isBalance) {
    changes.push(
      select({
        columns: change(SERIES_KEY, 'enters', ['0', 'amount']),
        from: sql`${NEWCOMERS}\njoin ${ROWS} using (slice_id, entity, day)`,
      }),
    );
  } else if (measure.value) changes.push(whileNew(rowChanges(work, retention, windows, ['0', SIGNED_AMOUNT])));
  return { steps: [...steps, { table: NEWCOMERS, query: newcomers }], changes };
}

export function laterChanges(work: TableWork, retention: Retention): Sql {
  return rowChanges(work, retention, laterWindows(work.windows, retention), ['0', '0', 'sign', SIGNED_AMOUNT]);
}

/** Each row, once with `sign` 1 where it enters some windows and once with -1 where it leaves them. */
function rowChanges(work: TableWork, { isBalance }: Retention, windows: Sql, values: readonly string[]): Sql {
  const signed = select({
    columns: plain(
      'date_grain',
      'day',
      'window_count',
      'unnest([enters, leaves]) as position',
      'unnest([1, -1]) as sign',
    ),
    from: dayRuns(work, windows),
    where: plain('enters < leaves'),
  });
  return select({
    columns: change(SERIES_KEY, 'position', values),
    from: sql`${ROWS}\njoin (select * from ${nested(signed)} where position < window_count) using (day)`,
    where: isBalance ? plain('amount <> 0') : [],
  });
}

/** Only the windows in which an entity is new matter, so earlier changes are put together and later ones dropped. */
function whileNew(changes: Sql): Sql {
  return select({
    columns: change(
      SERIES_KEY,
      'greatest(position, enters)',
      STANDING.map(({ text }) => text),
    ),
    from: sql`${nested(changes)}\njoin ${NEWCOMERS} using (${SERIES_KEY}, entity, window_count)`,
    where: plain('position < leaves'),
  });
}

/** The runs of windows in which an entity is in the cohort with one standing. */
export function memberRuns(changes: readonly Sql[], key: readonly Sql[], { cohort, isBalance }: Retention): Sql {
  const inOrder = sql`over (partition by ${key}, entity order by position)`;
  const standings = select({
    columns: [
      ...key,
      ...plain('entity', 'window_count', 'position as enters'),
      sql`coalesce(lead(position) ${inOrder}, window_count) as leaves`,
      ...STANDING.map((it) => sql`sum(sum(${it})) ${inOrder} as ${it}`),
    ],
    from: nested(unionAll(changes)),
    groupBy: [...key, ...plain('entity', 'window_count', 'position')],
  });
  const isMember = cohort === 'present_at_start' && isBalance ? 'base > 0' : 'cohort_rows > 0';
  return nested(select({ columns: plain('*', 'true as is_counted'), from: nested(standings), where: plain(isMember) }));
}

/** The parts for each key and position. A run that is not `is_counted` adds activity to a member that another run counts. */
export function sumMembers(runs: Sql, key: readonly Sql[], parts: readonly TablePart[], { isBalance }: Retention): Sql {
  const isActive = isBalance ? 'later > 0' : 'later_rows > 0';
  const sums: Record<RetentionPart, string> = {
    members: 'count(*) filter (where is_counted)',
    active: `count(*) filter (where ${isActive})`,
    base: 'sum(if(is_counted, base, 0))',
    later: `sum(if(${isActive}, later, 0))`,
    kept: `sum(if(${isActive}, least(base, later), 0))`,
  };
  return sumOverRuns(
    runs,
    key,
    parts.map(({ column, part }) => ({ column, sum: raw(sums[part as RetentionPart]) })),
  );
}

export function compileRetention(work: TableWork, retention: Retention): Sql {
  const { steps, changes } = compileCohort(work, retention);
  const later = laterChanges(work, retention);
  const runs = memberRuns(
    [...changes, retention.cohort === 'first_seen' ? whileNew(later) : later],
    SERIES_KEY,
    retention,
  );
  const parts = partsOf(metricsOf(work.schema, work.table), work.table.window);
  return withSteps(steps, atPositions(work, sumMembers(runs, SERIES_KEY, parts, retention)));
}
