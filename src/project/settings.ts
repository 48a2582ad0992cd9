import type { Located } from '../diagnostics/place.js';
import type { YamlValue } from './yaml-value.js';

/** What metricube.yml says. */
export interface Settings {
  readonly timezone?: Located | undefined;
  readonly weekStart?: Located | undefined;
  readonly fiscalYearStart?: Located | undefined;
}

export function readSettings(root: YamlValue): Settings {
  const fields = root.fields(['timezone', 'week_start', 'fiscal_year_start'], ['access']);
  return {
    timezone: fields.timezone.text(),
    weekStart: fields.week_start.text(),
    fiscalYearStart: fields.fiscal_year_start.text(),
  };
}
