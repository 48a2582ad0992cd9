import {
  type BaseMetric,
  dimensionsOf,
  type Fact,
  mergesDays,
  mergesSlices,
  type Slicing,
  slicingOf,
} from '../catalog/catalog.js';
import { dimensionsIn, pinnedBy } from './conditions.js';
import type { Sheet } from './plan-question.js';
import { isPeriod, type Window } from './window.js';

/** Where a metric's values come from, and why. */
export interface Source {
  readonly metric: string;
  readonly source: 'cube' | 'fact_rows';
  readonly reason: string;
}

/** The built slicings that give exact values, one for each that is wanted, or why there are none. */
export type Choice = { readonly slicings: readonly Slicing[] } | { readonly obstacle: string };

export function listed(dimensions: readonly string[]): string {
  return `[${dimensions.join(', ')}]`;
}

function dimensionsNeeded({ conditions }: Sheet, slicing: Slicing): string[] {
  return dimensionsOf(slicingOf([...dimensionsOf(slicing), ...dimensionsIn(conditions)]));
}

/** The coarsest built slicing that tells apart all that a slicing and the sheet's conditions do. */
export function coveringSlicing(fact: Fact, sheet: Sheet, slicing: Slicing): Slicing | undefined {
  const needed = dimensionsNeeded(sheet, slicing);
  return fact.builtSlicings
    .filter((built) => needed.every((name) => dimensionsOf(built).includes(name)))
    .sort((a, b) => dimensionsOf(a).length - dimensionsOf(b).length)[0];
}

export function chooseSlicings(
  fact: Fact,
  metric: BaseMetric,
  window: Window,
  sheet: Sheet,
  wanted: readonly Slicing[],
): Choice {
  const slicings = wanted.map((slicing) => coveringSlicing(fact, sheet, slicing));
  if (!slicings.every((slicing) => slicing !== undefined)) {
    const needed =
      listed(dimensionsNeeded(sheet, sheet.slicing)) + (fact.rowFilter ? ' and those of your row filter' : '');
    return { obstacle: `No built slice of "${fact.name}" has ${needed}.` };
  }
  if (mergesDays(metric)) return { slicings };
  if (fact.rowFilter && metric.selection) return { obstacle: `"${metric.name}" picks its rows from among yours.` };
  if (!isPeriod(window) || !metric.builtGrains.some((grain) => grain === sheet.grain)) {
    return { obstacle: `"${metric.name}" cannot be merged from other periods, and these were not built.` };
  }
  const pinned = [...pinnedBy(sheet.conditions), ...(fact.rowFilter?.pinned ?? [])];
  const isOneToOne = slicings.every((built, index) =>
    dimensionsOf(built).every((name) => pinned.includes(name) || dimensionsOf(wanted[index] as Slicing).includes(name)),
  );
  if (mergesSlices(metric) || (isOneToOne && !sheet.chosen?.hasOther)) return { slicings };
  return { obstacle: `"${metric.name}" cannot be merged from other slices, and these were not built.` };
}
