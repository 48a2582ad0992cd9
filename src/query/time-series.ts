import type { Slice } from './axes.js';
import type { Block } from './blocks.js';

export interface Series {
  readonly metric: string;
  readonly slice: Slice;
  /** One for each date. */
  readonly values: (number | null)[];
}

export interface TimeSeries<Item = Series> {
  /** The first day of each period. */
  readonly dates: string[];
  /** Whether each period runs past the last date of any of the facts that were read. */
  readonly partial: boolean[];
  /** By metric, in the order asked, and then by slice. */
  readonly series: Item[];
}

/** A series whose values are still in their block, from index `start` up to `end`. */
export interface SeriesView extends Omit<Series, 'values'> {
  readonly block: Block;
  readonly start: number;
  readonly end: number;
}

export function valuesOf({ block, start, end }: SeriesView): (number | null)[] {
  return Array.from(block.values.subarray(start, end), (value) => (Number.isNaN(value) ? null : value));
}
