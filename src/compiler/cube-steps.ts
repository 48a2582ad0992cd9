import type { Metric } from '../catalog/catalog.js';
import { type Step, withSteps } from '../sql/select.js';
import type { Sql } from '../sql/sql.js';
import { compilePeriods, compileSpans } from './calendar.js';
import { compileCubeRows } from './cube-rows.js';
import type { FactRows } from './fact-rows.js';
import { compileFact, type FactSteps } from './fact-steps.js';
import { compileFormulas } from './formula-query.js';
import type { CubeSchema } from './schema.js';
import { compileSlices } from './slices.js';

/** Everything that makes a cube. A build runs these; `compileMetric` prints them. */
export interface CubeSteps {
  readonly facts: readonly FactSteps[];
  readonly spans: Step;
  readonly periods: Step;
  readonly slices: Step;
  readonly formulas: readonly Step[];
}

export function compileCube(schema: CubeSchema, rows: readonly FactRows[]): CubeSteps {
  const { catalog, layout, tables } = schema;
  const facts = rows
    .filter(({ name }) => layout.bases.some(({ fact }) => fact === name))
    .map((it) => compileFact(schema, it));
  return {
    facts,
    spans: compileSpans(
      tables,
      facts.map(({ span }) => span),
    ),
    periods: compilePeriods(tables),
    slices: compileSlices(tables, facts),
    formulas: layout.formulas.map((table) => {
      const metrics = table.metrics.map((name) => catalog.metric(name));
      return {
        table: tables.kept(table.name),
        purpose: metrics.map(({ name, calculation }) => `${name} = ${calculation}`).join('; '),
        query: compileFormulas(schema, metrics, table.frame),
      };
    }),
  };
}

/** One query from the project's models to a metric's rows in the shared schema. */
export function compileMetric(schema: CubeSchema, rows: readonly FactRows[], metric: Metric): Sql {
  const { facts, spans, periods, slices, formulas } = compileCube(schema, rows);
  const steps = [
    ...facts.flatMap((fact) => [fact.scan, fact.slices]),
    slices,
    ...facts.flatMap((fact) => [...fact.rollUps, ...fact.bases]),
    ...(metric.whenEmpty === 'varies' ? [spans, periods] : []),
    ...formulas,
  ];
  return withSteps(steps, compileCubeRows(schema, metric));
}
