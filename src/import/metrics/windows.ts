import { type Duration, GRAINS, isGrain, parseDuration, periodsIn } from '../../catalog/grain.js';
import type { Located } from '../../diagnostics/place.js';
import { DIFFERENCES } from '../differences.js';
import { LeftOut } from '../findings.js';
import type { Cumulative } from '../read/manifest.js';
import type { Rows } from './measures.js';
import { call, differing, type Term } from './terms.js';

export function durationOf(written: Located): Duration {
  const duration = parseDuration(written.text);
  if (duration) return duration;
  throw new LeftOut(`"${written.text}" is not 1 to 9999 days, weeks, months, quarters or years.`, written.placeOf());
}

/** Such as `7 days`, however it was spelled. */
export function spell(written: Located): string {
  const [, count, unit] = /(\d+)\s*([a-z]+?)s?\s*$/.exec(written.text.toLowerCase()) ?? [];
  return `${count} ${unit}${count === '1' ? '' : 's'}`;
}

export function cumulativeTerm({ window, grainToDate, periodAgg }: Cumulative, rows: Rows, value: Term): Term {
  if (rows.measure.nonAdditive) throw new LeftOut('A window over a non-additive measure has another meaning here.');
  if (value.filtersTime) throw new LeftOut(filtersDates('window'));
  const unit = grainToDate?.text.toLowerCase();
  if (unit && !isGrain(unit)) throw new LeftOut(`There is no grain "${unit}" here.`, grainToDate?.placeOf());
  const isInMonths = window && durationOf(window).unit === 'month';
  const length = window ? spell(window) : unit === 'day' ? '1 day' : undefined;
  const term = length ? call('rolling', [value], length) : call(unit ? 'to_date' : 'cumulative', [value], unit);
  const isByDay = !isGrain(rows.granularity) || rows.granularity === 'day';
  return differing(
    { ...term, hasWindow: true },
    periodAgg === 'last'
      ? (length ?? unit) && DIFFERENCES.windowEnd
      : DIFFERENCES.periodAgg(periodAgg, isByDay ? 'day' : rows.granularity),
    isInMonths && isByDay && DIFFERENCES.windowOfMonths,
  );
}

export function offsetTerm(value: Term, offset: Located): Term {
  const duration = durationOf(offset);
  if (value.filtersTime) throw new LeftOut(filtersDates('offset'));
  const grains = GRAINS.filter((grain) => periodsIn(duration, grain));
  return differing(
    call('prior', [value], spell(offset)),
    grains.length < GRAINS.length && DIFFERENCES.offsetGrains(spell(offset), grains),
    duration.unit === 'month' && grains.includes('week') && DIFFERENCES.offsetInWeeks,
    duration.unit === 'month' && value.hasWindow && DIFFERENCES.offsetOfWindow,
  );
}

function filtersDates(kind: string): string {
  return `Under its ${kind}, MetricFlow applies a filter on time to the dates shown. Here it would apply to the rows.`;
}
