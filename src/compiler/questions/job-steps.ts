import { type Slicing, TOTAL } from '../../catalog/catalog.js';
import type { AskedGrain } from '../../catalog/grain.js';
import { type BaseTable, tableOf } from '../../planner/layout.js';
import type { Job } from '../../planner/plan-job.js';
import type { Sheet } from '../../planner/plan-question.js';
import { type DateRange, type Days, PERIOD } from '../../planner/window.js';
import { named, nested, plain, type Step, select, unionAll } from '../../sql/select.js';
import { identifier, raw, type Sql, sql } from '../../sql/sql.js';
import { merge, partsOf } from '../aggregates.js';
import { date, touching } from '../calendar.js';
import { compileValues } from '../cube-steps.js';
import type { Coding } from '../rows/code-lookups.js';
import { purposeOf } from '../rows/fact-steps.js';
import { type CubeSchema, DAYS, grainKey, inGrains, metricsOf, PERIOD_KEY, PERIODS, SLICES, SPANS } from '../schema.js';
import { compileSlices, sliceLookup, textIn } from '../slices.js';
import { builtSlices, compileJobFact } from './job-fact.js';

/** A job's tables are temporary, and have the names that a build would give them. */
export interface JobSteps {
  readonly schema: CubeSchema;
  readonly codings: readonly Coding[];
  /** The periods and slices, whose numbers tell how large the rest would be. */
  readonly axes: readonly Step[];
  readonly values: readonly Step[];
}

export function compileJob(published: CubeSchema, job: Job): JobSteps {
  const { plan, layout, bounds } = job;
  const { catalog, conditions, chosen } = plan;
  const kept = (name: string): Sql =>
    name === SPANS || name === DAYS ? published.tables.kept(name) : identifier(name);
  const schema: CubeSchema = {
    catalog,
    layout,
    rows: published.rows,
    tables: { kept, scratch: identifier, model: published.tables.model },
    scope: { conditions, bounds, otherSliceId: chosen?.hasOther ? chosen.slices.length + 1 : undefined },
  };
  const facts = plan.facts.map((fact) => compileJobFact(published, schema, job, fact));
  const { windowed, formulas } = compileValues(schema);
  return {
    schema,
    codings: facts.flatMap(({ codings }) => codings),
    axes: [
      { table: kept(PERIODS), query: periodsWithin(published, plan.grain, job.range, bounds) },
      ...facts.flatMap(({ scans }) => scans),
      chosen
        ? chosenSlices(schema, plan, chosen)
        : compileSlices(
            schema.tables,
            plan.facts,
            facts.flatMap(({ slices }) => slices),
          ),
    ],
    values: [
      ...facts.flatMap(({ bases }) => bases),
      ...layout.bases.flatMap((table) =>
        table.origin.kind === 'cube' ? fromCube(published, schema, plan, table, table.origin.slicings) : [],
      ),
      ...windowed.flat(),
      ...formulas,
    ],
  };
}

/** The periods of one grain that touch some days. `range` is the one period of the grain `all`. */
export function periodsWithin(
  { tables }: CubeSchema,
  grain: AskedGrain,
  range: Days | undefined,
  bounds: DateRange,
): Sql {
  if (range)
    return sql`select ${grainKey('all')}, ${date(range.first)} as anchor_date, ${date(range.last)} as last_day, interval 0 day as length, 0 as period`;
  return select({
    columns: plain('*'),
    from: tables.kept(PERIODS),
    where: [inGrains([grain]), ...touching(bounds, raw('anchor_date'), raw('last_day'))],
  });
}

function fromCube(
  published: CubeSchema,
  schema: CubeSchema,
  sheet: Sheet,
  table: BaseTable,
  builtSlicings: readonly Slicing[],
): Step {
  const ids = table.slicings.map((slicing, index) => {
    const built = builtSlicings[index] as Slicing;
    const slice = sliceLookup(schema, slicing, textIn(built));
    return select({
      columns: [raw('built_id'), sql`${slice.id} as new_id`],
      from: sql`${builtSlices(published, sheet.conditions, table.fact, built)}${slice.join}`,
    });
  });
  const stored = published.tables.kept(tableOf(published.layout, table.metrics[0] as string, PERIOD).name);
  return {
    table: schema.tables.kept(table.name),
    purpose: purposeOf(schema, table),
    query: select({
      columns: [
        ...PERIOD_KEY,
        sql`new_id as slice_id`,
        ...partsOf(metricsOf(schema, table), PERIOD).map(({ part, column }) =>
          named(merge(part, identifier(column)), column),
        ),
      ],
      from: sql`${stored}\njoin ${nested(unionAll(ids))} on slice_id = built_id`,
      where: [inGrains(table.grains), ...touching(schema.scope.bounds, raw('anchor_date'))],
      groupBy: [...PERIOD_KEY, raw('new_id')],
    }),
  };
}

/** The chosen slices keep their order. The one for all the others has no values. */
function chosenSlices(
  { tables }: CubeSchema,
  { facts, slicing }: Sheet,
  { slices, hasOther }: NonNullable<Sheet['chosen']>,
): Step {
  const listed = [...slices.map((values) => sql`[${values}]`), ...(hasOther ? [raw('null')] : [])];
  const rows = [sql`(0, ${TOTAL}, [])`, ...listed.map((values, index) => sql`(${index + 1}, ${slicing}, ${values})`)];
  return {
    table: tables.kept(SLICES),
    query: sql`select slice_id, slicing, cast(texts as varchar[]) as slice_values, [${facts}] as facts from (values ${rows}) as listed (slice_id, slicing, texts)`,
  };
}
