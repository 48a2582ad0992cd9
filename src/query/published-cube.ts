import { Catalog, dimensionsOf, type Metric, slicingOf } from '../catalog/catalog.js';
import type { CubeSchema } from '../compiler/schema.js';
import { MetricubeError } from '../diagnostics/metricube-error.js';
import { MOST_FRAME_CELLS } from '../planner/frame.js';
import { isStored, notBuilt, planQuestion, type Sheet } from '../planner/plan-question.js';
import type { Question } from '../planner/question.js';
import { type Manifest, PUBLISHED_TABLES, readManifest } from '../store/manifest.js';
import { Database } from '../warehouse/database.js';
import { SqlError } from '../warehouse/sql-error.js';
import { type Axes, AxesCache, periodsTouching } from './axes.js';
import { Blocks } from './blocks.js';
import { Budget, VALUES_PER_OBJECT } from './budget.js';
import { type CubePage, type PageOptions, pageSize, readCubePage } from './cube-page.js';
import type { SeriesView, TimeSeries } from './time-series.js';

/** One build, open for questions. Every interface gets its numbers here. */
export class PublishedCube {
  readonly id: string;
  readonly manifest: Manifest;
  readonly catalog: Catalog;
  readonly database: Database;
  readonly schema: CubeSchema;
  readonly #axes: AxesCache;
  readonly #blocks: Blocks;

  private constructor(database: Database, manifest: Manifest) {
    this.id = manifest.id;
    this.manifest = manifest;
    this.database = database;
    this.catalog = new Catalog(manifest.facts, manifest.metrics);
    this.schema = {
      catalog: this.catalog,
      layout: manifest.layout,
      precisions: new Map(manifest.precisions),
      tables: PUBLISHED_TABLES,
    };
    this.#axes = new AxesCache(database, manifest.spans);
    this.#blocks = new Blocks(database, this.schema);
  }

  static async open(path: string): Promise<PublishedCube> {
    let database: Database | undefined;
    try {
      database = await Database.open(path, { readOnly: true });
      return new PublishedCube(database, await readManifest(database));
    } catch (error) {
      await database?.close();
      if (!(error instanceof SqlError)) throw error;
      const cause = /lock on file/.test(error.message)
        ? 'Another program has the build open for writing. Open it read-only there.'
        : 'The build is damaged, or was not made by Metricube. Run "metricube build".';
      throw new MetricubeError('UNREADABLE_BUILD', cause);
    }
  }

  async timeSeries(question: Question, budget: Budget = new Budget()): Promise<TimeSeries<SeriesView>> {
    const plan = planQuestion(this.catalog, question);
    const axes = await this.#axes.of(plan);
    const [start, end] = periodsTouching(axes, plan);
    budget.spend(plan.metrics.length * axes.slices.length * (end - start + VALUES_PER_OBJECT));
    for (const metric of plan.metrics) refuseHugeComputation(metric, plan, axes);
    const blocks = await Promise.all(
      plan.metrics.map((metric) => this.#blocks.covering(metric, plan, axes, start, end)),
    );
    const series: SeriesView[] = [];
    blocks.forEach((block, index) => {
      const metric = (plan.metrics[index] as Metric).name;
      axes.slices.forEach((slice, row) => {
        const first = row * block.width + start - block.start;
        series.push({ metric, slice, block, start: first, end: first + end - start });
      });
    });
    return { dates: axes.dates.slice(start, end), partial: axes.partial.slice(start, end), series };
  }

  /** The rows that `metrics_cube` has, so each metric keeps to its own span and slices. */
  async cubePage(question: Question, options: PageOptions, budget: Budget = new Budget()): Promise<CubePage> {
    const { metrics, grain, slicing, from, to } = planQuestion(this.catalog, question);
    budget.spend((pageSize(options) + USUAL_QUERY_COST) * VALUES_PER_OBJECT);
    const requests = metrics.map((metric) => ({ metric, sheet: { facts: metric.facts, grain, slicing }, from, to }));
    for (const { metric, sheet } of requests) {
      if (!isStored(metric, sheet)) refuseHugeComputation(metric, sheet, await this.#axes.of(sheet));
    }
    return readCubePage(this, requests, options);
  }

  /** The values that a dimension has in the rows of a metric's facts, in the order of its slices. */
  async dimensionValues(metric: Metric, dimension: string): Promise<(string | null)[]> {
    const alone = slicingOf([dimension]);
    const slicing = [alone, ...metric.builtSlicings].find(
      (it) => metric.builtSlicings.includes(it) && dimensionsOf(it).includes(dimension),
    );
    if (slicing === undefined) throw notBuilt(metric, alone);
    const { slices } = await this.#axes.of({ facts: metric.facts, grain: 'year', slicing });
    return [...new Set(slices.map((slice) => slice[dimension] ?? null))];
  }

  /** The first and last anchor date of a metric's facts. */
  spanOf(metric: Metric): { first: string | null; last: string | null } {
    const spans = this.manifest.spans.filter(({ fact }) => metric.facts.includes(fact));
    const days = spans.flatMap(({ firstDay, lastDay }) => (firstDay && lastDay ? [firstDay, lastDay] : [])).sort();
    return { first: days[0] ?? null, last: days.at(-1) ?? null };
  }
}

/** Even an empty page runs a query, which takes about as long as making this many rows. */
const USUAL_QUERY_COST = 1000;

function refuseHugeComputation(metric: Metric, sheet: Sheet, { dates, slices }: Axes): void {
  if (metric.whenEmpty !== 'varies' || isStored(metric, sheet) || dates.length * slices.length <= MOST_FRAME_CELLS)
    return;
  const message = `"${metric.name}" would be computed over more than ${MOST_FRAME_CELLS.toLocaleString('en')} cells.`;
  throw new MetricubeError('TOO_LARGE', message, 'Ask for a coarser grain or fewer dimensions.');
}
