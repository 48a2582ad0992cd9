import { countEveryCell } from '../compiler/formulas/formula-query.js';
import { dayOf, onlyWhere } from '../compiler/rows/fact-rows.js';
import type { CubeSchema } from '../compiler/schema.js';
import { MOST_FRAME_CELLS } from '../planner/frame.js';
import { select } from '../sql/select.js';
import { identifier, raw, sql } from '../sql/sql.js';
import type { FactSpan } from '../store/manifest.js';
import type { BoundFact } from './facts/bind-fact.js';
import { allJoined } from './facts/fact-scope.js';
import type { Workshop } from './workshop.js';

const MOST_YEARS = 150;
const MOST_ROWS_SHOWN = 5;
const MOST_COLUMNS_SHOWN = 8;

/** One placeholder date such as 9999-12-31 would stretch the calendar over millions of days. */
export async function refuseStrayDates(
  workshop: Workshop,
  schema: CubeSchema,
  facts: readonly BoundFact[],
  spans: readonly FactSpan[],
): Promise<void> {
  // NaN, which fails every comparison, for infinity and for years outside 1000 to 8999.
  const yearOf = (day: string | null): number =>
    /^[1-8]\d{3}-\d\d-\d\d$/.test(day ?? '') ? Number(day?.slice(0, 4)) : Number.NaN;
  const dated = spans.filter(({ firstDay }) => firstDay !== null);
  const years = dated.flatMap(({ firstDay, lastDay }) => [yearOf(firstDay), yearOf(lastDay)]);
  if (Math.max(...years) - Math.min(...years) <= MOST_YEARS) return;

  // Real data is taken to lie around the end of a span that is nearest to 2000. Strays are far from that.
  const [usual = 2000] = years
    .filter((year) => Math.abs(year - 2000) < MOST_YEARS)
    .sort((a, b) => Math.abs(a - 2000) - Math.abs(b - 2000));
  const [first, last] = [`${usual - MOST_YEARS / 2}-01-01`, `${usual + MOST_YEARS / 2}-01-01`];
  for (const { fact: name, firstDay, lastDay } of dated) {
    const fact = facts.find(({ rows }) => rows.name === name) as BoundFact;
    const written = fact.definition.anchorDate;
    const strays = await describeStrays(workshop, schema, fact, first, last);
    if (!written || !strays) continue;
    const message = `The dates of "${name}" run from ${firstDay} to ${lastDay}, and all facts must lie within ${MOST_YEARS} years. ${strays}`;
    const hint = `Leave stray dates out with the fact's "where", such as: ${written.text.trim()} between '${first}' and '${last}'.`;
    workshop.problems.add(written.placeOf(), message, hint);
  }
}

async function describeStrays(
  { database }: Workshop,
  { catalog }: CubeSchema,
  { written, scope }: BoundFact,
  first: string,
  last: string,
): Promise<string | undefined> {
  const cells = scope.own.columns
    .slice(0, MOST_COLUMNS_SHOWN)
    .map(({ name }) => sql`${`${name}=`} || left(cast(${identifier(scope.own.alias, name)} as varchar), 40)`);
  const day = dayOf(onlyWhere(written.where, written.anchorDate), catalog.calendar.timezone);
  const found = await database.rows<{ cells: string; total: string }>(
    select({
      columns: [sql`concat_ws(', ', ${cells}) as cells`, sql`count(*) over () as total`],
      from: allJoined(written),
      where: [written.where?.sql, sql`${day} not between date ${first} and date ${last}`],
      orderBy: [day, raw('1')],
      limit: MOST_ROWS_SHOWN,
    }),
  );
  const total = Number(found[0]?.total);
  if (!total) return undefined;
  const lines = found.map((row) => `\n    ${row.cells.replace(/\p{Cc}/gu, ' ')}`);
  return `${total === 1 ? 'This row is' : `${total.toLocaleString('en')} rows are`} far from the rest:${lines.join('')}`;
}

/** A running total has a value in every period of every slice, however few rows there are. */
export async function refuseHugeFrames(
  { database, problems }: Workshop,
  schema: CubeSchema,
  facts: readonly BoundFact[],
): Promise<void> {
  for (const table of schema.layout.formulas) {
    const count = countEveryCell(schema, table);
    const cells = count ? await database.count(count) : 0;
    const fact = facts.find(({ rows }) => rows.name === table.frame.facts[0]);
    if (cells <= MOST_FRAME_CELLS || !fact) continue;
    const size = `${cells.toLocaleString('en')} cells, over the limit of ${MOST_FRAME_CELLS.toLocaleString('en')}`;
    const hint = 'Build fewer "grains", or leave the dimension with the most values out of "slices".';
    problems.add(
      fact.definition.name.placeOf(),
      `"${table.metrics[0]}" has a value in every period of every slice: ${size}.`,
      hint,
    );
  }
}
