import { dimensionsOf, type Metric } from '../catalog/catalog.js';
import type { Source } from '../planner/choose-source.js';
import { fewestPeriods, fewestSlices } from '../planner/estimate.js';
import { storedSource } from '../planner/plan-job.js';
import { isBuiltSheet, isStored, type Plan, planQuestion } from '../planner/plan-question.js';
import { planRanking, type Ranking, withComparisons } from '../planner/plan-series.js';
import type { SeriesQuestion } from '../planner/question.js';
import type { DateRange } from '../planner/window.js';
import { type Axes, periodsTouching, storedAxes, storedPeriods } from './axes.js';
import { type Block, Blocks } from './blocks.js';
import { type Budget, cellsIn } from './budget.js';
import type { BuildView } from './build-view.js';
import { type ComputedSheet, computedValues, rankedSlices, type SliceValues } from './computed-sheets.js';
import type { Series, TimeSeries, ValuesView } from './time-series.js';

interface Planned {
  readonly asked: Plan;
  /** With the formulas of a comparison, if there is one. */
  readonly compared: Plan;
  readonly ranking: Ranking | undefined;
  /** The cells that have been paid for. */
  readonly estimate: number;
}

/** Answers questions as series, from stored values where there are any and from a job otherwise. */
export class SeriesReader {
  readonly #view: BuildView;
  readonly #blocks: Blocks;

  constructor(view: BuildView) {
    this.#view = view;
    this.#blocks = new Blocks(view);
  }

  answer(question: SeriesQuestion, budget: Budget): Promise<TimeSeries<ValuesView>> {
    const asked = planQuestion(this.#view, question);
    const ranking = planRanking(asked, question);
    const plan = question.compare ? withComparisons(asked, question.compare) : asked;
    const slices = Math.min(fewestSlices(this.#view, plan), ranking?.top ?? Infinity);
    const estimate = cellsIn(plan, slices, fewestPeriods(this.#view, plan));
    const queries = (ranking ? 1 : 0) + (this.#missing(plan).length > 0 ? 1 : 0);
    return budget.reserve({ cells: estimate, queries }, () =>
      this.#series({ asked, compared: plan, ranking, estimate }, budget),
    );
  }

  async #series({ asked, compared, ranking, estimate }: Planned, budget: Budget): Promise<TimeSeries<ValuesView>> {
    let plan = compared;
    const ranked = ranking && (await this.#rank(asked, ranking, budget));
    const isCut = ranked && ranking.top !== undefined && ranked.length > ranking.top;
    if (isCut) plan = { ...plan, chosen: { slices: ranked.slice(0, ranking.top), hasOther: ranking.hasOther } };

    const { axes, blocks, sources } = await this.#read(plan, estimate, budget);
    const [start, end] = periodsTouching(axes, plan);
    const rows = ranked && !isCut ? inRankedOrder(plan, axes, ranked) : undefined;
    const otherRow = plan.chosen?.hasOther ? plan.chosen.slices.length : undefined;
    const view = (index: number, row: number): ValuesView => {
      const block = blocks[index] as Block;
      const first = start === end ? 0 : row * block.width + axes.firstPeriod + start - block.firstPeriod;
      return { block, start: first, end: first + end - start };
    };
    const comparisonsOf = (index: number): number => asked.metrics.length + index * 3;
    const series: Series<ValuesView>[] = [];
    asked.metrics.forEach(({ name }, index) => {
      const first = comparisonsOf(index);
      for (let at = 0; at < axes.slices.length; at++) {
        const row = rows?.[at] ?? at;
        series.push({
          metric: name,
          slice: axes.slices[row] ?? {},
          values: view(index, row),
          ...(row === otherRow && { isOther: true }),
          ...(compared !== asked && {
            previous: view(first, row),
            change: view(first + 1, row),
            changeRate: view(first + 2, row),
          }),
        });
      }
    });
    const firstToEnd = this.#view.firstToEnd([...plan.facts, ...asked.metrics.flatMap(({ stepFacts }) => stepFacts)]);
    return {
      dates: axes.dates.slice(start, end),
      partial: axes.lastDays.slice(start, end).map((day) => day > firstToEnd),
      series,
      sources: asked.metrics.map((_, index) => deeperOf(sources[index] as Source, sources[comparisonsOf(index)])),
    };
  }

  /** The metrics whose values take a job. */
  #missing(plan: Plan): Metric[] {
    const isBuilt = isBuiltSheet(plan.catalog, plan);
    return plan.metrics.filter((metric) => !isBuilt || !isStored(this.#view, metric, plan));
  }

  async #read(plan: Plan, estimate: number, budget: Budget): Promise<ComputedSheet> {
    const missing = this.#missing(plan);
    const compute = (): Promise<ComputedSheet> => computedValues(this.#view, { ...plan, metrics: missing }, budget);
    const computed = isBuiltSheet(plan.catalog, plan) ? undefined : await compute();
    const axes = computed?.axes ?? (await storedAxes(this.#view, plan));
    const [start, end] = periodsTouching(axes, plan);
    budget.spend(cellsIn(plan, axes.slices.length, end - start) - estimate);
    if (computed) return computed;

    // A job on a built sheet lists the same slices in the same order, so its blocks fit the stored axes.
    const rest = missing.length > 0 ? await compute() : undefined;
    const blocks = plan.metrics.map(
      (metric) => rest?.blocks[missing.indexOf(metric)] ?? this.#blocks.covering(metric, plan, axes, start, end),
    );
    const sources = plan.metrics.map((metric) => rest?.sources[missing.indexOf(metric)] ?? storedSource(metric));
    return { axes, blocks: await Promise.all(blocks), sources };
  }

  /** One more than `top`, which tells whether any are left over. */
  async #rank(plan: Plan, { keys, top }: Ranking, budget: Budget): Promise<SliceValues[]> {
    const metrics = [...new Set(keys.flatMap((key) => ('metric' in key ? key.metric : [])))];
    const range = await this.#daysShown(plan);
    const limit = top === undefined ? top : top + 1;
    return rankedSlices(this.#view, { ...plan, ...range, grain: 'all', metrics }, { keys, limit }, budget);
  }

  /** Periods are whole, so the days of an answer can reach past its range. */
  async #daysShown(plan: Plan): Promise<DateRange> {
    if (plan.grain === 'all') return { from: plan.from, to: plan.to };
    const axes = await storedPeriods(this.#view, plan);
    const [start, end] = periodsTouching(axes, plan);
    return start === end ? { from: plan.from, to: plan.to } : { from: axes.dates[start], to: axes.lastDays[end - 1] };
  }
}

/** A comparison can need the rows where the values themselves do not. */
function deeperOf(own: Source, compared: Source | undefined): Source {
  return own.source === 'cube' && compared?.source === 'fact_rows' ? { ...compared, metric: own.metric } : own;
}

function inRankedOrder({ slicing }: Plan, { slices }: Axes, ranked: readonly SliceValues[]): number[] {
  const dimensions = dimensionsOf(slicing);
  const rows = new Map(slices.map((slice, row) => [JSON.stringify(dimensions.map((name) => slice[name])), row]));
  return ranked.map((values) => rows.get(JSON.stringify(values)) as number);
}
