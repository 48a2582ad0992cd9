import { dimensionsOf, type Slicing, TOTAL } from '../catalog/catalog.js';
import { periodsOf } from '../compiler/calendar.js';
import { frameOf } from '../compiler/questions/read-cells.js';
import type { CubeSchema } from '../compiler/schema.js';
import { slicesIn } from '../compiler/slices.js';
import type { Sheet } from '../planner/plan-question.js';
import type { DateRange } from '../planner/window.js';
import { plain } from '../sql/select.js';
import { sql } from '../sql/sql.js';
import type { Session } from '../warehouse/database.js';
import type { BuildView } from './build-view.js';

/** A value of each dimension that was sliced by. */
export type Slice = Readonly<Record<string, string | null>>;

/** The periods and slices of a sheet, in order. */
export interface Axes {
  readonly dates: readonly string[];
  readonly lastDays: readonly string[];
  /** The calendar's number for the first date. */
  readonly firstPeriod: number;
  readonly slices: readonly Slice[];
  readonly sliceIndexes: ReadonlyMap<number, number>;
}

const OTHER = '(other)';

/** For a built sheet. */
export function sheetKey({ facts, grain, slicing }: Sheet): string {
  return `${facts} ${grain} ${slicing}`;
}

/** What axes take in memory, counted in cells. */
export function sizeOfAxes({ dates, slices }: Axes): number {
  return dates.length * 3 + slices.length * 10;
}

/** Those of a built sheet. */
export function storedAxes({ cache, database, schema }: BuildView, sheet: Sheet): Promise<Axes> {
  return cache.read(`axes ${sheetKey(sheet)}`, async () => {
    const axes = await readAxes(database, schema, sheet);
    return { value: axes, cells: sizeOfAxes(axes) };
  });
}

/** Only the periods, which no slicing or filter changes. */
export function storedPeriods(view: BuildView, { facts, grain }: Sheet): Promise<Axes> {
  return storedAxes(view, { facts, grain, slicing: TOTAL, conditions: [] });
}

export async function readAxes(session: Session, { tables }: CubeSchema, sheet: Sheet): Promise<Axes> {
  const frame = frameOf(sheet);
  const periods = await session.rows<{ period: number; anchor_date: string; last_day: string }>(
    sql`${periodsOf(tables, frame, plain('period', 'anchor_date', 'last_day'))} order by period`,
  );
  const slices = await session.rows<{ slice_id: number; texts: string | null }>(
    sql`${slicesIn(tables, frame, plain('slice_id', 'cast(to_json(slice_values) as varchar) as texts'))} order by slice_id`,
  );
  return {
    dates: periods.map((period) => period.anchor_date),
    lastDays: periods.map((period) => period.last_day),
    firstPeriod: periods[0]?.period ?? 0,
    slices: slices.map(({ texts }) => sliceOf(sheet.slicing, JSON.parse(texts ?? 'null'))),
    sliceIndexes: new Map(slices.map((slice, index) => [slice.slice_id, index])),
  };
}

/** Without values, the slice of all that `top` left out. */
function sliceOf(slicing: Slicing, values: readonly (string | null)[] | null): Slice {
  return Object.freeze(
    Object.fromEntries(dimensionsOf(slicing).map((name, index) => [name, values ? (values[index] ?? null) : OTHER])),
  );
}

/** The periods that touch a range, as a start and an end that is not included. */
export function periodsTouching({ dates, lastDays }: Axes, { from, to }: DateRange): [start: number, end: number] {
  const start = from === undefined ? 0 : countWhile(lastDays, (day) => day < from);
  return [start, Math.max(start, to === undefined ? dates.length : countWhile(dates, (day) => day <= to))];
}

/** A binary search: `holds` is true of a first part of the days and of no others. */
function countWhile(days: readonly string[], holds: (day: string) => boolean): number {
  let [low, high] = [0, days.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (holds(days[middle] as string)) low = middle + 1;
    else high = middle;
  }
  return low;
}
