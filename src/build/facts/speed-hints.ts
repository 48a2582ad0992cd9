// What the data is like. These only choose between exact queries, so a wrong guess costs time and nothing else.
import type { BaseMetric, Catalog } from '../../catalog/catalog.js';
import { type FactRows, fromClause, type Lookup, type Measure, onlyWhere } from '../../compiler/rows/fact-rows.js';
import { nested, select } from '../../sql/select.js';
import { qualified, sql } from '../../sql/sql.js';
import type { Workshop } from '../workshop.js';
import type { BoundExpression } from './expression-binder.js';
import type { FactScope } from './fact-scope.js';

/** Coding a joined table's text pays only if each of its rows is looked up several times. */
const FEWEST_USES_PER_ROW = 4;
const SAMPLED_ROWS = 1_000_000;

export function lookupsIn(dimensions: ReadonlyMap<string, BoundExpression>, { own }: FactScope): Lookup[] {
  return [...dimensions].flatMap(([dimension, expression]) => {
    const mention = expression.isColumn ? expression.mentions[0] : undefined;
    if (mention?.column.type.name !== 'VARCHAR') return [];
    const { table, column } = mention;
    const isWorthCoding = table !== own && table.rowCount * FEWEST_USES_PER_ROW <= own.rowCount;
    return isWorthCoding ? { dimension, alias: table.alias, column: column.name } : [];
  });
}

/** Marks the distinct counts and retention metrics whose values come twice a day or more. */
export async function withRepeats({ database }: Workshop, catalog: Catalog, rows: FactRows): Promise<FactRows> {
  const measures = new Map<string, Measure>(rows.measures);
  for (const [name, measure] of rows.measures) {
    const { aggregate, selection } = catalog.metric(name) as BaseMetric;
    const isDistinct = aggregate === 'count_distinct' && !selection;
    const value = selection?.kind === 'retention' ? measure.keys[0] : isDistinct && measure.value;
    if (!value) continue;
    const sample = select({
      columns: [sql`hash(${value.sql}, cast(${rows.anchorDate.sql} as date)) as sighting`],
      from: fromClause(qualified, rows, [rows.where, rows.anchorDate, value, measure.where]),
      where: [rows.where?.sql, measure.where && onlyWhere(rows.where, measure.where).sql],
      limit: SAMPLED_ROWS,
    });
    const repeats = await database.count(sql`select count(*) / approx_count_distinct(sighting) from ${nested(sample)}`);
    measures.set(name, { ...measure, repeatsDaily: repeats >= 2 });
  }
  return { ...rows, measures };
}
