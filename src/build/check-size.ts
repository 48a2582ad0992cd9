import { periodsOf } from '../compiler/calendar.js';
import type { CubeSchema } from '../compiler/schema.js';
import { slicesIn } from '../compiler/slices.js';
import { MOST_FRAME_CELLS } from '../planner/frame.js';
import { raw, sql } from '../sql/sql.js';
import type { FactSpan } from '../store/manifest.js';
import type { BoundFact } from './facts/bind-fact.js';
import type { Workshop } from './workshop.js';

const MOST_YEARS = 150;

/** One placeholder date such as 9999-12-31 would stretch the calendar over millions of days. */
export function refuseStrayDates(
  { problems }: Workshop,
  facts: readonly BoundFact[],
  spans: readonly FactSpan[],
): void {
  // NaN, which fails every comparison, for infinity and for years outside 1000 to 8999.
  const yearOf = (day: string): number => (/^[1-8]\d{3}-\d\d-\d\d$/.test(day) ? Number(day.slice(0, 4)) : Number.NaN);
  const earlier: number[] = [];
  for (const { fact, firstDay, lastDay } of spans) {
    const written = facts.find(({ name }) => name === fact)?.definition.anchorDate;
    if (!written || firstDay === null || lastDay === null) continue;
    const own = [yearOf(firstDay), yearOf(lastDay)];
    if (Math.max(...earlier, ...own) - Math.min(...earlier, ...own) <= MOST_YEARS) {
      earlier.push(...own);
      continue;
    }
    const message = `The dates of "${fact}" run from ${firstDay} to ${lastDay}, and all facts must lie within ${MOST_YEARS} years.`;
    const example = `${written.text.trim()} between '1970-01-01' and '2100-01-01'`;
    problems.add(written.placeOf(), message, `Leave stray dates out with the fact's "where", such as: ${example}.`);
  }
}

/** A running total has a value in every period of every slice, however few rows there are. */
export async function refuseHugeFrames(
  { database, problems }: Workshop,
  schema: CubeSchema,
  facts: readonly BoundFact[],
): Promise<void> {
  for (const { frame, metrics } of schema.layout.formulas) {
    const [name = ''] = metrics;
    if (schema.catalog.metric(name).whenEmpty !== 'varies') continue;
    const count = [raw('count(*)')];
    const cells = await database.count(
      sql`select (${periodsOf(schema.tables, frame, count)}) * (${slicesIn(schema.tables, frame, count)})`,
    );
    const fact = facts.find((it) => it.name === frame.facts[0]);
    if (cells <= MOST_FRAME_CELLS || !fact) continue;
    const size = `${cells.toLocaleString('en')} cells, over the limit of ${MOST_FRAME_CELLS.toLocaleString('en')}`;
    const hint = 'Build fewer "grains", or leave the dimension with the most values out of "slices".';
    problems.add(
      fact.definition.name.placeOf(),
      `"${name}" has a value in every period of every slice: ${size}.`,
      hint,
    );
  }
}
