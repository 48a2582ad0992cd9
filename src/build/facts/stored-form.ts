import { type FactRows, mapExpressions } from '../../compiler/rows/fact-rows.js';

/** A fact's rows without what was only there to check them: the user's files, and the columns of its tables. */
export function storedForm(rows: FactRows): FactRows {
  return {
    ...mapExpressions(rows, ({ sql, type, columns, tables, isColumn }) => ({ sql, type, columns, tables, isColumn })),
    own: { alias: rows.own.alias, stored: rows.own.stored },
    joins: rows.joins.map(({ alias, stored, isAsOf, on, needs }) => ({ alias, stored, isAsOf, on, needs })),
    matched: rows.matched && { ...rows.matched, events: rows.matched.events.map(storedForm) as [FactRows] },
  };
}
