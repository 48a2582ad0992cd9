import type { YamlValue } from '../../project/yaml-value.js';
import { LeftOut } from '../findings.js';
import { dimensionOf, entityOf, lowered } from './elements.js';
import type { Dimension, Entity, Manifest, SemanticModel } from './manifest.js';
import { readMetric } from './metrics.js';
import { Reader, type Reading } from './reader.js';
import { readEntity } from './semantic-models.js';

/** An item of `models`, which from dbt 1.12 on can be a semantic model too. Its other keys are not ours to judge. */
export function readModelEntry(reading: Reading, entry: YamlValue, manifest: Manifest): void {
  const spine = entry.get('time_spine');
  for (const grain of spine.isMap ? spine.get('custom_granularities').list() : []) {
    const { what } = new Reader(reading, 'custom granularity', grain);
    reading.findings.leftOut(grain.place, what, 'The grains here are day, week, month, quarter and year.');
  }
  const columns = entry
    .get('columns')
    .list()
    .filter((column) => column.isMap);
  const parts = [
    ...['semantic_model', 'metrics', 'derived_semantics'].map((key) => entry.get(key)),
    ...columns.flatMap((column) => [column.get('entity'), column.get('dimension')]),
  ];
  if (!parts.some((part) => part.isGiven)) return;

  const { name: modelName } = new Reader(reading, 'model', entry);
  const settings = entry.get('semantic_model');
  const reader = new Reader(reading, 'semantic model', settings, modelName);
  if (settings.isMap) {
    reader.own(['enabled']);
    reader.enabled(settings);
  } else if (!reader.flag(settings)) reader.refuse(new LeftOut('Its model does not have "semantic_model: true".'));
  reader.enabled(entry.get('config'));

  const derived = reader.keys(entry.get('derived_semantics'), ['entities', 'dimensions']);
  const model: SemanticModel = {
    relation: modelName.text,
    primaryEntity: reader.text(entry.get('primary_entity'))?.text.toLowerCase(),
    defaultTime: reader.text(entry.get('agg_time_dimension')),
    entities: [
      ...columns.flatMap((column) => readColumnEntity(reading, column) ?? []),
      ...derived.entities.list().map((item) => readEntity(reading, item)),
    ],
    dimensions: [
      ...columns.flatMap((column) => readColumnDimension(reading, column) ?? []),
      ...derived.dimensions.list().map((item) => readDerivedDimension(reading, item)),
    ],
    ...lowered(reader.named()),
    description: reader.text(entry.get('description'))?.text.trim() || undefined,
  };
  manifest.models.push(model);
  for (const item of entry.get('metrics').list()) manifest.metrics.push(readMetric(reading, item, model));
}

/** A column's `entity` or `dimension` is a map, or only its type. */
function onColumn(reading: Reading, column: YamlValue, kind: 'entity' | 'dimension') {
  const value = column.get(kind);
  if (!value.isGiven) return undefined;
  const holder = new Reader(reading, 'column', column);
  const reader = new Reader(reading, kind, value, holder.name);
  return { value, reader, expr: reader.sql(undefined, holder.name), description: holder.named().description };
}

function readColumnEntity(reading: Reading, column: YamlValue): Entity | undefined {
  const found = onColumn(reading, column, 'entity');
  if (!found) return undefined;
  const { value, reader, expr, description } = found;
  const entity = entityOf(reader, value.isMap ? reader.own(['type']).type : value, expr);
  return { ...entity, description: entity.description ?? description };
}

function readColumnDimension(reading: Reading, column: YamlValue): Dimension | undefined {
  const found = onColumn(reading, column, 'dimension');
  if (!found) return undefined;
  const { value, reader, expr, description } = found;
  const keys = value.isMap ? reader.own(['type', 'is_partition', 'validity_params']) : { type: value };
  const dimension = dimensionOf(reader, { ...keys, granularity: column.get('granularity') }, expr);
  return { ...dimension, description: dimension.description ?? description };
}

function readDerivedDimension(reading: Reading, value: YamlValue): Dimension {
  const reader = new Reader(reading, 'dimension', value);
  const keys = reader.own(['type', 'expr', 'granularity', 'is_partition', 'validity_params']);
  return dimensionOf(reader, keys, reader.sql(reader.required(keys.expr)));
}
