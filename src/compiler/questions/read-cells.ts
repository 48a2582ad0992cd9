import type { Metric } from '../../catalog/catalog.js';
import type { Frame } from '../../planner/frame.js';
import { groupBy } from '../../planner/group-by.js';
import type { Sheet } from '../../planner/plan-question.js';
import type { SortKey } from '../../planner/plan-series.js';
import type { DateRange } from '../../planner/window.js';
import { nested, plain, select, unionAll } from '../../sql/select.js';
import { identifier, join, raw, type Sql, sql } from '../../sql/sql.js';
import { touching } from '../calendar.js';
import { cellsOf, isCubeRow } from '../cube-rows.js';
import { type CubeSchema, PERIODS, SLICES } from '../schema.js';
import { inValueOrder, slicesIn, textIn } from '../slices.js';

// These read finished values: from the published cube, or from the tables of a job.

/** Some periods of one metric on one sheet. */
export interface CellRequest extends DateRange {
  readonly metric: Metric;
  readonly sheet: Sheet;
}

export function frameOf({ facts, grain, slicing }: Sheet): Frame {
  return { facts, grains: [grain], slicings: [slicing] };
}

/** One query for many requests: `request` (its index), `slice_id`, `period` and `metric_value`. */
export function compileCells(schema: CubeSchema, requests: readonly CellRequest[]): Sql {
  return select({ columns: plain('request', 'slice_id', 'period', 'metric_value'), from: readCells(schema, requests) });
}

/** A metric's next rows of the cube after a cell, with their text. */
export function compileCubePage(
  schema: CubeSchema,
  request: CellRequest,
  limit: number,
  after?: readonly [sliceId: number, period: number],
): Sql {
  const position = plain('slice_id', 'period');
  const where = [isCubeRow(request.metric), after && sql`row(${position}) > row(${after})`];
  const page = select({ columns: [raw('*')], from: readCells(schema, [request]), where, orderBy: position, limit });
  return select({
    columns: [...position, ...plain('anchor_date', 'slice_object', 'slice_dimension', 'slice_value', 'metric_value')],
    from: sql`${nested(page)}\njoin ${schema.tables.kept(SLICES)} using (slice_id)`,
    orderBy: position,
  });
}

export function compileCubeCount(schema: CubeSchema, request: CellRequest): Sql {
  return select({ columns: plain('count(*)'), from: readCells(schema, [request]), where: [isCubeRow(request.metric)] });
}

/** The `slice_values` of a sheet with one period, sorted. Nulls come last, and ties keep their usual order. */
export function compileRanking(
  schema: CubeSchema,
  sheet: Sheet,
  keys: readonly SortKey[],
  limit: number | undefined,
): Sql {
  const joins: Sql[] = [];
  const order = keys.flatMap((key) => {
    const sorted = (value: Sql): Sql => sql`${value} ${raw(key.isDescending ? 'desc' : 'asc')} nulls last`;
    if ('dimension' in key) return inValueOrder(textIn(sheet.slicing)(key.dimension)).map(sorted);
    const value = identifier(`rank ${joins.length + 1}`);
    joins.push(
      sql`left join (select slice_id, metric_value as ${value} from ${nested(cellsOf(schema, key.metric))}) using (slice_id)`,
    );
    return sorted(key.metric.whenEmpty === 'zero' ? sql`coalesce(${value}, 0)` : value);
  });
  const slices = nested(slicesIn(schema.tables, frameOf(sheet), plain('slice_id', 'slice_values')));
  return select({
    columns: plain('slice_values'),
    from: join([slices, ...joins], '\n'),
    orderBy: [...order, raw('slice_id')],
    limit,
  });
}

function readCells(schema: CubeSchema, requests: readonly CellRequest[]): Sql {
  const { tables } = schema;
  // Requests for the same cells share their joins to the calendar and the slices.
  const numbered = requests.map((request, index) => ({ request, index }));
  const reads = groupBy(numbered, ({ request }) => [frameOf(request.sheet), request.from, request.to]).map((group) => {
    const { sheet, ...range } = group[0].request;
    const cells = group.map(({ request, index }) =>
      select({
        columns: [sql`${index} as request`, raw('*')],
        from: nested(cellsOf(schema, request.metric)),
        where: [sql`date_grain = ${sheet.grain}`],
      }),
    );
    return select({
      columns: plain('request', 'slice_id', 'period', 'anchor_date', 'metric_value'),
      from: sql`${nested(unionAll(cells))}\njoin ${tables.kept(PERIODS)} using (date_grain, anchor_date)`,
      where: [
        sql`slice_id in ${nested(slicesIn(tables, frameOf(sheet), [raw('slice_id')]))}`,
        ...touching(range, raw('anchor_date'), raw('last_day')),
      ],
    });
  });
  return nested(unionAll(reads));
}
