import type { BaseMetric, Catalog } from '../catalog/catalog.js';
import { type AskedGrain, GRAINS } from '../catalog/grain.js';
import type { Condition } from '../planner/conditions.js';
import type { BaseTable, Layout } from '../planner/layout.js';
import { type DateRange, isPeriod } from '../planner/window.js';
import { raw, type Sql, sql } from '../sql/sql.js';
import type { FactRows, Measure, StoredTable } from './rows/fact-rows.js';

/** Where tables live. A build, a published file and a printed query each put them somewhere else. */
export interface Tables {
  /** Published with the cube. */
  kept(name: string): Sql;
  /** Gone when the build ends. */
  scratch(name: string): Sql;
  /** A seed, source or model as it was built. */
  model(table: StoredTable): Sql;
}

/** The digits after the point of a base metric's exact input, or `float`. */
export type Precision = number | 'float';

/** What the compiler knows of a cube: a whole build, or the small one that answers a question. */
export interface CubeSchema {
  readonly catalog: Catalog;
  readonly layout: Layout;
  /** Each fact's, and the converted rows of each conversion. */
  readonly rows: readonly FactRows[];
  readonly tables: Tables;
  readonly scope: Scope;
}

/** The part of the facts that a cube is about. */
export interface Scope {
  readonly conditions: readonly Condition[];
  /** Rows outside these days cannot matter. */
  readonly bounds: DateRange;
  /** The slice of rows that are in none of those listed. Without one, such rows are left out. */
  readonly otherSliceId?: number | undefined;
}

export const EVERYTHING: Scope = { conditions: [], bounds: { from: undefined, to: undefined } };

export function factRows({ rows }: CubeSchema, fact: string): FactRows {
  return rows.find(({ name }) => name === fact) as FactRows;
}

export function conversionRowsName(metric: string): string {
  return `${metric} conversions`;
}

/** The rows that a base metric aggregates, and how it reads them. */
export function inputOf(schema: CubeSchema, metric: BaseMetric): { rows: FactRows; measure: Measure } {
  const rows = factRows(
    schema,
    metric.selection?.kind === 'conversion' ? conversionRowsName(metric.name) : metric.fact,
  );
  return { rows, measure: rows.measures.get(metric.name) as Measure };
}

export function precisionOf(schema: CubeSchema, metric: BaseMetric): Precision {
  const type = inputOf(schema, metric).measure.value?.type;
  return type?.family === 'float' ? 'float' : (type?.scale ?? 0);
}

/** Only tables by period are published. Other windows are there for one formula. */
export function baseTableName({ tables }: CubeSchema, { name, window }: BaseTable): Sql {
  return isPeriod(window) ? tables.kept(name) : tables.scratch(name);
}

export function metricsOf({ catalog }: CubeSchema, table: BaseTable): [BaseMetric, ...BaseMetric[]] {
  return table.metrics.map((name) => catalog.metric(name)) as [BaseMetric, ...BaseMetric[]];
}

// The names of all tables and working columns hold a space or a bracket, so no name of a user's can clash.
export const SPANS = 'all spans';
export const DAYS = 'all days';
export const PERIODS = 'all periods';
export const SLICES = 'all slices';

/** Every table of cells has this key. The null slice has an id like any other, so it joins like any other. */
export const CELL_KEY: readonly Sql[] = [raw('date_grain'), raw('anchor_date'), raw('slice_id')];
export const PERIOD_KEY: readonly Sql[] = [raw('date_grain'), raw('anchor_date')];
/** The cells of one slice at one grain, over time. */
export const SERIES_KEY: readonly Sql[] = [raw('date_grain'), raw('slice_id')];
export const TOTAL_SLICE_ID = 0;

const KEY_COLUMNS = ['date_grain', 'anchor_date', 'slice_id', 'last_day'];

export function columnOf(metric: string): string {
  return KEY_COLUMNS.includes(metric.toLowerCase()) ? `${metric} (metric)` : metric;
}

/** As a key, a grain takes one byte and still reads as its name. */
export function grainKey(grain: AskedGrain): Sql {
  return sql`cast(${grain} as enum(${[...GRAINS, 'all']})) as date_grain`;
}

export function inGrains(grains: readonly AskedGrain[]): Sql | undefined {
  if (grains.length === GRAINS.length) return undefined;
  return grains.length === 0 ? raw('false') : sql`date_grain in (${grains})`;
}
