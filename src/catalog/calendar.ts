import type { Problems } from '../diagnostics/problems.js';
import { oneOf, wholeNumber } from '../project/choices.js';
import type { Settings } from '../project/settings.js';

export interface Calendar {
  readonly timezone: string;
  /** From 1 for Monday to 7 for Sunday. */
  readonly weekStart: number;
  /** The month, from 1 to 12, in which years and their first quarters start. */
  readonly fiscalYearStart: number;
}

const WEEKDAYS = ['monday', 'tuesday', 'wednesday', 'thursday', 'friday', 'saturday', 'sunday'] as const;

/** The zone is checked later, by the engine that has to know it. */
export function resolveCalendar({ timezone, weekStart, fiscalYearStart }: Settings, problems: Problems): Calendar {
  return {
    timezone: timezone?.text ?? 'UTC',
    weekStart: WEEKDAYS.indexOf(oneOf(weekStart, 'week_start', WEEKDAYS, problems) ?? 'monday') + 1,
    fiscalYearStart: wholeNumber(fiscalYearStart, 'fiscal_year_start', [1, 12], problems) ?? 1,
  };
}
