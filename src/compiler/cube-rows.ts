import type { BaseMetric, Metric } from '../catalog/catalog.js';
import { tableOf } from '../planner/layout.js';
import { PERIOD } from '../planner/window.js';
import { nested, select } from '../sql/select.js';
import { identifier, raw, type Sql, sql } from '../sql/sql.js';
import { published } from './arithmetic.js';
import { baseValue } from './formulas/formula-columns.js';
import { CELL_KEY, type CubeSchema, columnOf, inGrains, SLICES } from './schema.js';

/** The cell key and `metric_value` of a metric. */
export function cellsOf(schema: CubeSchema, metric: Metric): Sql {
  const { layout, tables } = schema;
  const formulas = layout.formulas.find((table) => table.metrics.includes(metric.name));
  const value = formulas
    ? identifier(columnOf(metric.name))
    : published(baseValue(schema, metric as BaseMetric, PERIOD));
  return select({
    columns: [...CELL_KEY, sql`${value} as metric_value`],
    from: tables.kept((formulas ?? tableOf(layout, metric.name, PERIOD)).name),
  });
}

/**
 * Which cells are rows of the cube. A sum of 0 is left out even where a neighbour in its table brought a row,
 * so that a metric's rows never depend on other metrics.
 */
export function isCubeRow(metric: Metric): Sql {
  return metric.whenEmpty === 'zero' ? sql`metric_value <> 0` : sql`metric_value is not null`;
}

/** A metric's cells in the schema that all cubes share. Text is joined on here, and is stored only once. */
export function compileCubeRows(schema: CubeSchema, metric: Metric): Sql {
  return select({
    columns: [
      sql`${metric.name} as metric_model`,
      raw('anchor_date'),
      sql`cast(date_grain as varchar) as date_grain`,
      sql`cast(slice_object as json) as slice_object`,
      raw('slice_dimension'),
      raw('slice_value'),
      sql`${metric.calculation} as metric_calculation`,
      raw('metric_value'),
    ],
    from: sql`${nested(cellsOf(schema, metric))} as cells\njoin ${schema.tables.kept(SLICES)} using (slice_id)`,
    where: [inGrains(metric.builtGrains), isCubeRow(metric)],
  });
}

/** The shared schema for a project with no metrics. */
export const NO_CUBE_ROWS = sql`select '' as metric_model, current_date as anchor_date, '' as date_grain,
  cast('{}' as json) as slice_object, '' as slice_dimension, '' as slice_value, '' as metric_calculation,
  cast(0 as double) as metric_value where false`;
