import type { BaseMetric, Retention } from '../../catalog/catalog.js';
import type { Plan } from '../../planner/plan-question.js';
import { PERIOD } from '../../planner/window.js';
import { nested, plain, type Step, select, unionAll } from '../../sql/select.js';
import { identifier, raw, type Sql, sql } from '../../sql/sql.js';
import { partsOf } from '../aggregates.js';
import { published } from '../arithmetic.js';
import { touchesSpan, touching } from '../calendar.js';
import { baseValue } from '../formulas/formula-columns.js';
import { change, compileCohort, laterChanges, memberRuns, ROWS, sumMembers } from '../kinds/retention.js';
import { isObserved } from '../kinds/retention-windows.js';
import { dayRuns, type TableWork, workAlone } from '../kinds/windowed.js';
import type { CubeSchema } from '../schema.js';
import { SERIES_KEY } from '../schema.js';
import { slicesIn } from '../slices.js';
import { compileWindows } from '../windows.js';
import { frameOf } from './read-cells.js';

const KEY = [...SERIES_KEY, raw('cohort')];

export interface CohortSteps {
  readonly steps: readonly Step[];
  /** How many times an entity is in a cohort, which is what the rest costs. */
  readonly memberships: Sql;
  /** `cohort` (counted from the first that was asked for), `slice_id`, `age`, `size` and `value`. */
  readonly cells: Sql;
}

/** A retention metric at every age at once: each cohort follows its members through the periods from its own on. */
export function compileCohorts(
  schema: CubeSchema,
  plan: Plan,
  metric: BaseMetric,
  retention: Retention,
  oldestAge: number,
): CohortSteps {
  const { slicing, grain } = plan;
  const [windows, cohorts, runs] = [
    identifier('cohort windows'),
    identifier('cohort periods'),
    identifier('cohort members'),
  ];
  const work = workAlone(schema, metric, { window: PERIOD, grain, slicing, windows });
  const cohort = compileCohort(work, retention);

  const [since, until] = [
    sql`greatest(enters, (select min(cohort) from ${cohorts}))`,
    sql`least(leaves, (select max(cohort) + 1 from ${cohorts}))`,
  ];
  const members = nested(
    select({
      columns: [
        ...SERIES_KEY,
        ...plain('entity', 'window_count', 'base'),
        sql`unnest(range(${since}, ${until})) as cohort`,
      ],
      from: runs,
    }),
  );
  const parts = [...partsOf([metric], PERIOD), { metric, part: 'members', column: 'cohort size' } as const];
  const sums = sumMembers(
    retention.isBalance ? balances(work, retention, members, oldestAge) : activity(work, members, oldestAge),
    KEY,
    parts,
    retention,
  );

  const everyCell = select({
    columns: plain('*', 'cohort + age as position'),
    from: sql`${cohorts} cross join ${nested(slicesIn(schema.tables, frameOf(plan), plain('slice_id')))} cross join range(${oldestAge + 1}) as ages (age)`,
    where: [sql`cohort + age <= (select max(position) from ${windows})`],
  });
  return {
    steps: [
      { table: windows, query: compileWindows(schema, PERIOD, [grain]) },
      {
        table: cohorts,
        query: select({
          columns: plain('* exclude (position)', 'position as cohort'),
          from: windows,
          where: [touchesSpan(schema.tables, plan.facts), ...touching(plan, raw('first_day'), raw('last_day'))],
        }),
      },
      ...cohort.steps,
      {
        table: runs,
        query: select({
          columns: plain('*'),
          from: memberRuns(cohort.changes, SERIES_KEY, retention),
        }),
      },
    ],
    memberships: sql`select coalesce(sum(greatest(${until} - ${since}, 0)), 0) from ${runs}`,
    cells: select({
      columns: [
        sql`cast(cohort - min(cohort) over () as integer)`,
        ...plain('slice_id', 'cast(age as integer)', 'cast(coalesce("cohort size", 0) as double)'),
        sql`case when ${isObserved(schema, metric, raw('age'))} then ${published(baseValue(schema, metric, PERIOD))} end`,
      ],
      from: sql`${nested(everyCell)}\nleft join ${sums} using (${KEY}, position)`,
    }),
  };
}

function balances(work: TableWork, retention: Retention, members: Sql, oldestAge: number): Sql {
  const joining = select({ columns: change(KEY, 'cohort', ['1', 'base']), from: members });
  const moving = select({
    columns: change(KEY, 'greatest(position, cohort)', ['0', '0', 'later_rows', 'later']),
    from: sql`${members}\njoin ${nested(laterChanges(work, { ...retention, after: 0 }))} using (${SERIES_KEY}, entity, window_count)`,
    where: [sql`position <= cohort + ${oldestAge}`],
  });
  return memberRuns([joining, moving], KEY, retention);
}

/** Periods do not overlap, so activity is a run of one period and needs no sort. */
function activity(work: TableWork, members: Sql, oldestAge: number): Sql {
  const staying = select({
    columns: [
      ...KEY,
      ...plain(
        'cohort as enters',
        'window_count as leaves',
        'base',
        '0 as later_rows',
        '0 as later',
        'true as is_counted',
      ),
    ],
    from: members,
  });
  // Without the grain, or the engine may join every member to every day on it.
  const periods = select({ columns: plain('day', 'enters'), from: dayRuns(work) });
  const active = select({
    columns: [...KEY, ...plain('enters', 'enters + 1', 'any_value(base)', '1', 'sum(amount)', 'false')],
    from: sql`${ROWS}\njoin ${nested(periods)} using (day)\njoin ${members} using (slice_id, entity)`,
    where: [sql`enters - cohort between 0 and ${oldestAge}`],
    groupBy: [...KEY, ...plain('entity', 'enters')],
  });
  return nested(unionAll([staying, active]));
}
