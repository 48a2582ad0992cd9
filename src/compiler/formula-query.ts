import { type Metric, TOTAL } from '../catalog/catalog.js';
import type { Frame } from '../planner/frame.js';
import { type BaseTable, basesOf } from '../planner/plan-layout.js';
import { named, nested, type Step, select, withSteps } from '../sql/select.js';
import { identifier, join, raw, type Sql, sql } from '../sql/sql.js';
import { published } from './arithmetic.js';
import { periodsOf } from './calendar.js';
import { FormulaColumns } from './formula-columns.js';
import { CELL_KEY, type CubeSchema, columnOf, inGrains } from './schema.js';
import { slicesIn } from './slices.js';

/** The values of formulas over a frame: the cell key, and a column for each. */
export function compileFormulas(schema: CubeSchema, metrics: readonly Metric[], asked: Frame): Sql {
  // total() reads the total slice, whether or not it was asked for.
  const frame = { ...asked, slicings: [...new Set([TOTAL, ...asked.slicings])] };
  const columns = new FormulaColumns(schema, frame);
  const outputs = metrics.map(({ name }) => named(published(columns.valueOf(name)), columnOf(name)));

  const bases = new Set(basesOf(schema.catalog, metrics).map(({ name }) => name));
  const operands = schema.layout.bases.filter((table) => table.metrics.some((name) => bases.has(name)));
  const joined = operands.map((table, index) => {
    const cube = operandCube(schema, table, frame);
    return index === 0 ? cube : sql`FULL OUTER JOIN ${cube} using (${CELL_KEY})`;
  });
  const ground: Step[] = [
    {
      table: identifier('all operands'),
      purpose: 'A row wherever any operand has one',
      query: select({ columns: [raw('*')], from: join(joined, '\n') }),
    },
  ];
  if (metrics.some((metric) => metric.whenEmpty === 'varies')) ground.push(everyCell(schema, frame));
  const steps = [...ground, ...columns.layers.over((ground.at(-1) as Step).table)];
  return withSteps(steps, select({ columns: [...CELL_KEY, ...outputs], from: (steps.at(-1) as Step).table }));
}

function operandCube({ catalog, tables }: CubeSchema, table: BaseTable, frame: Frame): Sql {
  const hasOtherSlices = catalog.fact(table.fact).builtSlicings.length > frame.slicings.length;
  const where = [
    inGrains(frame.grains),
    hasOtherSlices ? sql`slice_id in ${nested(slicesIn(tables, frame, [raw('slice_id')]))}` : undefined,
  ];
  const cube = tables.kept(table.name);
  return where.some(Boolean) ? nested(select({ columns: [raw('*')], from: cube, where })) : cube;
}

function everyCell({ tables }: CubeSchema, frame: Frame): Step {
  const periods = periodsOf(tables, frame, ['date_grain', 'anchor_date', 'last_day'].map(raw));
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
