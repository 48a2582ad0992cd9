import { compileRanking, frameOf } from '../compiler/questions/read-cells.js';
import { slicesIn } from '../compiler/slices.js';
import { MetricubeError } from '../diagnostics/metricube-error.js';
import type { Source } from '../planner/choose-source.js';
import { fewestPeriods } from '../planner/estimate.js';
import { planJob } from '../planner/plan-job.js';
import type { Plan } from '../planner/plan-question.js';
import type { SortKey } from '../planner/plan-series.js';
import { overLimit } from '../policy/limits.js';
import { plain } from '../sql/select.js';
import { type Axes, periodsTouching, readAxes, sizeOfAxes } from './axes.js';
import { type Block, blockRequest, MOST_CELLS_READ_AHEAD, NO_VALUES, readBlocks } from './blocks.js';
import { type Budget, cellsIn, VALUES_PER_OBJECT } from './budget.js';
import type { BuildView } from './build-view.js';
import type { Sized } from './cache.js';
import type { Turn } from './queue.js';
import { type RunningJob, runJob } from './run-job.js';

/** A block and a source for each metric of a plan. */
export interface ComputedSheet {
  readonly axes: Axes;
  readonly blocks: readonly Block[];
  readonly sources: readonly Source[];
}

export type SliceValues = readonly (string | null)[];

const MOST_MILLISECONDS_AHEAD = 5000;
/** Much of a job's time does not grow with its range. */
const MOST_SLOWDOWN = 50;

/**
 * Values that take a job. A dashboard asks for one sheet over ever new ranges. So the first range is a trial, which
 * the others wait for, and if that was small and quick they are all cut from one job for all time.
 */
export async function computedValues(view: BuildView, plan: Plan, budget: Budget): Promise<ComputedSheet> {
  const { cache } = view;
  const compute = (asked: Plan): Promise<ComputedSheet> =>
    cache.compute(keyOf(view, asked, 'values'), budget, (turn) => computeSheet(view, asked, turn));
  if (plan.grain === 'all' || !(plan.from ?? plan.to)) return compute(plan);
  const whole = { ...plan, from: undefined, to: undefined };
  const wholeKey = keyOf(view, whole, 'values');
  const known = cache.get<ComputedSheet>(wholeKey);
  if (known) return known;

  const [ownKey, trialKey] = [keyOf(view, plan, 'values'), `trial ${wholeKey}`];
  let trial: Promise<TimedSheet> | undefined;
  const isWorthIt = await cache
    .compute(trialKey, budget, async (turn) => {
      trial = computeSheet(view, plan, turn);
      const sheet = await trial;
      cache.set(ownKey, sheet);
      return { value: isWorthWidening(view, plan, whole, sheet), cells: 0 };
    })
    .catch(unlessTooLarge);
  const own = (await trial)?.value ?? cache.get<ComputedSheet>(ownKey);
  if (own) return own;
  if (!isWorthIt) return compute(plan);
  return compute(whole).catch((error) => {
    if (error?.code === 'TOO_LARGE' || error?.code === 'TIMED_OUT') cache.set(trialKey, { value: false, cells: 0 });
    return unlessTooLarge(error) ?? compute(plan);
  });
}

/** That another range is too large says nothing of this one. */
function unlessTooLarge(error: unknown): undefined {
  if (!(error instanceof MetricubeError && error.code === 'TOO_LARGE')) throw error;
}

function isWorthWidening(view: BuildView, plan: Plan, whole: Plan, { value, milliseconds }: TimedSheet): boolean {
  const periods = fewestPeriods(view, whole);
  const slowdown = Math.min(MOST_SLOWDOWN, periods / Math.max(1, fewestPeriods(view, plan)));
  const cells = plan.metrics.length * value.axes.slices.length * periods;
  return cells <= MOST_CELLS_READ_AHEAD && milliseconds * slowdown <= MOST_MILLISECONDS_AHEAD;
}

interface TimedSheet extends Sized<ComputedSheet> {
  readonly milliseconds: number;
}

async function computeSheet(view: BuildView, plan: Plan, turn: Turn): Promise<TimedSheet> {
  const job = planJob(view, plan);
  return runJob(view, job, turn, async (running) => {
    const { session, schema } = running;
    await refuseManySlices(view, running, plan);
    const axes = await readAxes(session, schema, plan);
    const [start, end] = periodsTouching(axes, plan);
    const size = cellsIn(plan, axes.slices.length, end - start);
    if (size > view.limits.cells) throw overLimit(view.limits, 'cells');
    const isEmpty = start === end;
    if (!isEmpty) await running.computeValues();
    const requests = plan.metrics.map((metric) => blockRequest(metric, plan, axes, start, end));
    const blocks = isEmpty ? requests.map(() => NO_VALUES) : await readBlocks(session, schema, requests);
    const milliseconds = performance.now() - running.start;
    return { value: { axes, blocks, sources: job.sources }, cells: size + sizeOfAxes(axes), milliseconds };
  });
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
