// Days are whole numbers since 1970. A window is { first, last }, inclusive.

const DAY = 86_400_000;
export const isoDay = (day) => new Date(day * DAY).toISOString().slice(0, 10);
export const dayOf = (iso) => Date.parse(iso) / DAY;
export const touches = (a, b) => a.first <= b.last && b.first <= a.last;
export const holds = (window, day) => day >= window.first && day <= window.last;

const MONTHS = { month: 1, quarter: 3, year: 12 };

/** Adds `times` lengths such as [3, 'month']. A day that the month lacks becomes its last. */
export function plus(day, [count, unit], times = 1) {
  if (!Number.isFinite(day)) return day;
  if (!MONTHS[unit]) return day + times * count * (unit === 'week' ? 7 : 1);
  const date = new Date(day * DAY);
  const [year, month] = [date.getUTCFullYear(), date.getUTCMonth() + times * count * MONTHS[unit]];
  const longest = new Date(Date.UTC(year, month + 1, 0)).getUTCDate();
  return Date.UTC(year, month, Math.min(date.getUTCDate(), longest)) / DAY;
}

export function fitsGrain([count, unit], grain) {
  if (grain === 'day' || grain === 'all') return true;
  if (!MONTHS[unit]) return grain === 'week' && (unit === 'week' || count % 7 === 0);
  return (count * MONTHS[unit]) % (MONTHS[grain] ?? 12) === 0;
}

/** How far an offset moves a period of a grain. */
export function stepOf(by, grain) {
  return grain === 'week' && MONTHS[by[1]] ? [((by[0] * MONTHS[by[1]]) / 12) * 52, 'week'] : by;
}

/** `weekStart` counts from 0 for Sunday, and `fiscalStart` from 1 for January. */
export function periodAround(day, grain, { weekStart, fiscalStart }) {
  const date = new Date(day * DAY);
  let first = day;
  if (grain === 'week') first -= (date.getUTCDay() - weekStart + 7) % 7;
  if (MONTHS[grain]) {
    const monthsIn = (date.getUTCMonth() + 13 - fiscalStart) % MONTHS[grain];
    first = Date.UTC(date.getUTCFullYear(), date.getUTCMonth() - monthsIn) / DAY;
  }
  return { first, last: plus(first, [1, grain]) - 1, length: [1, grain] };
}
