import type { RequestListener } from 'node:http';
import { resolve } from 'node:path';
import type { BuildOptions, BuildSummary } from './build/build-project.js';
import type { WithDraft } from './build/tests/metric-tests.js';
import type { Diagnosis } from './build/trials/debug.js';
import type { Freshness } from './build/trials/freshness.js';
import type { TestSummary } from './build/trials/test-project.js';
import type { Dimension, Metric } from './catalog/catalog.js';
import type { ImportOptions, ImportReport } from './import/import-metricflow.js';
import type { InitOptions, InitReport } from './init/init-project.js';
import type { Question, SeriesQuestion } from './planner/question.js';
import type { ProjectOptions } from './project/dbt/set-up.js';
import type { Cohort, CohortQuestion } from './query/cohorts.js';
import type { CubePage, PageOptions } from './query/cube-page.js';
import type { DrillQuestion, FactRowList } from './query/drill-through.js';
import type { LatestBuild } from './query/latest-build.js';
import type { MetricSearch, PublishedCube, ValuesQuestion } from './query/published-cube.js';
import type { ModelRows, ReadView } from './query/show-model.js';
import { type TimeSeries, withPlainValues } from './query/time-series.js';

export interface WatchOptions extends BuildOptions {
  onBuild(outcome: BuildSummary | Error): void;
  readonly signal: AbortSignal;
}

/** A project folder. Nothing is read until it is needed. */
export function openProject(directory = '.'): Metricube {
  return new Metricube(resolve(directory));
}

/** Each part is imported on first use, so that a command starts no more code than it runs. */
export class Metricube {
  readonly directory: string;
  #latest: Promise<LatestBuild> | undefined;

  constructor(directory: string) {
    this.directory = directory;
  }

  /** Writes a new project into the folder, from a template or around a data file. */
  async init(options: InitOptions = {}): Promise<InitReport> {
    return (await import('./init/init-project.js')).initProject(this.directory, options);
  }

  /** Builds and publishes the project. Throws a ProjectError with all its mistakes, and then publishes nothing. */
  async build(options: BuildOptions = {}): Promise<BuildSummary> {
    return (await import('./build/build-project.js')).buildProject(this.directory, options, this.#withDraft);
  }

  /** Builds, and builds again whenever the project's files change, until `signal` is aborted. */
  async watch({ onBuild, signal, ...options }: WatchOptions): Promise<void> {
    const { watchProject } = await import('./build/watch.js');
    let { fullRefresh } = options;
    const run = async (): Promise<readonly string[]> => {
      const outcome = await this.build({ ...options, fullRefresh }).catch((error: Error) => error);
      onBuild(outcome);
      if (outcome instanceof Error) return [];
      fullRefresh = false;
      return outcome.exported;
    };
    return watchProject(this.directory, options, run, signal);
  }

  /** Runs the data tests and the tests on metrics, and publishes nothing. Throws a ProjectError if any fails. */
  async test(options: BuildOptions = {}): Promise<TestSummary> {
    return (await import('./build/trials/test-project.js')).testProject(this.directory, options, this.#withDraft);
  }

  /** The age of each source that has a `freshness`. */
  async freshness(options: BuildOptions = {}): Promise<Freshness[]> {
    return (await import('./build/trials/freshness.js')).checkFreshness(this.directory, options);
  }

  /** Checks the set-up without building. */
  async debug(options: ProjectOptions = {}): Promise<Diagnosis> {
    return (await import('./build/trials/debug.js')).debugProject(this.directory, options);
  }

  /** One query that makes a metric's cube from the project's models, or the rendered SQL of a model or data test. */
  async compile(name: string, options: ProjectOptions = {}): Promise<string> {
    return (await import('./build/trials/compile.js')).compile(this.directory, name, options);
  }

  /** Writes the project's MetricFlow definitions as facts and metrics, and lists what it could not carry over. */
  async import(options: ImportOptions = {}): Promise<ImportReport> {
    return (await import('./import/import-metricflow.js')).importMetricFlow(this.directory, options);
  }

  async isBuilt(): Promise<boolean> {
    return (await this.#builds()).exists;
  }

  /** Metrics over time, from the latest build. */
  async query(question: SeriesQuestion): Promise<TimeSeries> {
    return withPlainValues(await this.#use((cube) => cube.timeSeries(question)));
  }

  /** A page of rows in the schema that all cubes share. */
  cube(question: Question & PageOptions): Promise<Omit<CubePage, 'totalCount'>> {
    return this.#use(async (cube) => {
      const { totalCount: _, ...page } = await cube.cubePage(question, question);
      return page;
    });
  }

  /** The whole cohort table of a retention metric. */
  cohorts(question: CohortQuestion): Promise<Cohort[]> {
    return this.#use((cube) => cube.cohorts(question));
  }

  /** The rows behind one cell: a list for each base metric that it is made of. */
  factRows(question: DrillQuestion): Promise<FactRowList[]> {
    return this.#use((cube) => cube.factRows(question));
  }

  /** The metrics of the latest build. */
  metrics(search: MetricSearch = {}): Promise<readonly Metric[]> {
    return this.#use((cube) => structuredClone(cube.metrics(search)));
  }

  /** The dimensions that some metrics all have, or without any, those that any metric has. */
  dimensions(metrics?: readonly string[]): Promise<readonly Dimension[]> {
    return this.#use((cube) => structuredClone(cube.dimensions(metrics)));
  }

  dimensionValues(question: ValuesQuestion): Promise<(string | null)[]> {
    return this.#use((cube) => cube.dimensionValues(question));
  }

  /** The rows of a built model, seed or source: all of them, unless there is a limit. */
  async show(
    model: string,
    { limit, ...options }: ProjectOptions & { readonly limit?: number | undefined } = {},
  ): Promise<ModelRows> {
    const { showModel } = await import('./query/show-model.js');
    const readView: ReadView = async (...view) =>
      (await import('./build/trials/read-view.js')).readView(this.directory, options, ...view);
    return this.#use(({ build }) => showModel(build, model, limit, readView));
  }

  /** Writes the whole cube to a .csv or .parquet file, and resolves to the number of rows. */
  async export(path: string): Promise<number> {
    const { exportCube } = await import('./query/export-cube.js');
    return this.#use(({ build }) => exportCube(build, resolve(path)));
  }

  /** A Node request listener for /graphql, which follows new builds. It does not check who is calling. */
  async handler(): Promise<RequestListener> {
    const [{ createHandler }] = await Promise.all([import('./server/create-handler.js'), this.#use(() => {})]);
    return createHandler(await this.#builds());
  }

  /** Releases the build's file. */
  async close(): Promise<void> {
    await (await this.#latest)?.close();
  }

  readonly #withDraft: WithDraft = async (path, work) => {
    const cube = await (await import('./query/published-cube.js')).PublishedCube.open(this.directory, path);
    return work(async (question) => withPlainValues(await cube.timeSeries(question))).finally(() =>
      cube.build.database.close(),
    );
  };

  #builds(): Promise<LatestBuild> {
    this.#latest ??= import('./query/latest-build.js').then(({ LatestBuild }) => new LatestBuild(this.directory));
    return this.#latest;
  }

  async #use<Result>(work: (cube: PublishedCube) => Result | Promise<Result>): Promise<Result> {
    return (await this.#builds()).use(work);
  }
}
