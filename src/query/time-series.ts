import type { Source } from '../planner/choose-source.js';
import type { Slice } from './axes.js';
import type { Block } from './blocks.js';

/** One for each date. */
export type Values = (number | null)[];

export interface Series<List = Values> {
  readonly metric: string;
  readonly slice: Slice;
  readonly values: List;
  /** Set on the series of all the slices that `top` left out. */
  readonly isOther?: true;
  /** With `compare`: the earlier values, the differences from them, and those over their size. */
  readonly previous?: List;
  readonly change?: List;
  readonly changeRate?: List;
}

export interface TimeSeries<List = Values> {
  /** The first day of each period. */
  readonly dates: string[];
  /** Whether each period runs past the last date of any of the facts that were read. */
  readonly partial: boolean[];
  /** By metric, in the order asked, and then by slice. */
  readonly series: Series<List>[];
  /** One for each metric. */
  readonly sources: readonly Source[];
}

/** Values that are still in their block, from index `start` up to `end`. */
export interface ValuesView {
  readonly block: Block;
  readonly start: number;
  readonly end: number;
}

export function valuesOf({ block, start, end }: ValuesView): Values {
  return Array.from(block.values.subarray(start, end), (value) => (Number.isNaN(value) ? null : value));
}

export function withPlainValues({ series, ...rest }: TimeSeries<ValuesView>): TimeSeries {
  const plain = series.map(({ values, previous, change, changeRate, ...labels }) => ({
    ...labels,
    values: valuesOf(values),
    ...(previous &&
      change &&
      changeRate && { previous: valuesOf(previous), change: valuesOf(change), changeRate: valuesOf(changeRate) }),
  }));
  return { ...rest, series: plain };
}
