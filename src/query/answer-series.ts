import { dimensionsOf } from '../catalog/catalog.js';
import type { Source } from '../planner/choose-source.js';
import { storedSource } from '../planner/plan-job.js';
import { isBuiltSheet, isStored, type Plan, planQuestion } from '../planner/plan-question.js';
import { planRanking, type Ranking, withComparisons } from '../planner/plan-series.js';
import type { SeriesQuestion } from '../planner/question.js';
import type { DateRange } from '../planner/window.js';
import { type Axes, AxesCache, periodsTouching } from './axes.js';
import { type Block, Blocks } from './blocks.js';
import { type Budget, VALUES_PER_OBJECT, VALUES_PER_QUERY } from './budget.js';
import { type ComputedSheet, ComputedSheets, type SliceValues } from './computed-sheets.js';
import type { OpenBuild } from './open-build.js';
import type { Series, TimeSeries, ValuesView } from './time-series.js';

/** Answers questions as series, from stored values where there are any and from a job otherwise. */
export class SeriesReader {
  readonly computed: ComputedSheets;
  readonly #build: OpenBuild;
  readonly #axes: AxesCache;
  readonly #blocks: Blocks;

  constructor(build: OpenBuild) {
    this.#build = build;
    this.#axes = new AxesCache(build.database, build.schema);
    this.computed = new ComputedSheets(build);
    this.#blocks = new Blocks(build.database, build.schema);
  }

  async answer(question: SeriesQuestion, budget: Budget): Promise<TimeSeries<ValuesView>> {
    const asked = planQuestion(this.#build, question);
    const ranking = planRanking(asked, question);
    let plan = question.compare ? withComparisons(asked, question.compare) : asked;
    const ranked = ranking && (await this.#rank(asked, ranking, budget));
    const isCut = ranked && ranking.top !== undefined && ranked.length > ranking.top;
    if (isCut) plan = { ...plan, chosen: { slices: ranked.slice(0, ranking.top), hasOther: ranking.hasOther } };

    const { axes, blocks, sources } = await this.#read(plan, budget);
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
          ...(question.compare && {
            previous: view(first, row),
            change: view(first + 1, row),
            changeRate: view(first + 2, row),
          }),
        });
      }
    });
    const firstToEnd = this.#build.firstToEnd([...plan.facts, ...asked.metrics.flatMap(({ stepFacts }) => stepFacts)]);
    return {
      dates: axes.dates.slice(start, end),
      partial: axes.lastDays.slice(start, end).map((day) => day > firstToEnd),
      series,
      sources: asked.metrics.map((_, index) => deeperOf(sources[index] as Source, sources[comparisonsOf(index)])),
    };
  }

  async #read(plan: Plan, budget: Budget): Promise<ComputedSheet> {
    const isBuilt = isBuiltSheet(plan.catalog, plan);
    const missing = plan.metrics.filter((metric) => !isBuilt || !isStored(this.#build, metric, plan));
    if (missing.length > 0) budget.spend(VALUES_PER_QUERY);
    const compute = (): Promise<ComputedSheet> => this.computed.values({ ...plan, metrics: missing });
    const computed = isBuilt ? undefined : await compute();
    const axes = computed?.axes ?? (await this.#axes.of(plan));
    const [start, end] = periodsTouching(axes, plan);
    budget.spend(plan.metrics.length * axes.slices.length * (end - start + VALUES_PER_OBJECT));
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
    budget.spend(VALUES_PER_QUERY);
    const metrics = [...new Set(keys.flatMap((key) => ('metric' in key ? key.metric : [])))];
    const range = await this.#daysShown(plan);
    return this.computed.ranked({ ...plan, ...range, grain: 'all', metrics }, keys, top === undefined ? top : top + 1);
  }

  /** Periods are whole, so the days of an answer can reach past its range. */
  async #daysShown(plan: Plan): Promise<DateRange> {
    if (plan.grain === 'all') return { from: plan.from, to: plan.to };
    const axes = await this.#axes.periodsOf(plan);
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
