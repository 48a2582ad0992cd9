import type { Calendar } from '../../catalog/calendar.js';
import type { Conversion } from '../../catalog/catalog.js';
import { compileConversion, ENTITY, MOMENT, stepName } from '../../compiler/kinds/conversion.js';
import { dayOf, type Expression, type FactRows, type Measure, onlyWhere } from '../../compiler/rows/fact-rows.js';
import { conversionRowsName } from '../../compiler/schema.js';
import { groupBy } from '../../planner/group-by.js';
import type { ConversionDefinition, MetricDefinition } from '../../project/definitions.js';
import { keyKind } from '../../sql/column-type.js';
import { qualified, raw, type Sql, sql } from '../../sql/sql.js';
import { asSqlError } from '../../warehouse/sql-error.js';
import type { Workshop } from '../workshop.js';
import type { BoundFact } from './bind-fact.js';
import { flatten, freeze, keepTable } from './keep-rows.js';
import { isSelfContained } from './self-contained.js';

interface BoundStep {
  readonly rows: FactRows;
  readonly entity: Expression;
  readonly where: Expression | undefined;
  /** Whether its SQL, or its fact's, could give other values later. */
  readonly canChange: boolean;
}

/** Finds the rows of a metric's fact that converted, and keeps them as rows of their own for the metric to aggregate. */
export async function bindConversion(
  workshop: Workshop,
  calendar: Calendar,
  facts: readonly BoundFact[],
  metric: MetricDefinition,
  conversion: Conversion,
): Promise<FactRows | undefined> {
  const { problems } = workshop;
  const definition = metric.conversion as ConversionDefinition;
  const factNamed = (name = metric.fact): BoundFact => facts.find(({ rows }) => rows.name === name?.text) as BoundFact;
  const own = factNamed().written;
  const measure = own.measures.get(metric.name.text) as Measure;
  const first: BoundStep = {
    rows: own,
    entity: measure.keys[0] as Expression,
    where: measure.where,
    canChange: factNamed().rows !== own,
  };

  const before = problems.count;
  const steps = [first];
  for (const step of definition.steps) {
    const { bind, written: rows, rows: scanned } = factNamed(step.fact);
    const entity = await bind(step.entity ?? definition.entity, '"entity"', 'value');
    const where = await bind(step.where, '"where"', 'condition');
    if (entity && keyKind(entity.type) !== keyKind(first.entity.type)) {
      const message = `This step's entity is ${entity.type.name}, and cannot be matched with the first one's ${first.entity.type.name}.`;
      problems.add(step.entity?.placeOf() ?? step.place, message, 'Cast one of them.');
    } else if (entity)
      steps.push({ rows, entity, where, canChange: scanned !== rows || entity.canChange || !!where?.canChange });
  }
  const families = steps.map(({ rows }) => rows.anchorDate.type.family);
  if (families.includes('date') && conversion.within.unit === 'second') {
    problems.add(
      definition.within?.placeOf() ?? definition.place,
      'A step has dates without times, so "within" must be in days or longer.',
    );
  }
  if (problems.count > before) return undefined;

  // A date has no time of day, and read as midnight it would come before everything else on its day.
  const momentOf = (anchor: Expression): Sql =>
    families.includes('date')
      ? dayOf(anchor, calendar.timezone)
      : sql`cast(${anchor.sql} as ${raw(families.includes('instant') ? 'timestamptz' : 'timestamp')})`;
  const name = conversionRowsName(metric.name.text);
  const flat = flatten({ ...own, measures: new Map([[metric.name.text, measure]]) }, name);
  try {
    const events: FactRows[] = [];
    for (const group of groupBy(steps, ({ rows, entity }) => [rows.name, entity.sql.text])) {
      const [{ rows, entity }] = group;
      const conditionOf = (step: BoundStep): Sql =>
        !group.includes(step) ? raw('false') : step.where ? onlyWhere(rows.where, step.where).sql : raw('true');
      const columns: (readonly [string, Sql])[] = [
        [ENTITY, onlyWhere(rows.where, entity).sql],
        [MOMENT, momentOf(onlyWhere(rows.where, rows.anchorDate))],
        ...steps.map((step, index) => [stepName(index), conditionOf(step)] as const),
        ...(events.length === 0 ? flat.values : []),
      ];
      // Only the SQL of these is ever read.
      const details = new Map(columns.map(([column, value]) => [column, { ...entity, sql: value, isColumn: false }]));
      const part = { ...rows, name: `${name} ${events.length + 1}`, details, measures: new Map() };
      const canRunLater = !group.some(({ canChange }) => canChange) && (await isSelfContained(workshop, part));
      events.push(canRunLater ? part : await freeze(workshop, part));
    }
    await keepTable(workshop, name, compileConversion(qualified, events as [FactRows], conversion));
    return { ...flat.rows, matched: { events: events as [FactRows], conversion } };
  } catch (error) {
    return problems.add(definition.place, `The SQL of a step fails on a row: ${asSqlError(error).parts[0]}`);
  }
}
