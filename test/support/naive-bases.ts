// Base metrics, straight from their definitions. A row is { day, minute, user, kind, cents, ...dimensions }.
import { hundredths, over, whole } from './fractions.js';
import { holds, plus } from './naive-calendar.js';

const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);
const centsIn = (rows) => sum(rows.map((row) => row.cents ?? 0));
const timeOf = (row) => row.day * 1440 + row.minute;

function aggregate({ agg, countsRows, tenths = 5 }, rows) {
  const cents = rows.flatMap((row) => row.cents ?? []).sort((a, b) => a - b);
  if (agg === 'count_distinct') return whole(new Set(rows.flatMap((row) => row.user ?? [])).size);
  if (agg === 'count') return whole((countsRows ? rows : cents).length);
  if (agg === 'sum') return hundredths(sum(cents));
  if (cents.length === 0) return null;
  if (agg === 'avg') return over(hundredths(sum(cents)), whole(cents.length));
  if (agg === 'min' || agg === 'max') return hundredths(Math[agg](...cents));
  const rank = tenths * (cents.length - 1);
  const [below, above] = [cents[Math.floor(rank / 10)], cents[Math.ceil(rank / 10)]];
  return [BigInt(below * 10 + (above - below) * (rank % 10)), 1000n];
}

const converted = new WeakMap();

/** Walks through time. Each event goes to the latest attempt of its user that had got as far as the step before. */
function convertedRows(node, facts) {
  if (converted.has(node)) return converted.get(node);
  const { steps, days } = node.conversion;
  const events = Object.entries(facts)
    .flatMap(([fact, rows]) =>
      rows.filter((row) => row.day !== null && row.user !== null).map((row) => ({ fact, row })),
    )
    .sort((a, b) => timeOf(a.row) - timeOf(b.row));
  const attempts = [];
  for (const { fact, row } of events) {
    for (let step = steps.length; step >= 1; step--) {
      if (steps[step - 1].fact !== fact || !steps[step - 1].keeps(row)) continue;
      const latest = attempts.findLast((it) => it.row.user === row.user && it.reached >= step - 1);
      if (latest?.reached === step - 1 && timeOf(row) - timeOf(latest.row) <= days * 1440) latest.reached = step;
    }
    if (fact === node.fact && node.keeps(row)) attempts.push({ row, reached: 0 });
  }
  converted.set(
    node,
    attempts.filter((it) => it.reached === steps.length).map((it) => it.row),
  );
  return converted.get(node);
}

/** The rows that a metric aggregates. `all` are its fact's dated rows, and `isIn` tests the slice and filters. */
export function rowsRead(node, facts, window, isIn) {
  const all = facts[node.fact].filter((row) => row.day !== null && holds(window, row.day));
  let rows = all.filter((row) => isIn(row) && node.keeps(row));
  if (node.conversion) rows = rows.filter((row) => convertedRows(node, facts).includes(row));
  if (!node.snapshot) return rows;
  const edgeOf = (row) => {
    const days = all.filter((it) => !node.isByUser || it.user === row.user).map((it) => it.day);
    return node.snapshot === 'last' ? Math.max(...days) : Math.min(...days);
  };
  return all.length === 0 ? null : rows.filter((row) => row.day === edgeOf(row));
}

function retention({ cohort, isBalance, after, value }, rows, window, lastDay) {
  const later = {
    first: plus(window.first, window.length, after),
    last: plus(window.last + 1, window.length, after) - 1,
  };
  const earlier = { first: plus(window.first, window.length, -1), last: window.first - 1 };
  if (
    window.first > lastDay ||
    (after > 0 && later.last > lastDay && value !== 'cohort_size' && value !== 'base_amount')
  )
    return null;
  const members = [...new Set(rows.flatMap((row) => row.user ?? []))].flatMap((user) => {
    const own = rows.filter((row) => row.user === user);
    const during = (days) => own.filter((row) => holds(days, row.day));
    const balanceAt = (last) => centsIn(during({ first: -Infinity, last }));
    const firstDay = Math.min(...own.map((row) => row.day));
    const isNew = cohort === 'first_seen';
    const base = isBalance ? balanceAt(isNew ? firstDay : earlier.last) : centsIn(during(isNew ? window : earlier));
    if (!(isNew ? holds(window, firstDay) : isBalance ? base > 0 : during(earlier).length > 0)) return [];
    const isActive = isBalance ? balanceAt(later.last) > 0 : during(later).length > 0;
    const amount = isBalance ? balanceAt(later.last) : centsIn(during(later));
    return {
      base,
      active: isActive ? 1 : 0,
      amount: isActive ? amount : 0,
      kept: isActive ? Math.min(base, amount) : 0,
    };
  });
  const total = (key) => sum(members.map((member) => member[key]));
  return {
    cohort_size: whole(members.length),
    active: whole(total('active')),
    active_rate: over(whole(total('active')), whole(members.length)),
    base_amount: hundredths(total('base')),
    amount: hundredths(total('amount')),
    net_rate: over(whole(total('amount')), whole(total('base'))),
    kept_amount: hundredths(total('kept')),
    gross_rate: over(whole(total('kept')), whole(total('base'))),
  }[value];
}

export function baseValue(node, facts, window, isIn) {
  if (!node.retention) {
    const rows = rowsRead(node, facts, window, isIn);
    return rows && aggregate(node, rows);
  }
  const dated = facts[node.fact].filter((row) => row.day !== null);
  const lastDay = Math.max(...dated.map((row) => row.day));
  if (dated.length === 0) return null;
  return retention(
    node.retention,
    dated.filter((row) => isIn(row) && node.keeps(row)),
    window,
    lastDay,
  );
}
