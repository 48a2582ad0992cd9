import type { Located } from '../diagnostics/place.js';
import type { YamlValue } from './yaml-value.js';

const SINGLE_KEYS = ['equals', 'min', 'max', 'tolerance', 'severity', 'from', 'to'] as const;

/** What the YAML says of a test on metrics. */
export interface MetricTestDefinition extends Readonly<Partial<Record<(typeof SINGLE_KEYS)[number], Located>>> {
  readonly name: Located;
  readonly formula: Located;
  readonly grains: readonly Located[] | undefined;
  readonly slices: readonly (readonly Located[])[] | undefined;
}

export function readMetricTest(value: YamlValue): MetricTestDefinition | undefined {
  const fields = value.fields(['name', 'description', 'formula', 'grains', 'slices', ...SINGLE_KEYS]);
  const [name, formula] = [fields.name.required('A test'), fields.formula.required('A test')];
  if (!name || !formula) return undefined;
  return {
    name,
    formula,
    grains: fields.grains.isGiven ? fields.grains.texts() : undefined,
    slices: fields.slices.isGiven ? fields.slices.list().map((slice) => slice.texts()) : undefined,
    ...Object.fromEntries(SINGLE_KEYS.map((key) => [key, fields[key].text()])),
  };
}
