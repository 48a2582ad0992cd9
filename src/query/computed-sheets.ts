import { compileRanking, frameOf } from '../compiler/questions/read-cells.js';
import { slicesIn } from '../compiler/slices.js';
import type { Source } from '../planner/choose-source.js';
import { fewestPeriods, slicesRead } from '../planner/estimate.js';
import { planJob } from '../planner/plan-job.js';
import type { Plan } from '../planner/plan-question.js';
import type { SortKey } from '../planner/plan-series.js';
import { overLimit } from '../policy/limits.js';
import { plain } from '../sql/select.js';
import { type Axes, periodsTouching, readAxes, sizeOfAxes } from './axes.js';
import { type Block, blockRequest, NO_VALUES, readBlocks } from './blocks.js';
import { type Budget, VALUES_PER_OBJECT } from './budget.js';
import type { BuildView } from './build-view.js';
import { type RunningJob, runJob } from './run-job.js';

/** A block and a source for each metric of a plan. */
export interface ComputedSheet {
  readonly axes: Axes;
  readonly blocks: readonly Block[];
  readonly sources: readonly Source[];
}

export type SliceValues = readonly (string | null)[];

/** Up to this size a job from the cube is run for all time, so that any later range is served from memory. */
const MOST_CELLS_COMPUTED_AHEAD = 100_000;

/** Values that take a job. */
export function computedValues(view: BuildView, asked: Plan, budget: Budget): Promise<ComputedSheet> {
  const plan = widened(view, asked);
  return view.cache.compute(keyOf(view, plan, 'values'), budget, async (turn) => {
    const job = planJob(view, plan);
    return runJob(view, job, turn, async (running) => {
      const { session, schema } = running;
      await refuseManySlices(view, running, plan);
      const axes = await readAxes(session, schema, plan);
      const [start, end] = periodsTouching(axes, plan);
      const size = plan.metrics.length * axes.slices.length * (end - start + VALUES_PER_OBJECT);
      if (plan === asked && size > view.limits.cells) throw overLimit(view.limits, 'cells');
      const isEmpty = start === end;
      if (!isEmpty) await running.computeValues();
      const requests = plan.metrics.map((metric) => blockRequest(metric, plan, axes, start, end));
      const blocks = isEmpty ? requests.map(() => NO_VALUES) : await readBlocks(session, schema, requests);
      return { value: { axes, blocks, sources: job.sources }, cells: size + sizeOfAxes(axes) };
    });
  });
}

function widened(view: BuildView, plan: Plan): Plan {
  if (plan.grain === 'all' || !(plan.from ?? plan.to)) return plan;
  const whole = { ...plan, from: undefined, to: undefined };
  const isSmall =
    plan.metrics.length * slicesRead(view, plan) * fewestPeriods(view, whole) <= MOST_CELLS_COMPUTED_AHEAD;
  if (!isSmall) return plan;
  return view.cache.get(keyOf(view, whole, 'values')) || !planJob(view, whole).readsRows ? whole : plan;
}

/** The slices of a plan at the grain `all`, sorted. They are sorted in SQL, so a few can be picked from millions. */
export function rankedSlices(
  view: BuildView,
  plan: Plan,
  { keys, limit }: { readonly keys: readonly SortKey[]; readonly limit: number | undefined },
  budget: Budget,
): Promise<SliceValues[]> {
  const order = keys.map((key) => ['metric' in key ? key.metric.name : `by ${key.dimension}`, key.isDescending]);
  // A key can read a fact that the answer does not, and that fact's slices are not listed.
  const facts = [...new Set([...plan.facts, ...plan.metrics.flatMap((metric) => metric.facts)])].sort();
  return view.cache.compute(keyOf(view, plan, [order, limit]), budget, async (turn) =>
    runJob(view, planJob(view, { ...plan, facts }), turn, async (running) => {
      if ((limit ?? Infinity) * VALUES_PER_OBJECT > view.limits.cells) await refuseManySlices(view, running, plan);
      await running.computeValues();
      const rows = await running.session.rows<{ slice_values: SliceValues }>(
        compileRanking(running.schema, plan, keys, limit),
      );
      return { value: rows.map((row) => row.slice_values), cells: rows.length * VALUES_PER_OBJECT };
    }),
  );
}

function keyOf(view: BuildView, { catalog, metrics, ...sheet }: Plan, purpose: unknown): string {
  const formulas = catalog.metrics
    .slice(view.catalog.metrics.length)
    .map(({ name, calculation }) => [name, calculation]);
  return `job ${JSON.stringify([purpose, metrics.map(({ name }) => name), formulas, sheet])}`;
}

/** Before their text is read into memory. */
export async function refuseManySlices(
  { limits }: BuildView,
  { session, schema }: RunningJob,
  plan: Plan,
): Promise<void> {
  const count = await session.count(slicesIn(schema.tables, frameOf(plan), plain('count(*)')));
  if (count * VALUES_PER_OBJECT > limits.cells) throw overLimit(limits, 'cells');
}
