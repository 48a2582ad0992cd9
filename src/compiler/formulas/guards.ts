import type { BaseMetric } from '../../catalog/catalog.js';
import type { AskedGrain } from '../../catalog/grain.js';
import type { Window } from '../../planner/window.js';
import { nested, select } from '../../sql/select.js';
import { raw, type Sql, sql } from '../../sql/sql.js';
import { touchesSpan } from '../calendar.js';
import { isObserved } from '../kinds/retention-windows.js';
import { snapshotDays } from '../kinds/snapshot.js';
import { type CubeSchema, PERIOD_KEY } from '../schema.js';
import { compileWindows } from '../windows.js';

// Conditions on the period of a cell. Where one fails the value is null, even for a sum.

function isAmong(periods: Sql, condition?: Sql): Sql {
  return sql`(${PERIOD_KEY}) in ${nested(select({ columns: PERIOD_KEY, from: periods, where: [condition] }))}`;
}

/** Whether the period that an offset moved to touches the span of some facts. */
export function withinSpan(
  schema: CubeSchema,
  facts: readonly string[],
  moved: Window,
  grains: readonly AskedGrain[],
): Sql {
  return isAmong(nested(compileWindows(schema, moved, grains)), touchesSpan(schema.tables, facts, raw('first_day')));
}

/** Undefined for a metric that has the same value in every window without rows. */
export function definedIn(
  schema: CubeSchema,
  metric: BaseMetric,
  window: Window,
  grains: readonly AskedGrain[],
): Sql | undefined {
  const { selection, whenEmpty } = metric;
  if (whenEmpty !== 'varies') return undefined;
  const windows = nested(compileWindows(schema, window, grains));
  if (selection?.kind === 'retention') return isAmong(windows, isObserved(schema, metric, sql`${selection.after}`));
  return isAmong(snapshotDays(schema, metric.fact, windows, 'last'));
}
