import { tableOf } from '../planner/layout.js';
import { nameIn, PERIOD } from '../planner/window.js';
import { nested, plain, type Step, select, unionAll } from '../sql/select.js';
import { identifier, raw, sql } from '../sql/sql.js';
import { merge, partColumn, partsOf } from './aggregates.js';
import { compileDistinct } from './kinds/distinct.js';
import { compileRetention } from './kinds/retention.js';
import { compileSnapshot } from './kinds/snapshot.js';
import { type Cells, type Feed, overWindows, rowFeed, type TableWork } from './kinds/windowed.js';
import { purposeOf } from './rows/fact-steps.js';
import { baseTableName, type CubeSchema, metricsOf } from './schema.js';
import { slicesIn } from './slices.js';
import { compileWindows } from './windows.js';

/** Lists of steps, to be run in order. Only the last table of each list is needed after it. */
export type Chain = readonly Step[];

/** The steps to the base tables that are made from days or from rows. */
export function compileWindowedTables(schema: CubeSchema): Chain[] {
  const shared = new Map<string, Chain>();
  const tables = schema.layout.bases.filter(({ origin }) => origin.kind === 'days' || origin.kind === 'rows');
  const chains = tables.map((table): Chain => {
    const windows: Step = {
      table: schema.tables.scratch(`${table.name} windows`),
      purpose: `The days of ${nameIn(table.window, 'each period')}`,
      query: compileWindows(schema, table.window, table.grains),
    };
    const purpose = purposeOf(schema, table);
    // Slicings are worked out one after another, so that only one is in memory at a time.
    const slicings = table.slicings.map((slicing) => {
      const cells = cellsOf({ schema, table, slicing, windows: windows.table });
      if (cells.shared) shared.set(cells.shared.table.text, [cells.shared]);
      const query =
        table.grains.length > 0 ? cells.query : select({ columns: plain('*'), from: nested(cells.query), limit: 0 });
      return { table: schema.tables.scratch(`${table.name} by [${slicing}]`), purpose, query };
    });
    const [only, second] = slicings;
    if (only && !second) return [windows, { ...only, table: baseTableName(schema, table) }];
    return [
      windows,
      ...slicings,
      { table: baseTableName(schema, table), query: unionAll(slicings.map((it) => sql`select * from ${it.table}`)) },
    ];
  });
  return [...shared.values(), ...chains];
}

function cellsOf(work: TableWork): Cells {
  const [{ selection, aggregate }] = metricsOf(work.schema, work.table);
  if (work.table.origin.kind === 'days') return { query: overWindows(work, dayFeed(work)) };
  if (selection?.kind === 'snapshot') return { query: compileSnapshot(work, selection) };
  if (selection?.kind === 'retention') return { query: compileRetention(work, selection) };
  return aggregate === 'count_distinct' ? compileDistinct(work) : { query: overWindows(work, rowFeed(work)) };
}

function dayFeed({ schema, table, slicing }: TableWork): Feed {
  const parts = partsOf(metricsOf(schema, table), table.window).map((it) => {
    const input = identifier(partColumn(it.metric.name, PERIOD, it.part));
    return { ...it, input, aggregate: merge(it.part, input) };
  });
  const inputs = parts.map(({ input }) => input);
  const rows = select({
    columns: [...plain('anchor_date as day', 'slice_id'), ...inputs],
    from: baseTableName(schema, tableOf(schema.layout, table.metrics[0] as string, PERIOD)),
    where: [
      sql`date_grain = 'day'`,
      sql`slice_id in ${nested(slicesIn(schema.tables, { facts: [table.fact], slicings: [slicing] }, [raw('slice_id')]))}`,
    ],
  });
  return { rows: nested(rows), inputs, parts };
}
