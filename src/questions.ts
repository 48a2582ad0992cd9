import { resolve } from 'node:path';
import type { Dimension, Metric } from './catalog/catalog.js';
import type { Question, SeriesQuestion } from './planner/question.js';
import type { Cohort, CohortQuestion } from './query/cohorts.js';
import type { CubePage, PageOptions } from './query/cube-page.js';
import type { DrillQuestion, FactRowList } from './query/drill-through.js';
import type { MetricSearch, ValuesQuestion } from './query/published-cube.js';
import type { UseCube } from './query/shared-build.js';
import { type TimeSeries, withPlainValues } from './query/time-series.js';

/** What can be asked of the latest build, by its owner or as one caller. */
export class Questions {
  protected readonly use: UseCube;

  constructor(use: UseCube) {
    this.use = use;
  }

  /** Metrics over time. */
  async query(question: SeriesQuestion): Promise<TimeSeries> {
    return withPlainValues(await this.use((cube, budget) => cube.timeSeries(question, budget)));
  }

  /** A page of rows in the schema that all cubes share. */
  cube(question: Question & PageOptions): Promise<Omit<CubePage, 'totalCount'>> {
    return this.use(async (cube, budget) => {
      const { totalCount: _, ...page } = await cube.cubePage(question, budget);
      return page;
    });
  }

  /** The whole cohort table of a retention metric. */
  cohorts(question: CohortQuestion): Promise<Cohort[]> {
    return this.use((cube, budget) => cube.cohorts(question, budget));
  }

  /** The rows behind one cell: a list for each base metric that it is made of. */
  factRows(question: DrillQuestion): Promise<FactRowList[]> {
    return this.use((cube, budget) => cube.factRows(question, budget));
  }

  metrics(search: MetricSearch = {}): Promise<readonly Metric[]> {
    return this.use((cube) => structuredClone(cube.metrics(search)));
  }

  /** The dimensions that some metrics all have, or without any, those that any metric has. */
  dimensions(metrics?: readonly string[]): Promise<readonly Dimension[]> {
    return this.use((cube) => structuredClone(cube.dimensions(metrics)));
  }

  dimensionValues(question: ValuesQuestion): Promise<(string | null)[]> {
    return this.use((cube, budget) => cube.dimensionValues(question, budget));
  }

  /** Writes the whole cube to a .csv or .parquet file, and resolves to the number of rows. */
  async export(path: string): Promise<number> {
    const { exportCube } = await import('./query/export-cube.js');
    return this.use(({ view }, budget) => exportCube(view, resolve(path), budget));
  }
}
