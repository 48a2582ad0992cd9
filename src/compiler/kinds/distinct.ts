import { TOTAL } from '../../catalog/catalog.js';
import { nested, plain, type Step, select } from '../../sql/select.js';
import { identifier, raw, type Sql, sql } from '../../sql/sql.js';
import { runsWithoutNeighbour, sumOverRuns } from '../runs.js';
import { inputOf, metricsOf, SERIES_KEY, TOTAL_SLICE_ID } from '../schema.js';
import { atPositions, type Cells, dayRuns, isSparse, overWindows, rowFeed, type TableWork, VALUE } from './windowed.js';

/**
 * A value counts in a window at the first row on which it appears there: the one whose previous day for that
 * value lies before the window. One sort finds the previous days, and serves windows of any length and grain.
 */
export function compileDistinct(work: TableWork): Cells {
  const { schema, table, slicing } = work;
  const [name = ''] = table.metrics;
  const feed = rowFeed(work);
  const isShared = schema.layout.bases.some(
    (other) =>
      other !== table && other.metrics.includes(name) && other.origin.kind === 'rows' && other.grains.length > 0,
  );
  if (table.grains.length === 0 || (!isShared && isSparse(table) && table.grains.length === 1))
    return { query: overWindows(work, feed) };

  const shared: Step = {
    table: schema.tables.scratch(`${name} sightings by [${slicing}]`),
    purpose: 'How many values are seen on each day, by the day on which they were last seen',
    query: sightings(work, feed.rows, !isShared && table.window.extent.kind === 'cumulative'),
  };
  const runs = runsWithoutNeighbour(shared.table, dayRuns(work), 'first');
  const sums = feed.parts.map(({ column }) => ({ column, sum: sql`sum(sightings)` }));
  return { shared, query: atPositions(work, sumOverRuns(runs, SERIES_KEY, sums)) };
}

/** A window that holds all earlier days counts only first sightings, which need no sort. */
function sightings({ schema, table, slicing }: TableWork, rows: Sql, onlyFirst: boolean): Sql {
  // Carrying the total's id through the sort would cost a fifth more.
  const slice = slicing === TOTAL ? [] : plain('slice_id');
  const key = [...slice, identifier(VALUE)];
  const values = select({
    // Dropping repeats costs about as much as the sort, unless it leaves few rows.
    distinct: !onlyFirst && inputOf(schema, metricsOf(schema, table)[0]).measure.repeatsDaily === true,
    columns: [...key, raw('day')],
    from: rows,
    where: [sql`${identifier(VALUE)} is not null`],
  });
  const each = onlyFirst
    ? select({
        columns: [...slice, ...plain('min(day) as day', 'cast(null as date) as neighbour_day')],
        from: nested(values),
        groupBy: key,
      })
    : select({
        columns: [...slice, raw('day'), sql`lag(day) over (partition by ${key} order by day) as neighbour_day`],
        from: nested(values),
      });
  return select({
    columns: [
      slice[0] ?? sql`${TOTAL_SLICE_ID} as slice_id`,
      ...plain('day', 'neighbour_day', 'count(*) as sightings'),
    ],
    from: nested(each),
    groupBy: [...slice, ...plain('day', 'neighbour_day')],
  });
}
