import { type Catalog, type Dimension, hasDimension, type Metric } from '../catalog/catalog.js';
import { MetricubeError } from '../diagnostics/metricube-error.js';
import { suggest } from '../diagnostics/nearest-name.js';
import { checkCount } from '../planner/check-arguments.js';
import { planQuestion } from '../planner/plan-question.js';
import type { Filter, Optional, Question, SeriesQuestion } from '../planner/question.js';
import { SeriesReader } from './answer-series.js';
import type { Budget } from './budget.js';
import { type BuildView, WHOLE } from './build-view.js';
import { type Cohort, type CohortQuestion, readCohorts } from './cohorts.js';
import { rankedSlices } from './computed-sheets.js';
import { type CubePage, type PageOptions, readCubePage } from './cube-page.js';
import { type DrillQuestion, drillThrough, type FactRowList } from './drill-through.js';
import type { OpenBuild } from './open-build.js';
import type { TimeSeries, ValuesView } from './time-series.js';

export interface MetricSearch {
  /** Words that must all be in the name, label or description. */
  readonly search?: Optional<string>;
  /** Dimensions that the metrics must all have. */
  readonly dimensions?: Optional<readonly string[]>;
}

export interface ValuesQuestion {
  readonly dimension: string;
  /** Whose facts to look in. By default, those of every metric that has the dimension and those of `where`. */
  readonly metrics?: Optional<readonly string[]>;
  /** Text that a value must contain, in any letter case. */
  readonly search?: Optional<string>;
  readonly where?: Optional<readonly Filter[]>;
  readonly first?: Optional<number>;
}

export interface BuildInfo {
  readonly id: string;
  /** An ISO timestamp in UTC. */
  readonly builtAt: string;
}

/** One build as one caller sees it, open for questions. Every interface gets its numbers here. */
export class PublishedCube {
  readonly view: BuildView;
  readonly catalog: Catalog;
  readonly info: BuildInfo;
  readonly #build: OpenBuild;
  readonly #series: SeriesReader;

  constructor(build: OpenBuild, view: BuildView) {
    this.view = view;
    this.catalog = view.catalog;
    this.info = { id: build.manifest.id, builtAt: build.manifest.builtAt };
    this.#build = build;
    this.#series = new SeriesReader(view);
  }

  /** The files themselves, for a caller from whom nothing is kept. */
  get files(): OpenBuild {
    if (this.view.id === WHOLE) return this.#build;
    throw new MetricubeError('FORBIDDEN', "A model's own rows are only for callers whom no access rule restricts.");
  }

  timeSeries(question: SeriesQuestion, budget: Budget): Promise<TimeSeries<ValuesView>> {
    return this.#series.answer(question, budget);
  }

  cubePage(question: Question & PageOptions, budget: Budget): Promise<CubePage> {
    return readCubePage(this.view, question, budget);
  }

  cohorts(question: CohortQuestion, budget: Budget): Promise<Cohort[]> {
    return readCohorts(this.view, question, budget);
  }

  factRows(question: DrillQuestion, budget: Budget): Promise<FactRowList[]> {
    return drillThrough(this.view, question, budget);
  }

  metrics({ search, dimensions }: MetricSearch): Metric[] {
    const wanted = [...new Set(dimensions)];
    const unknown = wanted.find((name) => !this.catalog.metrics.some((metric) => hasDimension(metric, name)));
    if (unknown !== undefined) {
      const known = this.dimensions().map(({ name }) => name);
      throw new MetricubeError(
        'UNKNOWN_DIMENSION',
        `No metric has the dimension "${unknown}".`,
        suggest(unknown, known),
      );
    }
    return this.catalog.search(search ?? '').filter((metric) => wanted.every((name) => hasDimension(metric, name)));
  }

  /** Those that some metrics all have, or without any, those that any metric has. */
  dimensions(metrics?: Optional<readonly string[]>): Dimension[] {
    const named = [...new Set(metrics)].map((name) => this.catalog.metric(name));
    const all = new Map<string, Dimension>();
    for (const { dimensions } of named.length > 0 ? named : this.catalog.metrics) {
      for (const dimension of dimensions) if (!all.has(dimension.name)) all.set(dimension.name, dimension);
    }
    return [...all.values()].filter(({ name }) => named.every((metric) => hasDimension(metric, name)));
  }

  /** In the order of slices. */
  dimensionValues(
    { dimension, metrics, search, where, first }: ValuesQuestion,
    budget: Budget,
  ): Promise<(string | null)[]> {
    const filters = [...(where ?? []), { dimension, contains: search }];
    const named = (it: Filter): string[] => [it.dimension, ...(it.or ?? []).flatMap(named)];
    const names = metrics?.length
      ? metrics
      : this.metrics({ dimensions: filters.flatMap(named) }).map(({ name }) => name);
    const plan = planQuestion(this.view, { metrics: names, grain: 'all', by: [dimension], where: filters });
    const limit = checkCount(first, 'first', 0, 2 ** 31 - 1);
    return budget.reserve({ queries: 0.1 }, async () => {
      const found = await rankedSlices(this.view, { ...plan, metrics: [] }, { keys: [], limit }, budget);
      budget.spend(found.length);
      return found.map(([value = null]) => value);
    });
  }
}
