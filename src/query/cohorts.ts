import { retentionOf } from '../catalog/catalog.js';
import { compileCohorts } from '../compiler/questions/cohort-table.js';
import { MetricubeError } from '../diagnostics/metricube-error.js';
import { checkCount, invalid } from '../planner/check-arguments.js';
import { fewestPeriods, fewestSlices } from '../planner/estimate.js';
import { planJob } from '../planner/plan-job.js';
import { planQuestion } from '../planner/plan-question.js';
import type { Optional, View } from '../planner/question.js';
import { periodsTouching, readAxes, type Slice } from './axes.js';
import { type Budget, VALUES_PER_OBJECT } from './budget.js';
import type { BuildView } from './build-view.js';
import { refuseManySlices } from './computed-sheets.js';
import { createTables, type RunningJob, runJob } from './run-job.js';
import type { Values } from './time-series.js';

export interface CohortQuestion extends View {
  /** A retention metric. Its own `after` is set aside. */
  readonly metric: string;
  /** How many periods to follow each cohort for. All that there are, by default. */
  readonly periods?: Optional<number>;
}

export interface Cohort {
  /** The first day of its period. */
  readonly date: string;
  readonly slice: Slice;
  /** How many entities it has. */
  readonly size: number;
  /** The metric 0, 1, 2... periods later, as far as the fact's last period. */
  readonly values: Values;
}

/** An entity that is present for years is in the cohort of every period. */
const MOST_MEMBERSHIPS = 20_000_000;

/** Cohorts by slice and then by date. */
export function readCohorts(view: BuildView, question: CohortQuestion, budget: Budget): Promise<Cohort[]> {
  const plan = planQuestion(view, { ...question, metrics: [question.metric] });
  const metric = plan.catalog.metric(question.metric);
  const retention = retentionOf(metric);
  if (metric.kind !== 'base' || !retention) {
    const fitting = plan.catalog.metrics.filter(retentionOf).map(({ name }) => name);
    throw invalid(
      `"${metric.name}" is not a retention metric, so it has no cohorts.`,
      fitting.length > 0 ? `Choose from: ${fitting.join(', ')}.` : undefined,
    );
  }
  if (plan.grain === 'all')
    throw new MetricubeError('INVALID_GRAIN', 'Cohorts need periods, so the grain cannot be all.');
  const periods = checkCount(question.periods, 'periods', 0, 100_000) ?? Infinity;

  const job = { ...planJob(view, { ...plan, metrics: [], from: undefined, to: undefined }), readsRows: true };
  const read = async (running: RunningJob): Promise<Cohort[]> => {
    const { session, schema } = running;
    await refuseManySlices(view, running, plan);
    const axes = await readAxes(session, schema, plan);
    const [start, end] = periodsTouching(axes, plan);
    if (start === end) return [];
    const oldestAge = Math.min(periods, axes.dates.length - 1 - start);
    budget.spend(axes.slices.length * (end - start) * (oldestAge + 1 + VALUES_PER_OBJECT) - estimate);
    const { steps, memberships, cells } = compileCohorts(schema, plan, metric, retention, oldestAge);
    await createTables(session, steps);
    if ((await session.count(memberships)) > MOST_MEMBERSHIPS) {
      const message = `These cohorts have over ${MOST_MEMBERSHIPS.toLocaleString('en')} members in all.`;
      throw new MetricubeError('TOO_LARGE', message, 'Ask for a coarser grain or a shorter range.');
    }
    const cohorts = axes.slices.flatMap((slice) =>
      axes.dates.slice(start, end).map((date, at) => {
        const ages = Math.min(oldestAge + 1, axes.dates.length - start - at);
        return { date, slice, size: 0, values: new Array<number | null>(ages).fill(null) };
      }),
    );
    await session.scanNumbers(cells, ([at = 0, sliceId = 0, age = 0, size = 0, value = Number.NaN]) => {
      const cohort = cohorts[(axes.sliceIndexes.get(sliceId) as number) * (end - start) + at];
      if (!cohort || age >= cohort.values.length) return;
      if (age === 0) cohort.size = size;
      if (!Number.isNaN(value)) cohort.values[age] = value;
    });
    return cohorts;
  };
  const estimate = fewestSlices(view, plan) * fewestPeriods(view, plan) * VALUES_PER_OBJECT;
  return budget.reserve({ cells: estimate, queries: 1 }, () => budget.inTurn((turn) => runJob(view, job, turn, read)));
}
