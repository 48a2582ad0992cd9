import type { BaseMetric, Slicing } from '../../catalog/catalog.js';
import type { AskedGrain } from '../../catalog/grain.js';
import type { BaseTable } from '../../planner/layout.js';
import type { Window } from '../../planner/window.js';
import { columnType } from '../../sql/column-type.js';
import { named, nested, plain, type Step, select, unionAll } from '../../sql/select.js';
import { identifier, raw, type Sql, sql } from '../../sql/sql.js';
import { partial, partsOf, type TablePart } from '../aggregates.js';
import { daysOf } from '../calendar.js';
import type { Expression } from '../rows/fact-rows.js';
import { slicedRows } from '../rows/select-rows.js';
import { runsOfDays } from '../runs.js';
import { CELL_KEY, type CubeSchema, inputOf, metricsOf } from '../schema.js';
import { slicesIn } from '../slices.js';

/** One slicing of a base table that is being made. */
export interface TableWork {
  readonly schema: CubeSchema;
  readonly table: BaseTable;
  readonly slicing: Slicing;
  /** A table with the columns of `compileWindows`. */
  readonly windows: Sql;
}

/** For reading one metric's rows outside of any layout. */
export function workAlone(
  schema: CubeSchema,
  { name, fact }: BaseMetric,
  view: { window: Window; grain: AskedGrain; slicing: Slicing; windows: Sql },
): TableWork {
  const { window, grain, slicing, windows } = view;
  return {
    schema,
    slicing,
    windows,
    table: { name, fact, metrics: [name], window, grains: [grain], slicings: [slicing], origin: { kind: 'rows' } },
  };
}

/** The cells of one slicing, and a step before them that other tables of the same metric read too. */
export interface Cells {
  readonly shared?: Step;
  readonly query: Sql;
}

/** Rows with `day` and `slice_id`, and how each part of a table is aggregated from their other columns. */
export interface Feed {
  readonly rows: Sql;
  readonly inputs: readonly Sql[];
  readonly parts: readonly (TablePart & { readonly aggregate: Sql })[];
}

export const VALUE = 'row value';

const ONE: Expression = { sql: raw('1'), type: columnType('INTEGER'), columns: [], tables: [], isColumn: true };

export function keyColumn(index: number): string {
  return `row key ${index + 1}`;
}

/** A metric's value and keys, by the names that they have in its feed. */
function inputsOf(schema: CubeSchema, metric: BaseMetric): Map<string, Expression> {
  const { value, keys } = inputOf(schema, metric).measure;
  return new Map([[VALUE, value ?? ONE], ...keys.map((key, index) => [keyColumn(index), key] as const)]);
}

/** The fact rows of a table's metrics, which all read the same ones. `more` are further columns to carry. */
export function rowFeed(
  { schema, table, slicing }: TableWork,
  more: ReadonlyMap<string, Expression> = new Map(),
): Feed {
  const metrics = metricsOf(schema, table);
  const { rows, measure } = inputOf(schema, metrics[0]);
  const inputs = new Map([...inputsOf(schema, metrics[0]), ...more]);
  const input = identifier(VALUE);
  return {
    rows: slicedRows(schema, rows, slicing, inputs, measure.where),
    inputs: [...inputs.keys()].map((name) => identifier(name)),
    parts: partsOf(metrics, table.window).map((it) => ({
      ...it,
      aggregate: partial(it.part, input, it.metric.percentile),
    })),
  };
}

export function aggregates({ parts }: Feed): Sql[] {
  return parts.map(({ aggregate, column }) => named(aggregate, column));
}

/** Cells from rows that have `date_grain` and `position`. */
export function atPositions({ windows, schema, table }: TableWork, rows: Sql): Sql {
  const columns = partsOf(metricsOf(schema, table), table.window).map(({ column }) => identifier(column));
  return select({
    columns: [...CELL_KEY, ...columns],
    from: sql`${rows}\njoin ${windows} using (date_grain, position)`,
  });
}

/** The run of windows that hold each day of the table's fact. */
export function dayRuns({ schema, table, windows: own }: TableWork, windows: Sql = own): Sql {
  return runsOfDays(windows, daysOf(schema.tables, table.fact));
}

/** Whether a day is in at most a few windows of each grain. */
export function isSparse({ window }: BaseTable): boolean {
  return window.range !== undefined || window.extent.kind === 'period';
}

export function overWindows(work: TableWork, feed: Feed): Sql {
  return isSparse(work.table) ? byJoin(work, feed) : byFrames(work, feed);
}

function byJoin({ schema, table, windows }: TableWork, feed: Feed): Sql {
  const inWindow = sql`join ${windows} on day between first_day and last_day`;
  // Many windows are first spelled out as days, which rows can be matched with by equality.
  const days = select({
    columns: plain('date_grain', 'anchor_date', 'day'),
    from: sql`${daysOf(schema.tables, table.fact)}\n${inWindow}`,
  });
  return select({
    columns: [...CELL_KEY, ...aggregates(feed)],
    from: sql`${feed.rows}\n${table.window.range ? inWindow : sql`join ${nested(days)} using (day)`}`,
    groupBy: CELL_KEY,
  });
}

/** Windows that overlap share one sort. A marker row at the end of each looks back over its days; other rows look at nothing. */
function byFrames({ schema, table, slicing, windows }: TableWork, feed: Feed): Sql {
  const slices = slicesIn(schema.tables, { facts: [table.fact], slicings: [slicing] }, plain('slice_id'));
  const marked = unionAll([
    select({
      columns: [
        ...plain('null as date_grain', 'null as anchor_date', 'slice_id', 'day', '0 as reach', '1 as gap'),
        ...feed.inputs,
      ],
      from: feed.rows,
    }),
    select({
      columns: [
        ...CELL_KEY,
        ...plain('last_day', 'cast(last_day - first_day as integer)', '0'),
        ...feed.inputs.map(() => raw('null')),
      ],
      from: sql`${windows} cross join ${nested(slices)}`,
    }),
  ]);
  const frame = sql`over (partition by slice_id order by day range between reach preceding and gap preceding)`;
  const framed = select({
    columns: [...CELL_KEY, ...feed.parts.map(({ aggregate, column }) => named(sql`${aggregate} ${frame}`, column))],
    from: nested(marked),
  });
  return select({ columns: plain('*'), from: nested(framed), where: [sql`date_grain is not null`] });
}
