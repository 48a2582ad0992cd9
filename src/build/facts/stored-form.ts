import type { Expression, FactRows, FactTable } from '../../compiler/rows/fact-rows.js';

/** A fact's rows without what was only there to check them: the user's files, and the columns of its tables. */
export function storedForm(rows: FactRows): FactRows {
  const bare = ({ sql, type, columns, tables, isColumn }: Expression): Expression => ({
    sql,
    type,
    columns,
    tables,
    isColumn,
  });
  const each = (named: FactRows['dimensions']): Map<string, Expression> =>
    new Map([...named].map(([name, it]) => [name, bare(it)]));
  const tableOf = ({ alias, stored }: FactTable): FactTable => ({ alias, stored });
  return {
    name: rows.name,
    own: tableOf(rows.own),
    joins: rows.joins.map((join) => ({ ...tableOf(join), isAsOf: join.isAsOf, on: join.on, needs: join.needs })),
    where: rows.where && bare(rows.where),
    anchorDate: bare(rows.anchorDate),
    dimensions: each(rows.dimensions),
    lookups: rows.lookups,
    details: each(rows.details),
    measures: new Map(
      [...rows.measures].map(([name, { value, where, keys, repeatsDaily }]) => [
        name,
        { value: value && bare(value), where: where && bare(where), keys: keys.map(bare), repeatsDaily },
      ]),
    ),
  };
}
