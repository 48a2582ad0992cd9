import { dimensionsOf, TOTAL } from '../catalog/catalog.js';
import type { Built, Plan } from './plan-question.js';

const LONGEST_PERIOD = { day: 1, week: 7, month: 31, quarter: 92, year: 366 };
const DAY = 86_400_000;

// These lower bounds need no query, and never refuse an answer that would have fitted.

export function fewestPeriods(built: Built, { facts, grain, from, to }: Plan): number {
  if (grain === 'all') return 1;
  const span = built.spanOf(facts);
  if (!span) return 0;
  const [first, last] = [from && from > span.first ? from : span.first, to && to < span.last ? to : span.last];
  return Math.max(0, Math.ceil(((Date.parse(last) - Date.parse(first)) / DAY + 1) / LONGEST_PERIOD[grain]));
}

/** There are at least as many slices as for any part of the slicing that was built. A filter can leave none. */
export function fewestSlices(built: Built, { catalog, facts, slicing, conditions }: Plan): number {
  if (slicing === TOTAL) return 1;
  if (conditions.length > 0) return 0;
  const asked = dimensionsOf(slicing);
  let fewest = 0;
  for (const fact of facts) {
    for (const part of catalog.fact(fact).builtSlicings) {
      const isPart = part !== TOTAL && dimensionsOf(part).every((name) => asked.includes(name));
      if (isPart) fewest = Math.max(fewest, built.sliceCount(fact, part));
    }
  }
  return fewest;
}
