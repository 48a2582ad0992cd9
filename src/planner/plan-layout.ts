import type { BaseMetric, Catalog, FormulaMetric, Metric } from '../catalog/catalog.js';
import { dependencyOrder } from '../catalog/dependency-order.js';
import { GRAINS } from '../catalog/grain.js';
import type { Frame } from './frame.js';

/** The cube of base metrics that read the same rows, at every grain, as exact partial aggregates. */
export interface BaseTable {
  readonly name: string;
  readonly fact: string;
  readonly metrics: readonly string[];
}

/** The finished values of formulas that are computed together, from one join of their operands. */
export interface FormulaTable {
  readonly name: string;
  readonly frame: Frame;
  readonly metrics: readonly string[];
}

/** Which table holds each metric. */
export interface Layout {
  readonly bases: readonly BaseTable[];
  readonly formulas: readonly FormulaTable[];
}

// Sharing a join saves work only up to a point: every formula pays for the rows of all the operands.
const MOST_JOINED_TABLES = 12;
const MOST_FORMULAS = 64;

/** The base metrics under some metrics, in the order they are first named. */
export function basesOf(catalog: Catalog, metrics: readonly Metric[]): BaseMetric[] {
  const all = dependencyOrder(metrics, (metric) => metric.inputs.map((name) => catalog.metric(name)));
  return all.filter((metric) => metric.kind === 'base');
}

/** The layout of a whole build, which shares all the work that it can. */
export function planLayout(catalog: Catalog): Layout {
  const baseMetrics = catalog.metrics.filter((metric) => metric.kind === 'base');
  const bases = groupBy(baseMetrics, ({ fact, where }) => [fact, where]).map((metrics) => baseTable(metrics));
  const tableOf = new Map(bases.flatMap((table) => table.metrics.map((name) => [name, table])));
  const formulaMetrics = catalog.metrics.filter((metric) => metric.kind === 'formula');
  const formulas = groupBy(formulaMetrics, ({ facts, whenEmpty }) => [facts, whenEmpty === 'varies']).flatMap(
    (group) => {
      const batches: { metrics: [FormulaMetric, ...FormulaMetric[]]; operands: Set<unknown> }[] = [];
      for (const metric of group) {
        const own = basesOf(catalog, [metric]).map(({ name }) => tableOf.get(name));
        const last = batches.at(-1);
        const operands = new Set([...(last?.operands ?? []), ...own]);
        if (
          last &&
          last.metrics.length < MOST_FORMULAS &&
          operands.size <= Math.max(MOST_JOINED_TABLES, last.operands.size)
        ) {
          last.metrics.push(metric);
          last.operands = operands;
        } else batches.push({ metrics: [metric], operands: new Set(own) });
      }
      return batches.map(({ metrics }) => formulaTable(metrics));
    },
  );
  return { bases, formulas };
}

/** The layout of one metric with nothing shared, which is the easiest to read. */
export function planAlone(catalog: Catalog, metric: Metric): Layout {
  return {
    bases: basesOf(catalog, [metric]).map((base) => baseTable([base])),
    formulas: metric.kind === 'formula' ? [formulaTable([metric])] : [],
  };
}

function baseTable(metrics: readonly [BaseMetric, ...BaseMetric[]]): BaseTable {
  return { name: `${metrics[0].name} cube`, fact: metrics[0].fact, metrics: metrics.map(({ name }) => name) };
}

function formulaTable(metrics: readonly [FormulaMetric, ...FormulaMetric[]]): FormulaTable {
  const grains = GRAINS.filter((grain) => metrics.some((metric) => metric.builtGrains.includes(grain)));
  const frame = { facts: metrics[0].facts, grains, slicings: metrics[0].builtSlicings };
  return { name: `${metrics[0].name} cube`, frame, metrics: metrics.map(({ name }) => name) };
}

export function groupBy<Item>(items: Iterable<Item>, keyOf: (item: Item) => unknown): [Item, ...Item[]][] {
  const groups = new Map<string, [Item, ...Item[]]>();
  for (const item of items) {
    const key = JSON.stringify(keyOf(item));
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return [...groups.values()];
}
