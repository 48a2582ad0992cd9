import type { YamlValue } from '../../project/yaml-value.js';
import { DIFFERENCES } from '../differences.js';
import { LeftOut } from '../findings.js';
import { flatCalculation, METRIC_KEYS, METRIC_TYPES, nestedCalculation } from './calculations.js';
import type { Metric, SemanticModel } from './manifest.js';
import { Reader, type Reading } from './reader.js';

/** An item of `metrics`, at the top of a file or in the entry of `model`. */
export function readMetric(reading: Reading, value: YamlValue, model?: SemanticModel): Metric {
  const reader = new Reader(reading, 'metric', value);
  const blank = { calculation: undefined, filters: [], fill: undefined, differences: [] };
  if (value.get('calculation_method').isGiven || value.get('time_grains').isGiven) {
    reader.refuse(new LeftOut('It is written for the dbt_metrics package, which MetricFlow replaced in dbt 1.6.'));
    return { ...blank, ...reader.named() };
  }
  const isNested = value.get('type_params').isGiven;
  const written = isNested ? reader.required(value.get('type')) : reader.text(value.get('type'));
  const type = written ? reader.choice(written, 'type of metric', METRIC_TYPES) : 'simple';
  if (!type) return { ...blank, ...reader.named() };

  const differences = [
    ...(reader.flag(value.get('hidden')) ? [DIFFERENCES.hidden] : []),
    ...(value.get('time_granularity').isGiven ? [DIFFERENCES.defaultGrain] : []),
  ];
  const calculation = isNested
    ? nestedCalculation(reader, type, reader.own([...METRIC_KEYS, 'type_params']).type_params)
    : flatCalculation(reader, type, model);
  const [filters, fill] = [reader.filters(value.get('filter')), reader.number(value.get('fill_nulls_with'))];
  return { calculation, filters, fill, differences, ...reader.named() };
}
