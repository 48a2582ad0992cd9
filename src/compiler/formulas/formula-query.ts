import type { Frame } from '../../planner/frame.js';
import { type BaseTable, type FormulaTable, tableOf } from '../../planner/layout.js';
import { readingsOf } from '../../planner/readings.js';
import { named, nested, plain, type Step, select, withSteps } from '../../sql/select.js';
import { identifier, join, raw, type Sql, sql } from '../../sql/sql.js';
import { published } from '../arithmetic.js';
import { periodsOf } from '../calendar.js';
import { purposeOf } from '../rows/fact-steps.js';
import { baseTableName, CELL_KEY, type CubeSchema, columnOf, inGrains } from '../schema.js';
import { slicesIn } from '../slices.js';
import { FormulaColumns } from './formula-columns.js';

/** The values of formulas over a frame: the cell key, and a column for each. */
export function compileFormulas(schema: CubeSchema, table: FormulaTable): Step {
  const { catalog, layout, tables } = schema;
  const { frame, window } = table;
  const metrics = table.metrics.map((name) => catalog.metric(name));
  const columns = new FormulaColumns(schema, frame);
  const outputs = metrics.map(({ name }) => named(published(columns.valueOf(name, window)), columnOf(name)));

  const readings = metrics.flatMap((metric) => readingsOf(catalog, metric, window));
  const operands = new Set(readings.map((reading) => tableOf(layout, reading.metric.name, reading.window)));
  const joined = [...operands].map((operand, index) => {
    const cube = operandCube(schema, operand, frame);
    return index === 0 ? cube : sql`FULL OUTER JOIN ${cube} using (${CELL_KEY})`;
  });
  const ground: Step[] = [
    {
      table: identifier('all operands'),
      purpose: 'A row wherever any operand has one',
      query: select({ columns: [raw('*')], from: join(joined, '\n') }),
    },
  ];
  if (isDense(schema, table)) ground.push(everyCell(schema, frame));
  const steps = [...ground, ...columns.layers.over((ground.at(-1) as Step).table)];
  return {
    table: tables.kept(table.name),
    purpose: purposeOf(schema, table),
    query: withSteps(steps, select({ columns: [...CELL_KEY, ...outputs], from: (steps.at(-1) as Step).table })),
  };
}

function isDense({ catalog }: CubeSchema, { metrics }: FormulaTable): boolean {
  return metrics.some((name) => catalog.metric(name).whenEmpty === 'varies');
}

/** How many cells a table has whatever the rows are. Undefined if it has only those that hold data. */
export function countEveryCell(schema: CubeSchema, table: FormulaTable): Sql | undefined {
  if (!isDense(schema, table)) return undefined;
  const count = plain('count(*)');
  return sql`select (${periodsOf(schema.tables, table.frame, count)}) * (${slicesIn(schema.tables, table.frame, count)})`;
}

function operandCube(schema: CubeSchema, table: BaseTable, frame: Frame): Sql {
  const hasOtherSlices = table.slicings.length > frame.slicings.length;
  const where = [
    inGrains(frame.grains),
    hasOtherSlices ? sql`slice_id in ${nested(slicesIn(schema.tables, frame, [raw('slice_id')]))}` : undefined,
  ];
  const cube = baseTableName(schema, table);
  return where.some(Boolean) ? nested(select({ columns: [raw('*')], from: cube, where })) : cube;
}

function everyCell({ tables }: CubeSchema, frame: Frame): Step {
  const periods = periodsOf(tables, frame, plain('date_grain', 'anchor_date', 'last_day'));
  const slices = slicesIn(tables, frame, [raw('slice_id')]);
  return {
    table: identifier('every cell'),
    purpose: 'Laid on every period and slice, since this formula can have a value where there are no rows',
    query: select({
      columns: [raw('*')],
      from: sql`${nested(periods)}\ncross join ${nested(slices)}\nleft join ${identifier('all operands')} using (${CELL_KEY})`,
    }),
  };
}
