import type { YamlValue } from '../../project/yaml-value.js';
import { measureOf, nonAdditiveOf, simpleOf } from './elements.js';
import type { Calculation, Input, SemanticModel } from './manifest.js';
import type { Reader } from './reader.js';

export const METRIC_TYPES = ['simple', 'ratio', 'derived', 'cumulative', 'conversion'] as const;
export const METRIC_KEYS = ['type', 'filter', 'time_granularity'] as const;
type MetricType = (typeof METRIC_TYPES)[number];

const WINDOW_KEYS = ['window', 'grain_to_date', 'period_agg'] as const;
const CONVERSION_KEYS = ['entity', 'window', 'calculation', 'constant_properties'] as const;
type Values<Keys extends readonly string[]> = Record<Keys[number], YamlValue>;

/** The layout with `type_params`, in which metrics read measures. */
export function nestedCalculation(reader: Reader, type: MetricType, params: YamlValue): Calculation {
  const measure = (value: YamlValue): Input => readInput(reader, 'measure', value);
  switch (type) {
    case 'simple':
      // MetricFlow replaces a simple metric's expr with that of its measure.
      return { type, inputs: [measure(reader.keys(params, ['measure', 'expr']).measure)] };
    case 'ratio':
      return ratio(reader, reader.keys(params, ['numerator', 'denominator']));
    case 'derived': {
      const keys = reader.keys(params, ['expr', 'metrics']);
      return derived(reader, keys.expr, keys.metrics);
    }
    case 'cumulative': {
      const outer = reader.keys(params, ['measure', 'window', 'grain_to_date', 'cumulative_type_params']);
      const inner = reader.keys(outer.cumulative_type_params, WINDOW_KEYS);
      const either = (key: 'window' | 'grain_to_date'): YamlValue => (inner[key].isGiven ? inner : outer)[key];
      const keys = { ...inner, window: either('window'), grain_to_date: either('grain_to_date') };
      return cumulative(reader, keys, measure(outer.measure));
    }
    case 'conversion': {
      const inner = reader.keys(params, ['conversion_type_params']).conversion_type_params;
      const keys = reader.keys(inner, [...CONVERSION_KEYS, 'base_measure', 'conversion_measure']);
      return conversion(reader, keys, [measure(keys.base_measure), measure(keys.conversion_measure)]);
    }
  }
}

/** The layout of dbt 1.12, in which a simple metric is its own measure. */
export function flatCalculation(reader: Reader, type: MetricType, model?: SemanticModel): Calculation | undefined {
  const own = <Key extends string>(...keys: Key[]): Record<Key, YamlValue> =>
    reader.own([...METRIC_KEYS, 'hidden', 'fill_nulls_with', 'join_to_timespine', ...keys]);
  const metric = (value: YamlValue): Input => readInput(reader, 'metric', value);
  switch (type) {
    case 'simple': {
      if (!model) {
        const message = `The ${reader.what} needs "type_params", or to stand in the entry of its model.`;
        return reader.reading.problems.add(reader.name.placeOf(), message);
      }
      const keys = own('agg', 'expr', 'agg_time_dimension', 'percentile', 'percentile_type', 'non_additive_dimension');
      const kind = reader.choice(reader.text(keys.percentile_type), 'percentile_type', ['discrete', 'continuous']);
      const nonAdditive = nonAdditiveOf(reader, keys.non_additive_dimension, 'window_agg', 'group_by');
      // dbt hands `continuous` to MetricFlow as a request for an estimate.
      const values = { ...keys, isDiscrete: kind === 'discrete', isApproximate: kind === 'continuous', nonAdditive };
      return simpleOf(reader, measureOf(reader, model, values));
    }
    case 'ratio':
      return ratio(reader, own('numerator', 'denominator'));
    case 'derived': {
      const keys = own('expr', 'input_metrics');
      return derived(reader, keys.expr, keys.input_metrics);
    }
    case 'cumulative': {
      const keys = own(...WINDOW_KEYS, 'input_metric');
      return cumulative(reader, keys, metric(keys.input_metric));
    }
    case 'conversion': {
      const keys = own(...CONVERSION_KEYS, 'base_metric', 'conversion_metric');
      return conversion(reader, keys, [metric(keys.base_metric), metric(keys.conversion_metric)]);
    }
  }
}

function readInput(reader: Reader, of: 'metric' | 'measure', value: YamlValue): Input {
  if (!value.isMap) return { of, name: reader.required(value), filters: [] };
  // Every period is listed here, which is all that join_to_timespine asks for.
  const special = of === 'metric' ? ['offset_window', 'offset_to_grain'] : ['fill_nulls_with', 'join_to_timespine'];
  const { name, filter, alias } = reader.keys(value, ['name', 'filter', 'alias'], special);
  return {
    of,
    name: reader.required(name),
    filters: reader.filters(filter),
    alias: reader.text(alias)?.text,
    fill: reader.number(value.get('fill_nulls_with')),
    offset: reader.text(value.get('offset_window')),
    offsetToGrain: reader.text(value.get('offset_to_grain')),
  };
}

function ratio(reader: Reader, { numerator, denominator }: Values<['numerator', 'denominator']>): Calculation {
  return { type: 'ratio', inputs: [readInput(reader, 'metric', numerator), readInput(reader, 'metric', denominator)] };
}

function derived(reader: Reader, expr: YamlValue, metrics: YamlValue): Calculation {
  if (!metrics.isGiven) reader.required(metrics);
  const inputs = metrics.list().map((item) => readInput(reader, 'metric', item));
  return { type: 'derived', inputs, expr: reader.sql(reader.required(expr)) };
}

function cumulative(reader: Reader, keys: Values<typeof WINDOW_KEYS>, input: Input): Calculation {
  const [window, grainToDate] = [reader.text(keys.window), reader.text(keys.grain_to_date)];
  if (window && grainToDate) {
    reader.reading.problems.add(grainToDate.placeOf(), 'A metric takes "window" or "grain_to_date", not both.');
  }
  const periodAgg = reader.choice(reader.text(keys.period_agg), 'period_agg', ['first', 'last', 'average']) ?? 'first';
  return { type: 'cumulative', inputs: [input], window, grainToDate, periodAgg };
}

function conversion(reader: Reader, keys: Values<typeof CONVERSION_KEYS>, inputs: [Input, Input]): Calculation {
  const entity = reader.required(keys.entity);
  const constants = keys.constant_properties.list().map((item) => {
    const pair = reader.keys(item, ['base_property', 'conversion_property']);
    return [reader.required(pair.base_property), reader.required(pair.conversion_property)] as const;
  });
  const calculation = reader.choice(reader.text(keys.calculation), 'calculation', ['conversions', 'conversion_rate']);
  const window = reader.text(keys.window);
  return {
    type: 'conversion',
    inputs,
    keys: [[entity, entity], ...constants],
    window,
    isRate: calculation !== 'conversions',
  };
}
