import { type BaseMetric, TOTAL } from '../../catalog/catalog.js';
import type { Drill } from '../../planner/plan-drill.js';
import { columnType } from '../../sql/column-type.js';
import { nested, plain, select, withSteps } from '../../sql/select.js';
import { identifier, type Sql, sql } from '../../sql/sql.js';
import { compileCohort, memberRuns } from '../kinds/retention.js';
import { cohortWindows, laterWindows } from '../kinds/retention-windows.js';
import { keyRuns, snapshotDays } from '../kinds/snapshot.js';
import { type Feed, keyColumn, rowFeed, type TableWork, VALUE, workAlone } from '../kinds/windowed.js';
import { type Expression, textOf } from '../rows/fact-rows.js';
import { type CubeSchema, inputOf, PERIODS, SERIES_KEY } from '../schema.js';
import { compileWindows } from '../windows.js';
import { periodsWithin } from './job-steps.js';

export interface DrillQueries {
  /** One row, or none for a period outside the calendar: `first_day` and `last_day`. */
  readonly window: Sql;
  readonly columns: readonly string[];
  readonly rows: Sql;
}

/** The rows behind one base metric of a cell, picked by the same SQL that aggregates them. */
export function compileDrill(
  published: CubeSchema,
  drill: Drill,
  { metric, window, conditions }: Drill['parts'][number],
): DrillQueries {
  const { catalog, grain, range, period, bounds } = drill;
  const periods = nested(periodsWithin(published, grain, range, period));
  const tables = {
    ...published.tables,
    kept: (name: string) => (name === PERIODS ? periods : published.tables.kept(name)),
  };
  const schema = { ...published, catalog, tables, scope: { conditions, bounds } };
  const windows = { table: identifier('the window'), query: compileWindows(schema, window, [grain]) };
  const work = workAlone(schema, metric, { window, grain, slicing: TOTAL, windows: windows.table });

  const { rows, measure } = inputOf(schema, metric);
  const asText = (it: Expression): Expression => ({ ...it, sql: textOf(it.sql, it.type), type: columnType('VARCHAR') });
  const shown = [...rows.details, ...[...rows.dimensions].map(([name, it]) => [name, asText(it)] as const)];
  const feed = rowFeed(work, new Map(shown.map(([, it], index) => [`shown ${index}`, it])));
  const keyName = metric.selection?.kind === 'snapshot' ? 'snapshot_by' : 'entity';
  const { keys, value } = measure.isPrivate ? { keys: [], value: undefined } : measure;
  const columns: (readonly [name: string, column: string])[] = [
    ['anchor_date', 'day'],
    ...shown.map(([name], index) => [name, `shown ${index}`] as const),
    ...keys.map((_, index) => [keyName, keyColumn(index)] as const),
    ...(value ? [['value', VALUE] as const] : []),
  ];
  return {
    window: windows.query,
    columns: columns.map(([name], index) => {
      const namesakes = columns.slice(0, index).filter(([earlier]) => earlier === name).length;
      return namesakes === 0 ? name : `${name} (${namesakes + 1})`;
    }),
    rows: withSteps(
      [windows],
      select({ columns: columns.map(([, column]) => identifier(column)), ...picked(work, feed, metric) }),
    ),
  };
}

function picked(work: TableWork, feed: Feed, { selection, fact }: BaseMetric): { from: Sql; where: Sql[] } {
  const { schema, windows } = work;
  const isIn = (days: Sql): Sql => sql`day between (select first_day from ${days}) and (select last_day from ${days})`;
  if (selection?.kind === 'snapshot') {
    if (selection.isByKey) return { from: keyRuns(work, feed, selection), where: [] };
    return {
      from: feed.rows,
      where: [sql`day in (select day from ${snapshotDays(schema, fact, windows, selection.edge)})`],
    };
  }
  if (selection?.kind !== 'retention') return { from: feed.rows, where: [isIn(windows)] };
  const { steps, changes } = compileCohort(work, selection);
  const members = withSteps(
    steps,
    select({ columns: plain('entity'), from: memberRuns(changes, SERIES_KEY, selection) }),
  );
  return {
    from: feed.rows,
    where: [
      sql`${identifier(keyColumn(0))} in ${nested(members)}`,
      sql`(${isIn(cohortWindows(windows, selection))} or ${isIn(laterWindows(windows, selection))})`,
    ],
  };
}
