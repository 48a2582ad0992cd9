import type { Catalog } from '../catalog/catalog.js';
import { GRAINS, type Grain } from '../catalog/grain.js';
import type { Layout } from '../planner/plan-layout.js';
import { raw, type Sql, sql } from '../sql/sql.js';

/** Where tables live. A build, a published file and a printed query each put them somewhere else. */
export interface Tables {
  /** Published with the cube. */
  kept(name: string): Sql;
  /** Gone when the build ends. */
  scratch(name: string): Sql;
}

/** The digits after the point of a base metric's exact input, or `float`. */
export type Precision = number | 'float';

/** What the compiler knows of a cube. */
export interface CubeSchema {
  readonly catalog: Catalog;
  readonly layout: Layout;
  readonly precisions: ReadonlyMap<string, Precision>;
  readonly tables: Tables;
}

// The names of all tables and working columns hold a space or a bracket, so no name of a user's can clash.
export const SPANS = 'all spans';
export const PERIODS = 'all periods';
export const SLICES = 'all slices';

/** Every table of cells has this key. The null slice has an id like any other, so it joins like any other. */
export const CELL_KEY: readonly Sql[] = [raw('date_grain'), raw('anchor_date'), raw('slice_id')];
export const TOTAL_SLICE_ID = 0;

const KEY_COLUMNS = ['date_grain', 'anchor_date', 'slice_id', 'last_day'];

export function columnOf(metric: string): string {
  return KEY_COLUMNS.includes(metric.toLowerCase()) ? `${metric} (metric)` : metric;
}

/** As a key, a grain takes one byte and still reads as its name. */
export function grainKey(grain: Grain): Sql {
  return sql`cast(${grain} as enum(${GRAINS})) as date_grain`;
}

export function inGrains(grains: readonly Grain[]): Sql | undefined {
  if (grains.length === GRAINS.length) return undefined;
  return grains.length === 0 ? raw('false') : sql`date_grain in (${grains})`;
}
