import type { Snapshot } from '../../catalog/catalog.js';
import { nested, plain, select } from '../../sql/select.js';
import { identifier, join, raw, type Sql, sql } from '../../sql/sql.js';
import { daysOf } from '../calendar.js';
import { onlyWhere } from '../rows/fact-rows.js';
import { selectRows } from '../rows/select-rows.js';
import { runsWithoutNeighbour, sumOverRuns } from '../runs.js';
import { CELL_KEY, type CubeSchema, inputOf, metricsOf, precisionOf, SERIES_KEY } from '../schema.js';
import { aggregates, atPositions, dayRuns, type Feed, keyColumn, rowFeed, type TableWork } from './windowed.js';

/** The windows in which a fact has rows, each with the first or last `day` that has any. */
export function snapshotDays({ tables }: CubeSchema, fact: string, windows: Sql, edge: Snapshot['edge']): Sql {
  return nested(
    select({
      columns: plain('date_grain', 'anchor_date', 'day'),
      from: sql`${windows}\nasof join ${daysOf(tables, fact)} on ${raw(edge === 'last' ? 'last_day >= day' : 'first_day <= day')}`,
      where: plain('day between first_day and last_day'),
    }),
  );
}

export function compileSnapshot(work: TableWork, snapshot: Snapshot): Sql {
  const { schema, table, windows } = work;
  const feed = rowFeed(work);
  if (snapshot.isByKey) return byKey(work, feed, snapshot);
  const days = snapshotDays(schema, table.fact, windows, snapshot.edge);
  const byDay = select({
    columns: [...plain('day', 'slice_id'), ...aggregates(feed)],
    from: feed.rows,
    where: [sql`day in (select day from ${days})`],
    groupBy: plain('day', 'slice_id'),
  });
  return select({
    columns: [...CELL_KEY, ...feed.parts.map(({ column }) => identifier(column))],
    from: sql`${nested(byDay)}\njoin ${days} using (day)`,
  });
}

function byKey(work: TableWork, feed: Feed, snapshot: Snapshot): Sql {
  const runs = keyRuns(work, feed, snapshot);
  const canSubtract = feed.parts.every(
    ({ metric, part }) => part === 'count' || (part === 'sum' && precisionOf(work.schema, metric) !== 'float'),
  );
  if (canSubtract)
    return atPositions(
      work,
      sumOverRuns(
        runs,
        SERIES_KEY,
        feed.parts.map(({ column, aggregate }) => ({ column, sum: aggregate })),
      ),
    );
  const repeated = select({ columns: plain('*', 'unnest(range(enters, leaves)) as position'), from: runs });
  const cell = [...SERIES_KEY, raw('position')];
  return atPositions(
    work,
    nested(select({ columns: [...cell, ...aggregates(feed)], from: nested(repeated), groupBy: cell })),
  );
}

/** Each row with the run of windows in which its day is the first or last of its key. */
export function keyRuns(work: TableWork, feed: Feed, { edge }: Snapshot): Sql {
  const { schema, table } = work;
  const { rows, measure } = inputOf(schema, metricsOf(schema, table)[0]);
  const keys = measure.keys.map((_, index) => identifier(keyColumn(index)));
  // A key's dates are those of all its rows, whatever the slice or filter.
  const unfiltered = { ...schema, scope: { ...schema.scope, conditions: [] } };
  const columns = measure.keys.map((key, index) => sql`${onlyWhere(rows.where, key).sql} as ${keys[index] as Sql}`);
  const keyDays = select({
    columns: [
      raw('day'),
      ...keys,
      sql`${raw(edge === 'last' ? 'lead' : 'lag')}(day) over (partition by ${keys} order by day) as neighbour_day`,
    ],
    from: nested(selectRows(unfiltered, rows, [], { columns, reads: measure.keys })),
    where: plain('day is not null'),
    groupBy: [raw('day'), ...keys],
  });
  const sameKey = join(
    [raw('day'), ...keys].map((it) => sql`fed.${it} is not distinct from dates.${it}`),
    ' and ',
  );
  const dated = select({
    columns: plain('fed.*', 'neighbour_day'),
    from: sql`${feed.rows} as fed\njoin ${nested(keyDays)} as dates on ${sameKey}`,
  });
  return runsWithoutNeighbour(nested(dated), dayRuns(work), edge);
}
