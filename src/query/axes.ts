import { LRUCache } from 'lru-cache';
import { periodsOf } from '../compiler/calendar.js';
import { frameOf } from '../compiler/read-cells.js';
import { slicesIn } from '../compiler/slices.js';
import type { DateRange, Sheet } from '../planner/plan-question.js';
import { raw, sql } from '../sql/sql.js';
import { type FactSpan, PUBLISHED_TABLES } from '../store/manifest.js';
import type { Database } from '../warehouse/database.js';

/** A value of each dimension that was sliced by. */
export type Slice = Readonly<Record<string, string | null>>;

/** The periods and slices of a sheet, in order. */
export interface Axes {
  readonly dates: readonly string[];
  readonly lastDays: readonly string[];
  readonly partial: readonly boolean[];
  /** The calendar's number for the first date. */
  readonly firstPeriod: number;
  readonly slices: readonly Slice[];
  readonly sliceIndexes: ReadonlyMap<number, number>;
}

const MOST_CACHED_ITEMS = 1_000_000;

export function sheetKey({ facts, grain, slicing }: Sheet): string {
  return `${facts} ${grain} ${slicing}`;
}

export class AxesCache {
  readonly #cache: LRUCache<string, Axes, Sheet>;

  constructor(database: Database, spans: readonly FactSpan[]) {
    this.#cache = new LRUCache({
      maxSize: MOST_CACHED_ITEMS,
      sizeCalculation: ({ dates, slices }) => 1 + dates.length + slices.length,
      ignoreFetchAbort: true,
      fetchMethod: (_key, _stale, { context }) => readAxes(database, spans, context),
    });
  }

  async of(sheet: Sheet): Promise<Axes> {
    const key = sheetKey(sheet);
    return this.#cache.get(key) ?? this.#cache.forceFetch(key, { context: sheet });
  }
}

async function readAxes(database: Database, spans: readonly FactSpan[], sheet: Sheet): Promise<Axes> {
  const frame = frameOf(sheet);
  const [periods, slices] = await Promise.all([
    database.rows<{ period: number; anchor_date: string; last_day: string }>(
      sql`${periodsOf(PUBLISHED_TABLES, frame, ['period', 'anchor_date', 'last_day'].map(raw))} order by period`,
    ),
    database.rows<{ slice_id: number; slice_object: string }>(
      sql`${slicesIn(PUBLISHED_TABLES, frame, ['slice_id', 'slice_object'].map(raw))} order by slice_id`,
    ),
  ]);
  const [firstToEnd = ''] = spans.flatMap(({ fact, lastDay }) => (sheet.facts.includes(fact) && lastDay) || []).sort();
  return {
    dates: periods.map((period) => period.anchor_date),
    lastDays: periods.map((period) => period.last_day),
    partial: periods.map((period) => period.last_day > firstToEnd),
    firstPeriod: periods[0]?.period ?? 0,
    slices: slices.map((slice) => Object.freeze(JSON.parse(slice.slice_object))),
    sliceIndexes: new Map(slices.map((slice, index) => [slice.slice_id, index])),
  };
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
