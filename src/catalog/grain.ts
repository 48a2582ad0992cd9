export const GRAINS = ['day', 'week', 'month', 'quarter', 'year'] as const;
export type Grain = (typeof GRAINS)[number];

/** `all` is one period of exactly the days asked for. */
export type AskedGrain = Grain | 'all';

export function isGrain(text: string): text is Grain {
  return GRAINS.includes(text as Grain);
}

/** Months have no fixed number of days, so a length of time is counted in one or the other. */
export interface Duration {
  readonly count: number;
  readonly unit: 'day' | 'month';
}

export const GRAIN_LENGTHS: Readonly<Record<Grain, Duration>> = {
  day: { count: 1, unit: 'day' },
  week: { count: 7, unit: 'day' },
  month: { count: 1, unit: 'month' },
  quarter: { count: 3, unit: 'month' },
  year: { count: 12, unit: 'month' },
};

/** Reads text such as `28 days` or `1 year`. */
export function parseDuration(text: string): Duration | undefined {
  const [, count, grain = ''] = /^\s*([1-9]\d{0,3})\s*([a-z]+?)s?\s*$/.exec(text.toLowerCase()) ?? [];
  if (!isGrain(grain)) return undefined;
  return { count: Number(count) * GRAIN_LENGTHS[grain].count, unit: GRAIN_LENGTHS[grain].unit };
}

/**
 * How many periods of a grain a duration is: `varies` for months counted in days,
 * and undefined where it is not a whole number.
 */
export function periodsIn(duration: Duration, grain: Grain): number | 'varies' | undefined {
  const whole = (count: number): number | undefined => (Number.isInteger(count) ? count : undefined);
  const length = GRAIN_LENGTHS[grain];
  if (duration.unit === length.unit) return whole(duration.count / length.count);
  if (grain === 'day') return 'varies';
  // 52 weeks keep a comparison with last year on the same weekdays.
  return grain === 'week' && duration.count % 12 === 0 ? (duration.count / 12) * 52 : undefined;
}
