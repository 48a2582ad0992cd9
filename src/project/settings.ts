import type { Problems } from '../diagnostics/problems.js';
import type { YamlValue } from './yaml-value.js';

/** Settings that only take their default so far. Ignoring another value would shift numbers silently. */
const ONLY_VALUES = { timezone: 'UTC', week_start: 'monday', fiscal_year_start: '1' } as const;

export function checkSettings(root: YamlValue, problems: Problems): void {
  const keys = Object.keys(ONLY_VALUES) as (keyof typeof ONLY_VALUES)[];
  const fields = root.fields(keys, ['access']);
  for (const key of keys) {
    const value = fields[key].text();
    if (value && value.text.toLowerCase() !== ONLY_VALUES[key].toLowerCase()) {
      const message = `${key} "${value.text}" is not supported yet.`;
      problems.add(value.placeOf(), message, `The only value so far is ${ONLY_VALUES[key]}.`);
    }
  }
}
