import { dimensionsOf, type Slicing, TOTAL } from '../../catalog/catalog.js';
import { coveringSlicing } from '../../planner/choose-source.js';
import type { Condition } from '../../planner/conditions.js';
import type { Job } from '../../planner/plan-job.js';
import type { Plan } from '../../planner/plan-question.js';
import { nameIn, PERIOD } from '../../planner/window.js';
import { nested, plain, type Step, select, unionAll } from '../../sql/select.js';
import { join, raw, type Sql, sql } from '../../sql/sql.js';
import { date, periodStart } from '../calendar.js';
import { type Coding, codeLookups } from '../rows/code-lookups.js';
import { compileConditions } from '../rows/conditions.js';
import type { FactRows } from '../rows/fact-rows.js';
import { anyOf } from '../rows/fact-rows.js';
import { compileFact } from '../rows/fact-steps.js';
import { dimensionColumn, selectedText, selectRows } from '../rows/select-rows.js';
import { type CubeSchema, EVERYTHING, factRows } from '../schema.js';
import { sliceKey, slicesIn, textIn } from '../slices.js';

/** What a job does with one fact before it turns to windows and formulas. */
export interface JobFact {
  readonly codings: readonly Coding[];
  readonly scans: readonly Step[];
  /** Queries that together give all its slices. */
  readonly slices: readonly Sql[];
  readonly bases: readonly Step[];
}

const SAMPLED_ROWS = 200_000;

export function compileJobFact(
  published: CubeSchema,
  schema: CubeSchema,
  { plan, slicings, bounds }: Job,
  fact: string,
): JobFact {
  const built = coveringSlicing(plan.catalog.fact(fact), plan, plan.slicing);
  const needsSlices = plan.slicing !== TOTAL && !plan.chosen;
  if (built !== undefined) {
    const columns = [sql`${fact}`, ...sliceKey(plan.slicing, textIn(built))];
    const slices = needsSlices ? [select({ columns, from: builtSlices(published, plan.conditions, fact, built) })] : [];
    return { codings: [], scans: [], slices, bases: [] };
  }

  const metrics = schema.layout.bases.flatMap((table) =>
    table.fact === fact && table.origin.kind === 'scan' ? table.metrics : [],
  );
  if (metrics.length === 0 && !needsSlices) return { codings: [], scans: [], slices: [], bases: [] };
  const { codings, rows } = codeLookups(schema.tables, factRows(schema, fact), dimensionsOf(plan.slicing));
  const where = anyOf(metrics.map((name) => rows.measures.get(name)?.where));
  const steps =
    metrics.length > 0 ? compileFact(schema, rows, slicings, { dayKey: dayKey(schema, fact), where }) : undefined;
  const scanned = { codings, scans: steps ? [steps.scan] : [], bases: steps ? [...steps.rollUps, ...steps.bases] : [] };
  if (!needsSlices) return { ...scanned, slices: [] };
  if (steps && !where && !bounds.from && !bounds.to) return { ...scanned, slices: [steps.slices] };

  // An answer has a series for each slice in any of the fact's rows. More of them are read only
  // while some slice that there could be has not been met.
  const most = mostSlices(published, plan, fact);
  const scans: Step[] = [...scanned.scans];
  const slices = steps ? [steps.slices] : [];
  for (const limit of most ? [SAMPLED_ROWS, undefined] : [undefined]) {
    const table = schema.tables.scratch(`${fact} slices in ${limit ?? 'all'} rows`);
    const met = sql`select count(distinct slice_values) >= ${most ?? null} from ${nested(unionAll(slices))}`;
    scans.push({
      table,
      query: slicesOf(schema, rows, plan.slicing, limit),
      ...(most && slices.length > 0 && { isSpare: met }),
    });
    slices.push(sql`select * from ${table}`);
  }
  return { ...scanned, scans, slices };
}

/** A fact's published slices of one slicing that pass some conditions. */
export function builtSlices(
  { tables }: CubeSchema,
  conditions: readonly Condition[],
  fact: string,
  built: Slicing,
): Sql {
  const all = slicesIn(tables, { facts: [fact], slicings: [built] }, plain('slice_id as built_id', 'slice_values'));
  return nested(
    select({ columns: plain('*'), from: nested(all), where: compileConditions(conditions, textIn(built)) }),
  );
}

/** The slices of all time in a fact's rows, or in the first of them. */
function slicesOf(schema: CubeSchema, rows: FactRows, slicing: Slicing, limit: number | undefined): Sql {
  const dimensions = dimensionsOf(slicing);
  const everyDay = { ...schema, scope: { ...schema.scope, bounds: EVERYTHING.bounds } };
  const all = nested(selectRows(everyDay, rows, dimensions, { columns: [], reads: [] }));
  const groups = select({
    distinct: true,
    columns: dimensions.map(dimensionColumn),
    from: limit ? nested(select({ columns: plain('*'), from: all, limit })) : all,
    where: plain('day is not null'),
  });
  return select({ columns: [sql`${rows.name}`, ...sliceKey(slicing, selectedText(rows))], from: nested(groups) });
}

/** The product of how many values each dimension has. Undefined unless the cube knows them all. */
function mostSlices(published: CubeSchema, plan: Plan, fact: string): Sql | undefined {
  const counts = dimensionsOf(plan.slicing).map((name) => {
    const conditions = plan.conditions.filter((condition) => condition.every(({ dimension }) => dimension === name));
    const built = coveringSlicing(plan.catalog.fact(fact), { ...plan, conditions }, name);
    return (
      built &&
      sql`(select cast(count(distinct [${textIn(built)(name)}]) as double) from ${builtSlices(published, conditions, fact, built)})`
    );
  });
  return counts.every((count) => typeof count === 'object') ? join(counts, ' * ') : undefined;
}

/** The coarsest way to group a fact's days that still serves every table. */
function dayKey({ catalog, layout }: CubeSchema, fact: string): Sql {
  const day = raw('day');
  const tables = layout.bases.filter((table) => table.fact === fact);
  const [grain = 'day', otherGrain] = new Set(
    tables.flatMap(({ origin, grains }) => (origin.kind === 'scan' ? grains : [])),
  );
  if (grain !== 'day' && grain !== 'all' && !otherGrain) return periodStart(catalog.calendar, grain, day);
  const windows = tables.flatMap(({ origin, window }) => (origin.kind === 'days' ? window : []));
  const range = windows[0]?.range;
  if (!range || windows.some((window) => nameIn(window, '') !== nameIn({ ...PERIOD, range }, ''))) return day;
  const first = date(range.first);
  return sql`case when day between ${first} and ${date(range.last)} then ${first} when day is not null then ${first} - 1 end`;
}
