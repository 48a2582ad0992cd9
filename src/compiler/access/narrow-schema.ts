import type { Catalog } from '../../catalog/catalog.js';
import { type Condition, dimensionsIn } from '../../planner/conditions.js';
import { nested, plain, select, unionAll } from '../../sql/select.js';
import { join, raw, type Sql, sql } from '../../sql/sql.js';
import { compilePeriods, date } from '../calendar.js';
import { compileConversion } from '../kinds/conversion.js';
import { compileConditions } from '../rows/conditions.js';
import { type Expression, type FactRows, onlyWhere, type StoredTable, textOf } from '../rows/fact-rows.js';
import { type CubeSchema, DAYS, PERIODS, SLICES, SPANS, type Tables } from '../schema.js';
import { textIn } from '../slices.js';

/** The days on which a fact has rows that a caller may see. */
export interface FactDays {
  readonly fact: string;
  readonly firstDay: string;
  readonly lastDay: string;
  /** Each day's distance from 1 January 1970, as the text of a list. */
  readonly days: string;
}

export function compileFactDays(from: Sql, where: readonly Sql[]): Sql {
  const columns = plain(
    'fact',
    'cast(min(day) as varchar) as "firstDay"',
    'cast(max(day) as varchar) as "lastDay"',
    `cast(list(distinct day - date '1970-01-01') as varchar) as days`,
  );
  return select({ columns, from, where, groupBy: plain('fact') });
}

/**
 * A build as if only the rows that pass some conditions existed. Every way into its data is narrowed here: the rows of
 * facts, the slices through which stored cells are found, and the calendar. So nothing else needs to know of callers.
 */
export function narrowSchema(
  schema: CubeSchema,
  conditions: readonly Condition[],
  found: readonly FactDays[],
): CubeSchema {
  const { catalog, tables } = schema;
  const rows = schema.rows.flatMap((it) => narrowRows(it, conditions) ?? []);
  const perFact = (query: (days: FactDays) => Sql): Sql => {
    const none = { fact: '', firstDay: '1970-01-01', lastDay: '1970-01-01', days: '[]' };
    return nested(found.length > 0 ? unionAll(found.map(query)) : sql`${query(none)} where false`);
  };
  const kept = new Map([
    [
      SPANS,
      perFact(
        (it) => sql`select ${it.fact} as fact, ${date(it.firstDay)} as first_day, ${date(it.lastDay)} as last_day`,
      ),
    ],
    [
      DAYS,
      perFact((it) => sql`select ${it.fact} as fact, date '1970-01-01' + unnest(cast(${it.days} as integer[])) as day`),
    ],
    [SLICES, nested(ownSlices(catalog, tables, conditions))],
  ]);
  const narrowed: Tables = {
    ...tables,
    kept: (name) => kept.get(name) ?? tables.kept(name),
    // An event that the caller cannot see must neither convert one of their rows nor take another's turn.
    model(table: StoredTable): Sql {
      const matched = rows.find(({ own }) => own.stored === table)?.matched;
      return matched
        ? nested(compileConversion(tables.model, matched.events, matched.conversion))
        : tables.model(table);
    },
  };
  kept.set(PERIODS, nested(compilePeriods(narrowed, catalog.calendar).query));
  return { ...schema, rows, tables: narrowed };
}

/** Undefined for a fact that lacks one of the dimensions. */
function narrowRows(rows: FactRows, conditions: readonly Condition[]): FactRows | undefined {
  if (rows.matched) {
    const events = rows.matched.events.map((it) => narrowRows(it, conditions));
    if (!events.every((it) => it !== undefined)) return undefined;
    return { ...rows, matched: { ...rows.matched, events: events as [FactRows] } };
  }
  const read = dimensionsIn(conditions).map((name) => rows.dimensions.get(name));
  if (!read.every((it) => it !== undefined)) return undefined;
  const tests = compileConditions(conditions, (name) => {
    const dimension = onlyWhere(rows.where, rows.dimensions.get(name) as Expression);
    return textOf(dimension.sql, dimension.type);
  });
  const tables = read.flatMap((it) => it.tables);
  return { ...rows, rowFilter: { sql: sql`(${join(tests, ' and ')})`, tables } };
}

/** The catalog lists only slicings that have all the dimensions of the conditions. */
function ownSlices({ facts }: Catalog, tables: Tables, conditions: readonly Condition[]): Sql {
  const tests = [...new Set(facts.flatMap(({ builtSlicings }) => builtSlicings))].map(
    (slicing) => sql`(slicing = ${slicing} and ${join(compileConditions(conditions, textIn(slicing)), ' and ')})`,
  );
  return select({ columns: plain('*'), from: tables.kept(SLICES), where: [join([raw('false'), ...tests], ' or ')] });
}
