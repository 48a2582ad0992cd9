import type { Calendar } from '../../catalog/calendar.js';
import type { Conversion } from '../../catalog/catalog.js';
import { compileConversion, type Events } from '../../compiler/kinds/conversion.js';
import { dayOf, type Expression, type FactRows, type Measure, onlyWhere } from '../../compiler/rows/fact-rows.js';
import { conversionRowsName } from '../../compiler/schema.js';
import { groupBy } from '../../planner/group-by.js';
import type { ConversionDefinition, MetricDefinition } from '../../project/definitions.js';
import { keyKind } from '../../sql/column-type.js';
import { raw, type Sql, sql } from '../../sql/sql.js';
import { asSqlError } from '../../warehouse/sql-error.js';
import type { Workshop } from '../workshop.js';
import type { BoundFact } from './bind-fact.js';
import { allJoined } from './fact-scope.js';
import { flatten, keepTable } from './keep-rows.js';

interface BoundStep {
  readonly rows: FactRows;
  readonly entity: Expression;
  readonly where: Expression | undefined;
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
  const first: BoundStep = { rows: own, entity: measure.keys[0] as Expression, where: measure.where };

  const before = problems.count;
  const steps = [first];
  for (const step of definition.steps) {
    const { bind, written: rows } = factNamed(step.fact);
    const entity = await bind(step.entity ?? definition.entity, '"entity"', 'value');
    const where = await bind(step.where, '"where"', 'condition');
    if (entity && keyKind(entity.type) !== keyKind(first.entity.type)) {
      const message = `This step's entity is ${entity.type.name}, and cannot be matched with the first one's ${first.entity.type.name}.`;
      problems.add(step.entity?.placeOf() ?? step.place, message, 'Cast one of them.');
    } else if (entity) steps.push({ rows, entity, where });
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
  const events = groupBy(steps, ({ rows, entity }) => [rows.name, entity.sql.text]).map((group): Events => {
    const [{ rows, entity }] = group;
    const conditionOf = (step: BoundStep): Sql => (step.where ? onlyWhere(rows.where, step.where).sql : raw('true'));
    return {
      from: allJoined(rows),
      where: rows.where?.sql,
      entity: onlyWhere(rows.where, entity).sql,
      moment: momentOf(onlyWhere(rows.where, rows.anchorDate)),
      steps: steps.map((step) => (group.includes(step) ? conditionOf(step) : raw('false'))),
    };
  });
  const name = conversionRowsName(metric.name.text);
  const flat = flatten({ ...own, measures: new Map([[metric.name.text, measure]]) }, name);
  try {
    await keepTable(workshop, name, compileConversion(events as [Events, ...Events[]], flat.values, conversion));
    return flat.rows;
  } catch (error) {
    return problems.add(definition.place, `The SQL of a step fails on a row: ${asSqlError(error).parts[0]}`);
  }
}
