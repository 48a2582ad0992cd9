import type { YamlValue } from '../../project/yaml-value.js';
import { LeftOut } from '../findings.js';
import { dimensionOf, entityOf, lowered, measureOf, nonAdditiveOf, simpleOf } from './elements.js';
import type { Dimension, Entity, Manifest, SemanticModel } from './manifest.js';
import { Reader, type Reading } from './reader.js';

const NAME = String.raw`\s*['"]([^'"]+)['"]\s*`;
const RELATION = new RegExp(String.raw`^\s*(?:\{\{\s*)?(ref|source)\s*\(${NAME}(?:,${NAME})?\)\s*(?:\}\}\s*)?$`);

/** An item of `semantic_models`. */
export function readSemanticModel(reading: Reading, value: YamlValue, manifest: Manifest): void {
  const reader = new Reader(reading, 'semantic model', value);
  const keys = reader.own(['model', 'defaults', 'primary_entity', 'entities', 'dimensions', 'measures']);
  const model: SemanticModel = {
    relation: readRelation(reader, keys.model),
    primaryEntity: reader.text(keys.primary_entity)?.text.toLowerCase(),
    defaultTime: reader.text(reader.keys(keys.defaults, ['agg_time_dimension']).agg_time_dimension),
    entities: keys.entities.list().map((item) => readEntity(reading, item)),
    dimensions: keys.dimensions.list().map((item) => readDimension(reading, item)),
    ...lowered(reader.named()),
  };
  manifest.models.push(model);
  for (const item of keys.measures.list()) readMeasure(reading, item, model, manifest);
}

function readRelation(reader: Reader, value: YamlValue): string {
  // ref() is not for the renderer of YAML, even where it stands in braces.
  const [, call, first = '', second] =
    RELATION.exec(value.text()?.text ?? '') ?? RELATION.exec(reader.required(value).text) ?? [];
  if (call === 'ref') return second ?? first;
  if (call && second) return `${first}.${second}`;
  reader.refuse(new LeftOut('Its "model" is not a ref() or source() of plain names, without a version.', value.place));
  return '';
}

export function readEntity(reading: Reading, value: YamlValue): Entity {
  const reader = new Reader(reading, 'entity', value);
  // MetricFlow does nothing with a role.
  const { type, expr } = reader.own(['type', 'expr', 'role']);
  return entityOf(reader, type, reader.sql(reader.text(expr)));
}

function readDimension(reading: Reading, value: YamlValue): Dimension {
  const reader = new Reader(reading, 'dimension', value);
  const keys = reader.own(['type', 'expr', 'is_partition', 'type_params']);
  const params = reader.keys(keys.type_params, ['time_granularity', 'validity_params']);
  const values = { ...keys, ...params, granularity: params.time_granularity };
  return dimensionOf(reader, values, reader.sql(reader.text(keys.expr)));
}

function readMeasure(reading: Reading, value: YamlValue, model: SemanticModel, manifest: Manifest): void {
  const reader = new Reader(reading, 'measure', value);
  const keys = reader.own([
    'agg',
    'expr',
    'agg_params',
    'agg_time_dimension',
    'non_additive_dimension',
    'create_metric',
    'create_metric_display_name',
  ]);
  const params = reader.keys(keys.agg_params, ['percentile', 'use_discrete_percentile', 'use_approximate_percentile']);
  const measure = measureOf(reader, model, {
    ...keys,
    percentile: params.percentile,
    isDiscrete: reader.flag(params.use_discrete_percentile) ?? false,
    isApproximate: reader.flag(params.use_approximate_percentile) ?? false,
    nonAdditive: nonAdditiveOf(reader, keys.non_additive_dimension, 'window_choice', 'window_groupings'),
  });
  manifest.measures.push(measure);
  if (!reader.flag(keys.create_metric)) return;
  manifest.impliedMetrics.push({
    ...reader.named(),
    label: reader.text(keys.create_metric_display_name)?.text ?? measure.label,
    calculation: simpleOf(reader, measure),
    filters: [],
    fill: undefined,
    differences: [],
  });
}
