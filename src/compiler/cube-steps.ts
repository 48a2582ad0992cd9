import type { Metric } from '../catalog/catalog.js';
import { nested, plain, type Step, select, withSteps } from '../sql/select.js';
import type { Sql } from '../sql/sql.js';
import { type Chain, compileWindowedTables } from './base-tables.js';
import { compileDays, compilePeriods, compileSpans } from './calendar.js';
import { compileCubeRows } from './cube-rows.js';
import { compileFormulas } from './formulas/formula-query.js';
import type { FactRows } from './rows/fact-rows.js';
import { compileFact, type FactSteps } from './rows/fact-steps.js';
import { type CubeSchema, factRows, metricsOf } from './schema.js';
import { compileSlices } from './slices.js';

/** The steps that follow the scans, alike for a build and for a question. */
export interface ValueSteps {
  readonly windowed: readonly Chain[];
  readonly formulas: readonly Step[];
}

/** Everything that makes a cube. A build runs these; `compileMetric` prints them. */
export interface CubeSteps extends ValueSteps {
  readonly facts: readonly FactSteps[];
  /** Each needs the one before. */
  readonly calendar: readonly Step[];
  readonly slices: Step;
}

export function compileValues(schema: CubeSchema): ValueSteps {
  return {
    windowed: compileWindowedTables(schema),
    formulas: schema.layout.formulas.map((table) => compileFormulas(schema, table)),
  };
}

/** `scanned` may stand in for a fact's rows with a form of them that is quicker to group. */
export function compileCube(schema: CubeSchema, scanned: readonly FactRows[] = []): CubeSteps {
  const { catalog, layout, tables } = schema;
  const names = new Set(
    layout.bases.flatMap((table) => [table.fact, ...metricsOf(schema, table).flatMap(({ stepFacts }) => stepFacts)]),
  );
  const read = catalog.facts.filter(({ name }) => names.has(name));
  const facts = read.map(({ name, builtSlicings }) =>
    compileFact(schema, scanned.find((it) => it.name === name) ?? factRows(schema, name), builtSlicings),
  );
  const days = facts.map(({ rowCounts }) =>
    select({ columns: plain('fact', 'day'), from: nested(rowCounts), where: plain('day is not null') }),
  );
  return {
    facts,
    calendar: [compileDays(tables, days), compileSpans(tables), compilePeriods(tables, catalog.calendar)],
    slices: compileSlices(
      tables,
      read.map(({ name }) => name),
      facts.map(({ slices }) => slices),
    ),
    ...compileValues(schema),
  };
}

/** All the steps of a cube, each after those that it needs. */
export function stepsInOrder(schema: CubeSchema, needsCalendar: boolean): Step[] {
  const { facts, calendar, slices, windowed, formulas } = compileCube(schema);
  return [
    ...facts.map((fact) => fact.scan),
    slices,
    ...facts.flatMap((fact) => [...fact.rollUps, ...fact.bases]),
    ...(needsCalendar ? calendar : []),
    ...windowed.flat(),
    ...formulas,
  ];
}

/** One query from the project's models to a metric's rows in the shared schema. */
export function compileMetric(schema: CubeSchema, metric: Metric): Sql {
  const needsCalendar = metric.uses.length > 0 || metric.whenEmpty === 'varies';
  return withSteps(stepsInOrder(schema, needsCalendar), compileCubeRows(schema, metric));
}
