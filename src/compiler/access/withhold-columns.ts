import type { Grant } from '../../policy/access.js';
import type { Expression, FactRows } from '../rows/fact-rows.js';

/** The rows of facts without whatever drill-through would show of hidden dimensions and metrics. */
export function withholdColumns(all: readonly FactRows[], { hiddenDimensions, hiddenMetrics }: Grant): FactRows[] {
  const readerOf = (hidden: readonly (Expression | undefined)[]): ((it: Expression | undefined) => boolean) => {
    const columns = new Set(hidden.flatMap((it) => it?.columns ?? []));
    return (expression) => expression?.columns.some((column) => columns.has(column)) ?? false;
  };
  const measures = all.flatMap((rows) => hiddenMetrics.flatMap((name) => rows.measures.get(name) ?? []));
  const showsMetric = readerOf(measures.flatMap(({ value, where }) => [value, where]));
  const showsDimension = readerOf(all.flatMap((rows) => hiddenDimensions.map((name) => rows.dimensions.get(name))));
  return all.map((rows) => ({
    ...rows,
    dimensions: new Map([...rows.dimensions].filter(([name]) => !hiddenDimensions.includes(name))),
    details: new Map([...rows.details].filter(([, it]) => !showsDimension(it) && !showsMetric(it))),
    measures: new Map(
      [...rows.measures].map(([name, it]) => [name, { ...it, isPrivate: [it.value, ...it.keys].some(showsDimension) }]),
    ),
  }));
}
