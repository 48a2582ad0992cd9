import type { BaseMetric, Catalog, Metric } from '../catalog/catalog.js';
import { GRAINS } from '../catalog/grain.js';
import type { Frame } from './frame.js';
import { groupBy } from './group-by.js';
import { baseTablesFor, type FormulaTable, type Layout, needsNoFormula } from './layout.js';
import { readingsOf } from './readings.js';
import { nameIn, PERIOD, type Window } from './window.js';

// Sharing a join saves work only up to a point: every formula pays for the rows of all the operands.
const MOST_JOINED_TABLES = 12;
const MOST_FORMULAS = 64;

/** The layout of a whole build, which shares all the work that it can. */
export function planLayout(catalog: Catalog): Layout {
  return layOut(catalog, catalog.metrics, (metric) => metric.sharingKey);
}

/** The layout of one metric with nothing shared, which is the easiest to read. */
export function planAlone(catalog: Catalog, metric: Metric): Layout {
  return layOut(catalog, [metric], (base) => base.name);
}

function layOut(catalog: Catalog, metrics: readonly Metric[], keyOf: (metric: BaseMetric) => string): Layout {
  const needs = metrics.flatMap((root) =>
    readingsOf(catalog, root, PERIOD).map((reading) => ({ ...reading, grains: root.builtGrains })),
  );
  const bases = baseTablesFor(needs, {
    keyOf,
    slicingsOf: (metric) => metric.builtSlicings,
    fromCube: () => undefined,
  });
  return {
    // Coarser grains cost little once days are there, and then any grain can be answered from the cube.
    bases: bases.map((table) => (table.origin.kind === 'scan' ? { ...table, grains: GRAINS } : table)),
    formulas: formulaTablesFor(
      catalog,
      metrics,
      () => PERIOD,
      (batch) => ({
        facts: batch[0].facts,
        grains: GRAINS.filter((grain) => batch.some((metric) => metric.builtGrains.includes(grain))),
        slicings: batch[0].builtSlicings,
      }),
    ),
  };
}

/** Batches the metrics that need a formula by the tables that they join. */
export function formulaTablesFor(
  catalog: Catalog,
  metrics: readonly Metric[],
  windowOf: (metric: Metric) => Window,
  frameOf: (batch: readonly [Metric, ...Metric[]]) => Frame,
): FormulaTable[] {
  const computed = metrics.filter((metric) => !needsNoFormula(metric, windowOf(metric)));
  return groupBy(computed, ({ facts, whenEmpty }) => [facts, whenEmpty === 'varies']).flatMap((group) => {
    const window = windowOf(group[0]);
    const batches: { metrics: [Metric, ...Metric[]]; operands: Set<string> }[] = [];
    for (const metric of group) {
      const own = readingsOf(catalog, metric, window).map((it) => nameIn(it.window, it.metric.sharingKey));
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
    return batches.map((batch) => ({
      name: `${batch.metrics[0].name} values`,
      frame: frameOf(batch.metrics),
      metrics: batch.metrics.map(({ name }) => name),
      window,
    }));
  });
}
