import type { BaseMetric, Retention } from '../catalog/catalog.js';
import type { Plan } from '../planner/plan-question.js';
import { PERIOD } from '../planner/window.js';
import { nested, plain, type Step, select } from '../sql/select.js';
import { identifier, raw, type Sql, sql } from '../sql/sql.js';
import { partsOf } from './aggregates.js';
import { published } from './arithmetic.js';
import { touchesSpan, touching } from './calendar.js';
import { baseValue } from './formula-columns.js';
import { change, compileCohort, laterChanges, memberRuns, SLICE_KEY, sumMembers } from './kinds/retention.js';
import { isObserved } from './kinds/retention-windows.js';
import { workAlone } from './kinds/windowed.js';
import { frameOf } from './read-cells.js';
import type { CubeSchema } from './schema.js';
import { slicesIn } from './slices.js';
import { compileWindows } from './windows.js';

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
  const key = [...SLICE_KEY, raw('cohort')];

  const [since, until] = [
    sql`greatest(enters, (select min(cohort) from ${cohorts}))`,
    sql`least(leaves, (select max(cohort) + 1 from ${cohorts}))`,
  ];
  const members = nested(
    select({
      columns: [
        ...SLICE_KEY,
        ...plain('entity', 'window_count', 'base'),
        sql`unnest(range(${since}, ${until})) as cohort`,
      ],
      from: runs,
    }),
  );
  const joining = select({ columns: change(key, 'cohort', ['1', 'base']), from: members });
  const living = select({
    columns: change(key, 'greatest(position, cohort)', ['0', '0', 'later_rows', 'later']),
    from: sql`${members}\njoin ${nested(laterChanges(work, { ...retention, after: 0 }))} using (${SLICE_KEY}, entity, window_count)`,
    where: [sql`position <= cohort + ${oldestAge}`],
  });
  const parts = [...partsOf([metric], PERIOD), { metric, part: 'members', column: 'cohort size' } as const];
  const sums = sumMembers(memberRuns([joining, living], key, retention), key, parts, retention);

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
          from: memberRuns(cohort.changes, SLICE_KEY, retention),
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
      from: sql`${nested(everyCell)}\nleft join ${sums} using (${key}, position)`,
    }),
  };
}
