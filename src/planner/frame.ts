import type { Slicing } from '../catalog/catalog.js';
import type { AskedGrain } from '../catalog/grain.js';

/** A set of cells: every period in the span of some facts, by every slice in their rows. */
export interface Frame {
  readonly facts: readonly string[];
  readonly grains: readonly AskedGrain[];
  readonly slicings: readonly Slicing[];
}

/** The most periods times slices over which running totals, offsets and shares are computed. */
export const MOST_FRAME_CELLS = 100_000_000;
