import type { Located, Place } from '../diagnostics/place.js';
import { type MetricTestDefinition, readMetricTest } from './metric-tests.js';
import type { Entry, YamlValue } from './yaml-value.js';

// Definitions are what the YAML says. A required part that is missing has been reported and is
// undefined here, so that the rest of the definition can still be checked.

export interface Described {
  readonly name: Located;
  readonly label: string | undefined;
  readonly description: string | undefined;
}

export interface DimensionDefinition extends Described {
  readonly expr: Located;
}

export interface JoinDefinition {
  readonly model: Located | undefined;
  readonly alias: Located | undefined;
  readonly from: Located | undefined;
  readonly keys: readonly { readonly left: Located; readonly right: Located }[];
  readonly validFrom: Located | undefined;
  readonly validTo: Located | undefined;
  readonly validThrough: Located | undefined;
}

export interface FactDefinition extends Described {
  readonly model: Located | undefined;
  readonly anchorDate: Located | undefined;
  readonly where: Located | undefined;
  readonly joins: readonly JoinDefinition[];
  readonly dimensions: readonly DimensionDefinition[];
  readonly details: readonly DimensionDefinition[] | undefined;
  readonly grains: readonly Located[] | undefined;
  readonly slices: readonly (readonly Located[])[] | undefined;
}

export interface StepDefinition {
  readonly place: Place;
  readonly fact: Located | undefined;
  readonly entity: Located | undefined;
  readonly where: Located | undefined;
}

export interface ConversionDefinition {
  readonly place: Place;
  readonly entity: Located | undefined;
  readonly within: Located | undefined;
  readonly steps: readonly StepDefinition[];
}

export interface RetentionDefinition {
  readonly place: Place;
  readonly entity: Located | undefined;
  readonly cohort: Located | undefined;
  readonly value: Located | undefined;
  readonly after: Located | undefined;
  readonly amount: Located | undefined;
  readonly balance: Located | undefined;
}

export interface MetricDefinition extends Described {
  readonly format: string | undefined;
  readonly formula: Located | undefined;
  readonly fact: Located | undefined;
  readonly agg: Located | undefined;
  readonly expr: Located | undefined;
  readonly where: Located | undefined;
  readonly percentile: Located | undefined;
  readonly snapshot: Located | undefined;
  readonly snapshotBy: readonly Located[];
  readonly conversion: ConversionDefinition | undefined;
  readonly retention: RetentionDefinition | undefined;
}

export interface Definitions {
  readonly facts: readonly FactDefinition[];
  readonly metrics: readonly MetricDefinition[];
  readonly metricTests: readonly MetricTestDefinition[];
}

const DESCRIBED = ['name', 'label', 'description'] as const;

export function readDefinitions(root: YamlValue): Definitions {
  const { facts, metrics, tests } = root.fields(['facts', 'metrics', 'tests']);
  return {
    facts: facts.list().flatMap((fact) => readFact(fact) ?? []),
    metrics: metrics.list().flatMap((metric) => readMetric(metric) ?? []),
    metricTests: tests.list().flatMap((test) => readMetricTest(test) ?? []),
  };
}

function readFact(value: YamlValue): FactDefinition | undefined {
  const fields = value.fields([
    ...DESCRIBED,
    'model',
    'anchor_date',
    'where',
    'joins',
    'dimensions',
    'details',
    'grains',
    'slices',
  ]);
  const name = fields.name.required('A fact');
  if (!name) return undefined;
  return {
    ...describe(name, fields),
    model: fields.model.required(`Fact "${name.text}"`),
    anchorDate: fields.anchor_date.required(`Fact "${name.text}"`),
    where: fields.where.text(),
    joins: fields.joins.list().map(readJoin),
    dimensions: fields.dimensions.entries().map(readDimension),
    details: fields.details.isGiven ? fields.details.entries().map(readDimension) : undefined,
    grains: fields.grains.isGiven ? fields.grains.texts() : undefined,
    slices: fields.slices.isGiven ? fields.slices.list().map((slice) => slice.texts()) : undefined,
  };
}

function readJoin(value: YamlValue): JoinDefinition {
  const fields = value.fields(['model', 'as', 'from', 'keys', 'valid_from', 'valid_to', 'valid_through']);
  return {
    model: fields.model.required('A join'),
    alias: fields.as.text(),
    from: fields.from.text(),
    keys: fields.keys.entries().map(({ key, value: right }) => ({ left: key, right: right.text() ?? key })),
    validFrom: fields.valid_from.text(),
    validTo: fields.valid_to.text(),
    validThrough: fields.valid_through.text(),
  };
}

/** A dimension without SQL is the column of the same name. */
function readDimension({ key: name, value }: Entry): DimensionDefinition {
  if (!value.isMap) return { name, label: undefined, description: undefined, expr: value.text() ?? name };
  const fields = value.fields(['expr', 'label', 'description']);
  return { ...describe(name, fields), expr: fields.expr.text() ?? name };
}

function readMetric(value: YamlValue): MetricDefinition | undefined {
  const fields = value.fields([
    ...DESCRIBED,
    'format',
    'formula',
    'fact',
    'agg',
    'expr',
    'where',
    'percentile',
    'snapshot',
    'snapshot_by',
    'conversion',
    'retention',
  ]);
  const name = fields.name.required('A metric');
  if (!name) return undefined;
  const expr = fields.expr.text();
  return {
    ...describe(name, fields),
    format: fields.format.text()?.text,
    formula: fields.formula.text(),
    fact: fields.fact.text(),
    agg: fields.agg.text(),
    expr: expr?.text.trim() === '*' ? undefined : expr,
    where: fields.where.text(),
    percentile: fields.percentile.text(),
    snapshot: fields.snapshot.text(),
    snapshotBy: fields.snapshot_by.texts(),
    conversion: fields.conversion.isGiven ? readConversion(fields.conversion) : undefined,
    retention: fields.retention.isGiven ? readRetention(fields.retention) : undefined,
  };
}

function readConversion(value: YamlValue): ConversionDefinition {
  const fields = value.fields(['entity', 'within', 'steps']);
  return {
    place: value.place,
    entity: fields.entity.required('A conversion'),
    within: fields.within.required('A conversion'),
    steps: fields.steps.list().map((step) => {
      const { fact, entity, where } = step.fields(['fact', 'entity', 'where']);
      return { place: step.place, fact: fact.text(), entity: entity.text(), where: where.text() };
    }),
  };
}

function readRetention(value: YamlValue): RetentionDefinition {
  const fields = value.fields(['entity', 'cohort', 'value', 'after', 'amount', 'balance']);
  return {
    place: value.place,
    entity: fields.entity.required('Retention'),
    cohort: fields.cohort.required('Retention'),
    value: fields.value.required('Retention'),
    after: fields.after.text(),
    amount: fields.amount.text(),
    balance: fields.balance.text(),
  };
}

function describe(name: Located, fields: Record<'label' | 'description', YamlValue>): Described {
  return { name, label: fields.label.text()?.text.trim(), description: fields.description.text()?.text.trim() };
}
