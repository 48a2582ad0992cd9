import type { Metric } from '../catalog/catalog.js';
import type { Frame } from '../planner/frame.js';
import { groupBy } from '../planner/plan-layout.js';
import { type DateRange, isStored, type Sheet } from '../planner/plan-question.js';
import { nested, type Step, select, unionAll, withSteps } from '../sql/select.js';
import { identifier, raw, type Sql, sql } from '../sql/sql.js';
import { cellsOf, isCubeRow } from './cube-rows.js';
import { compileFormulas } from './formula-query.js';
import { type CubeSchema, PERIODS, SLICES } from './schema.js';
import { slicesIn } from './slices.js';

/** Some periods of one metric on one sheet. */
export interface CellRequest extends DateRange {
  readonly metric: Metric;
  readonly sheet: Sheet;
}

/** Where a cell stands in the order of a paged answer. */
export type CellPosition = readonly [request: number, sliceId: number, period: number];

export function frameOf({ facts, grain, slicing }: Sheet): Frame {
  return { facts, grains: [grain], slicings: [slicing] };
}

/** One query for many requests: `request` (its index), `slice_id`, `period` and `metric_value`. */
export function compileCells(schema: CubeSchema, requests: readonly CellRequest[]): Sql {
  return readCells(schema, requests, false, (cells) =>
    select({ columns: ['request', 'slice_id', 'period', 'metric_value'].map(raw), from: cells }),
  );
}

/** The next rows of the cube after a position, with their text. */
export function compileCubePage(
  schema: CubeSchema,
  requests: readonly CellRequest[],
  limit: number,
  after?: CellPosition,
): Sql {
  const position = ['request', 'slice_id', 'period'].map(raw);
  return readCells(schema, requests, true, (cells) => {
    const where = [after && sql`row(${position}) > row(${after})`];
    const page = select({ columns: [raw('*')], from: cells, where, orderBy: position, limit });
    return select({
      columns: [
        ...position,
        ...['anchor_date', 'slice_object', 'slice_dimension', 'slice_value', 'metric_value'].map(raw),
      ],
      from: sql`${nested(page)}\njoin ${schema.tables.kept(SLICES)} using (slice_id)`,
      orderBy: position,
    });
  });
}

export function compileCubeCount(schema: CubeSchema, requests: readonly CellRequest[]): Sql {
  return readCells(schema, requests, true, (cells) =>
    select({ columns: [sql`cast(count(*) as double) as count`], from: cells }),
  );
}

function readCells(
  schema: CubeSchema,
  requests: readonly CellRequest[],
  onlyCubeRows: boolean,
  finish: (cells: Sql) => Sql,
): Sql {
  const { tables } = schema;
  const steps: Step[] = [];
  const computed = new Map<CellRequest, Sql>();
  const missing = requests.filter(({ metric, sheet }) => !isStored(metric, sheet));
  for (const group of groupBy(missing, ({ metric, sheet }) => [frameOf(sheet), metric.whenEmpty === 'varies'])) {
    const table = identifier(`computed ${steps.length + 1}`);
    const metrics = [...new Set(group.map(({ metric }) => metric))];
    steps.push({ table, query: compileFormulas(schema, metrics, frameOf(group[0].sheet)) });
    for (const request of group) computed.set(request, table);
  }
  // Requests for the same cells share their joins to the calendar and the slices.
  const numbered = requests.map((request, index) => ({ request, index }));
  const reads = groupBy(numbered, ({ request }) => [frameOf(request.sheet), request.from, request.to]).map((group) => {
    const { sheet, from, to } = group[0].request;
    const cells = group.map(({ request, index }) =>
      select({
        columns: [sql`${index} as request`, raw('*')],
        from: nested(cellsOf(schema, request.metric, computed.get(request))),
        where: [sql`date_grain = ${sheet.grain}`, onlyCubeRows ? isCubeRow(request.metric) : undefined],
      }),
    );
    return select({
      columns: ['request', 'slice_id', 'period', 'anchor_date', 'metric_value'].map(raw),
      from: sql`${nested(unionAll(cells))}\njoin ${tables.kept(PERIODS)} using (date_grain, anchor_date)`,
      where: [
        sql`slice_id in ${nested(slicesIn(tables, frameOf(sheet), [raw('slice_id')]))}`,
        from === undefined ? undefined : sql`last_day >= cast(${from} as date)`,
        to === undefined ? undefined : sql`anchor_date <= cast(${to} as date)`,
      ],
    });
  });
  return withSteps(steps, finish(nested(unionAll(reads))));
}
