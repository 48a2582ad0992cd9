import { GRAINS } from '../../catalog/grain.js';
import type { Located } from '../../diagnostics/place.js';
import type { YamlValue } from '../../project/yaml-value.js';
import {
  AGGREGATIONS,
  type Calculation,
  type Dimension,
  ENTITY_TYPES,
  type Entity,
  type Measure,
  type Named,
  type NonAdditive,
  PARTS_OF_A_DAY,
  type SemanticModel,
} from './manifest.js';
import type { Reader } from './reader.js';

// The parts of a semantic model. dbt's two layouts keep the same values under different keys, so callers find them.

interface DimensionValues {
  readonly type: YamlValue;
  readonly granularity: YamlValue;
  readonly is_partition?: YamlValue;
  readonly validity_params?: YamlValue;
}

interface MeasureValues {
  readonly agg: YamlValue;
  readonly expr: YamlValue;
  readonly agg_time_dimension: YamlValue;
  readonly percentile: YamlValue;
  readonly isDiscrete: boolean;
  readonly isApproximate: boolean;
  readonly nonAdditive: NonAdditive | undefined;
}

/** MetricFlow ignores the letter case of all names but those of metrics. */
export function lowered(named: Named): Named {
  return { ...named, name: named.name.toLowerCase() };
}

export function entityOf(reader: Reader, type: YamlValue, expr: Located): Entity {
  const chosen = reader.choice(reader.required(type), 'type of entity', ENTITY_TYPES) ?? 'foreign';
  return { ...lowered(reader.named()), kind: 'entity', type: chosen, expr };
}

export function dimensionOf(reader: Reader, values: DimensionValues, expr: Located): Dimension {
  const isTime = reader.choice(reader.required(values.type), 'type of dimension', ['categorical', 'time']) === 'time';
  const validity = values.validity_params && reader.keys(values.validity_params, ['is_start', 'is_end']);
  const edge =
    validity && (reader.flag(validity.is_start) ? 'start' : reader.flag(validity.is_end) ? 'end' : undefined);
  return {
    ...lowered(reader.named()),
    kind: 'dimension',
    expr,
    granularity: isTime
      ? reader.choice(reader.required(values.granularity), 'granularity', [...PARTS_OF_A_DAY, ...GRAINS])
      : undefined,
    isPartition: (values.is_partition && reader.flag(values.is_partition)) ?? false,
    validity: edge,
  };
}

export function nonAdditiveOf<Key extends string>(
  reader: Reader,
  value: YamlValue,
  choiceKey: Key,
  entitiesKey: Key,
): NonAdditive | undefined {
  if (!value.isGiven) return undefined;
  const keys = reader.keys(value, ['name', choiceKey, entitiesKey]);
  return {
    dimension: reader.required(keys.name),
    edge: reader.choice(reader.required(keys[choiceKey]), choiceKey, ['min', 'max']) === 'min' ? 'first' : 'last',
    entities: keys[entitiesKey].list().flatMap((item) => reader.text(item) ?? []),
  };
}

export function measureOf(reader: Reader, model: SemanticModel, values: MeasureValues): Measure {
  const agg = reader.choice(reader.required(values.agg), 'agg', AGGREGATIONS) ?? 'sum';
  const percentile = agg === 'percentile' ? reader.required(values.percentile) : undefined;
  if (percentile?.text && !(Number(percentile.text) >= 0 && Number(percentile.text) <= 1)) {
    reader.reading.problems.add(percentile.placeOf(), 'A percentile is a number from 0 to 1.', 'The 90th is 0.9.');
  }
  return {
    ...lowered(reader.named()),
    model,
    agg,
    expr: reader.sql(reader.text(values.expr)),
    time: reader.text(values.agg_time_dimension) ?? model.defaultTime,
    percentile,
    isDiscrete: values.isDiscrete,
    isApproximate: values.isApproximate,
    nonAdditive: values.nonAdditive,
  };
}

/** The simple metric that is nothing but its measure. */
export function simpleOf(reader: Reader, measure: Measure): Calculation {
  return { type: 'simple', inputs: [{ of: measure, name: reader.name, filters: [] }] };
}
