import type { Located } from '../diagnostics/place.js';
import type { Problems } from '../diagnostics/problems.js';
import { oneOf, wholeNumber } from '../project/choices.js';
import type { ConversionDefinition, MetricDefinition, RetentionDefinition } from '../project/definitions.js';
import { type Aggregate, type BaseMetric, type Conversion, RETENTION_VALUES } from './catalog.js';
import { parseDuration } from './grain.js';

/** A way of picking rows, and the words that it adds to the metric's calculation. */
type Resolved = readonly [BaseMetric['selection'], string] | undefined;

const MOST_STEPS = 20;
const MOST_PERIODS_LATER = 9999;
const SECONDS = { second: 1, minute: 60, hour: 3600 };

export function resolveSelection(definition: MetricDefinition, problems: Problems): Resolved {
  const { snapshot, snapshotBy, conversion, retention, agg, expr } = definition;
  const [, second] = [snapshot?.placeOf(), conversion?.place, retention?.place].filter(Boolean);
  if (second) return problems.add(second, 'A metric takes only one of "snapshot", "conversion" and "retention".');
  if (snapshotBy[0] && !snapshot)
    return problems.add(snapshotBy[0].placeOf(), '"snapshot_by" needs "snapshot: last" or "snapshot: first".');
  if (conversion) return resolveConversion(conversion, problems);
  if (retention) {
    const stray = agg ?? expr;
    if (stray) problems.add(stray.placeOf(), 'Retention takes no agg or expr.', 'Its "value" says what is measured.');
    return resolveRetention(retention, problems);
  }
  const edge = oneOf(snapshot, 'snapshot', ['first', 'last'], problems);
  const keys = snapshotBy.length > 0 ? ` of each ${snapshotBy.map(textOf).join(', ')}` : '';
  return edge && [{ kind: 'snapshot', edge, isByKey: snapshotBy.length > 0 }, `, on the ${edge} date${keys}`];
}

function resolveConversion({ place, entity, within, steps }: ConversionDefinition, problems: Problems): Resolved {
  if (steps.length === 0 || steps.length > MOST_STEPS) {
    problems.add(place, `A conversion needs 1 to ${MOST_STEPS} "steps" to follow the metric's own rows.`);
  }
  const limit = within && parseLimit(within.text);
  if (within && !limit) {
    const hint = 'Write 1 to 9999 seconds, minutes, hours, days, weeks, months, quarters or years, as in 30 days.';
    problems.add(within.placeOf(), '"within" must be a length of time.', hint);
  }
  const later = steps.map((step) => {
    const words = [
      textOf(step.fact),
      step.where && `where ${textOf(step.where)}`,
      step.entity && `as ${textOf(step.entity)}`,
    ];
    return `, then ${words.filter(Boolean).join(' ') || 'any row'}`;
  });
  return (
    limit && [{ kind: 'conversion', within: limit }, `${later.join('')}, by ${textOf(entity)} within ${textOf(within)}`]
  );
}

function parseLimit(text: string): Conversion['within'] | undefined {
  const [, count, unit] = /^\s*([1-9]\d{0,3})\s*(second|minute|hour)s?\s*$/.exec(text.toLowerCase()) ?? [];
  return unit ? { count: Number(count) * SECONDS[unit as keyof typeof SECONDS], unit: 'second' } : parseDuration(text);
}

function resolveRetention(definition: RetentionDefinition, problems: Problems): Resolved {
  const { amount, balance } = definition;
  if (amount && balance) {
    const hint = 'An amount counts in its own period. A balance is the sum of all changes so far.';
    problems.add(balance.placeOf(), 'Retention takes "amount" or "balance", not both.', hint);
  }
  const cohort = oneOf(definition.cohort, 'cohort', ['first_seen', 'present_at_start'], problems);
  const after = wholeNumber(definition.after, '"after"', [0, MOST_PERIODS_LATER], problems) ?? 0;
  const money = balance ? `, by balance ${textOf(balance)}` : amount ? `, by amount ${textOf(amount)}` : '';
  const text = `, ${cohort?.replaceAll('_', ' ')}${money}${after > 0 ? `, ${after} ${after === 1 ? 'period' : 'periods'} later` : ''}`;
  return cohort && [{ kind: 'retention', cohort, isBalance: balance !== undefined, after }, text];
}

export function resolveRetentionValue(
  { value, amount, balance }: RetentionDefinition,
  problems: Problems,
): Aggregate | undefined {
  const aggregate = oneOf(value, 'value', RETENTION_VALUES, problems);
  const isCount = aggregate === 'cohort_size' || aggregate === 'active' || aggregate === 'active_rate';
  if (!value || !aggregate || isCount || amount || balance) return aggregate;
  return problems.add(value.placeOf(), `${aggregate} needs "amount" or "balance".`);
}

function textOf(written: Located | undefined): string {
  return written?.text.trim() ?? '';
}
