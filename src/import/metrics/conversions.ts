import { isGrain } from '../../catalog/grain.js';
import type { Located } from '../../diagnostics/place.js';
import { DIFFERENCES } from '../differences.js';
import { bracketed, type RowSql } from '../expressions.js';
import { allOf, joinsOf } from '../facts/conditions.js';
import { cutTo } from '../facts/fields.js';
import { LeftOut } from '../findings.js';
import type { Conversion } from '../read/manifest.js';
import type { Rows } from './measures.js';
import { atom, type Base, differing, type Term } from './terms.js';
import { durationOf, spell } from './windows.js';
import type { Workbench } from './workbench.js';

/** All facts lie within this, so it stands for no limit. */
const EVER = '150 years';

/** The base events that were followed by a conversion, counted as the conversion's measure counts. */
export function conversionsTerm(
  bench: Workbench,
  { keys, window }: Conversion,
  base: Rows,
  goal: Rows,
  name: string,
): Term {
  const sides = [base, goal];
  if (sides.some(({ measure }) => measure.nonAdditive)) throw new LeftOut('A conversion cannot be non-additive here.');
  if (sides.some(({ granularity }) => isGrain(granularity) && granularity !== 'day')) {
    throw new LeftOut('Its events are dated by periods longer than a day.');
  }
  const isByDay = sides.some(({ granularity }) => granularity === 'day');
  const { within, isSameDay, difference } = limitOf(window, isByDay);
  const [baseKeys, goalKeys] = sides.map(({ measure, time }, side) => [
    ...keys.map((pair) => cutTo(bench.own(measure.model, pair[side] as Located))),
    ...(isSameDay ? [cutTo(time, 'day')] : []),
  ]) as [[RowSql], [RowSql]];
  const { countsEntities, condition } = countOf(bench, goal, goalKeys[0]);

  const fact = bench.fact(base.measure.model, base.time);
  const plain = bench.fact(goal.measure.model, goal.time);
  // In MetricFlow a row can convert itself. Here that takes a second fact over the same rows.
  const stepFact = plain === fact ? bench.fact(goal.measure.model, goal.time, 'conversions') : plain;
  const metric: Base = {
    fact,
    joins: joinsOf(base.conditions),
    ...(countsEntities ? { agg: 'count_distinct', expr: baseKeys[0].text } : { agg: 'count' }),
    where: allOf(base.conditions),
    conversion: {
      entity: asOne(baseKeys),
      within,
      step: {
        fact: stepFact,
        joins: joinsOf(goal.conditions),
        entity: asOne(goalKeys),
        where: allOf([...goal.conditions, ...condition]),
      },
    },
  };
  return differing(
    bench.refer({ base: metric }, name, { ...atom(0), gap: 'zero' }),
    !countsEntities && DIFFERENCES.conversionCount,
    difference,
  );
}

/** MetricFlow's window leaves its far end out, and `within` takes it in. */
function limitOf(
  window: Located | undefined,
  isByDay: boolean,
): { within: string; isSameDay?: boolean; difference?: string } {
  if (!isByDay) {
    if (window && !/^\s*[1-9]\d{0,3}\s*(second|minute|hour)s?\s*$/i.test(window.text)) durationOf(window);
    return { within: window ? spell(window) : EVER, difference: DIFFERENCES.conversionTimes };
  }
  if (!window) return { within: EVER };
  const { count, unit } = durationOf(window);
  if (unit === 'month') return { within: spell(window), difference: DIFFERENCES.conversionMonths };
  // There is no limit of 0 days, so the day becomes part of what must match.
  if (count <= 2) return { within: '1 day', isSameDay: count === 1 };
  return { within: spell({ ...window, text: `${count - 1} days` }) };
}

/** A conversion here aggregates base events, so the conversion's own measure can only be some kind of count. */
function countOf(
  bench: Workbench,
  { measure }: Rows,
  entity: RowSql,
): { countsEntities: boolean; condition: RowSql[] } {
  const { agg, expr, model } = measure;
  const value = bench.graph.expressions.onRow(expr);
  if (agg === 'count_distinct' && value.text === entity.text) return { countsEntities: true, condition: [] };
  if (value.text === '1' && (agg === 'sum' || agg === 'count')) return { countsEntities: false, condition: [] };
  if (agg === 'sum_boolean') {
    return { countsEntities: false, condition: [{ text: `cast(${bracketed(value)} as boolean)`, isCompound: false }] };
  }
  const isKey = model.entities.some((it) => it.type === 'primary' && it.expr.text.trim() === expr.text.trim());
  if (agg === 'count' || (agg === 'count_distinct' && isKey)) {
    return { countsEntities: false, condition: [{ text: `${bracketed(value)} is not null`, isCompound: false }] };
  }
  throw new LeftOut(`A conversion here counts events or entities, and "${measure.name}" is neither count.`);
}

/** Several keys as one, which is null if any of them is. No key holds the separator, a control character. */
function asOne(keys: readonly [RowSql, ...RowSql[]]): string {
  return keys.length === 1 ? keys[0].text : keys.map(bracketed).join(' || chr(31) || ');
}
