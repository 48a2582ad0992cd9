import type { Located } from '../diagnostics/place.js';
import type { YamlValue } from './yaml-value.js';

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
}

export interface FactDefinition extends Described {
  readonly model: Located | undefined;
  readonly anchorDate: Located | undefined;
  readonly where: Located | undefined;
  readonly joins: readonly JoinDefinition[];
  readonly dimensions: readonly DimensionDefinition[];
  readonly grains: readonly Located[] | undefined;
  readonly slices: readonly (readonly Located[])[] | undefined;
}

export interface MetricDefinition extends Described {
  readonly format: string | undefined;
  readonly formula: Located | undefined;
  readonly fact: Located | undefined;
  readonly agg: Located | undefined;
  readonly expr: Located | undefined;
  readonly where: Located | undefined;
}

export interface Definitions {
  readonly facts: readonly FactDefinition[];
  readonly metrics: readonly MetricDefinition[];
}

const DESCRIBED = ['name', 'label', 'description'] as const;

export function readDefinitions(root: YamlValue): Definitions {
  const { facts, metrics } = root.fields(['facts', 'metrics']);
  return {
    facts: facts.list().flatMap((fact) => readFact(fact) ?? []),
    metrics: metrics.list().flatMap((metric) => readMetric(metric) ?? []),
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
    dimensions: fields.dimensions.entries().map(({ key, value: dimension }) => readDimension(key, dimension)),
    grains: fields.grains.isGiven ? texts(fields.grains) : undefined,
    slices: fields.slices.isGiven ? fields.slices.list().map(texts) : undefined,
  };
}

function readJoin(value: YamlValue): JoinDefinition {
  const fields = value.fields(['model', 'as', 'from', 'keys']);
  return {
    model: fields.model.required('A join'),
    alias: fields.as.text(),
    from: fields.from.text(),
    keys: fields.keys.entries().map(({ key, value: right }) => ({ left: key, right: right.text() ?? key })),
  };
}

/** A dimension without SQL is the column of the same name. */
function readDimension(name: Located, value: YamlValue): DimensionDefinition {
  if (!value.isMap) return { name, label: undefined, description: undefined, expr: value.text() ?? name };
  const fields = value.fields(['expr', 'label', 'description']);
  return { ...describe(name, fields), expr: fields.expr.text() ?? name };
}

function readMetric(value: YamlValue): MetricDefinition | undefined {
  const fields = value.fields(
    [...DESCRIBED, 'format', 'formula', 'fact', 'agg', 'expr', 'where'],
    ['percentile', 'snapshot', 'snapshot_by'],
  );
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
  };
}

function describe(name: Located, fields: Record<'label' | 'description', YamlValue>): Described {
  return { name, label: fields.label.text()?.text.trim(), description: fields.description.text()?.text.trim() };
}

function texts(list: YamlValue): Located[] {
  return list.list().flatMap((item) => item.text() ?? []);
}
