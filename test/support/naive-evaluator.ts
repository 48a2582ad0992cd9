// What a number means, written as slowly and plainly as possible: row by row, in exact fractions.
// It shares no code with src/.

const DAY = 86_400_000;
export const isoDay = (day) => new Date(day * DAY).toISOString().slice(0, 10);
export const dayOf = (iso) => Date.parse(iso) / DAY;

function addMonths(day, months) {
  const date = new Date(day * DAY);
  const [year, month] = [date.getUTCFullYear(), date.getUTCMonth() + months];
  const longest = new Date(Date.UTC(year, month + 1, 0)).getUTCDate();
  return Date.UTC(year, month, Math.min(date.getUTCDate(), longest)) / DAY;
}

const MONTHS = { month: 1, quarter: 3, year: 12 };

function periodAround(day, grain) {
  const date = new Date(day * DAY);
  if (grain === 'day') return { first: day, last: day };
  if (grain === 'week') {
    const first = day - ((date.getUTCDay() + 6) % 7);
    return { first, last: first + 6 };
  }
  const first = Date.UTC(date.getUTCFullYear(), date.getUTCMonth() - (date.getUTCMonth() % MONTHS[grain])) / DAY;
  return { first, last: addMonths(first, MONTHS[grain]) - 1 };
}

function shifted(period, grain, sign, by) {
  if (!by) return periodAround(sign < 0 ? period.first - 1 : period.last + 1, grain);
  const [count, unit] = by;
  if (!MONTHS[unit]) return periodAround(period.first + sign * count * (unit === 'week' ? 7 : 1), grain);
  const months = sign * count * MONTHS[unit];
  return periodAround(grain === 'week' ? period.first + (months / 12) * 364 : addMonths(period.first, months), grain);
}

function fitsGrain([count, unit], grain) {
  if (grain === 'day') return true;
  if (!MONTHS[unit]) return grain === 'week' && (unit === 'week' || count % 7 === 0);
  return (count * MONTHS[unit]) % (MONTHS[grain] ?? 12) === 0;
}

// A fraction is [numerator, denominator], with a positive denominator.
const whole = (number) => [BigInt(number), 1n];
const over = (a, b) => (b[0] === 0n ? null : b[0] < 0n ? [-a[0] * b[1], -a[1] * b[0]] : [a[0] * b[1], a[1] * b[0]]);
const isLess = (a, b) => a[0] * b[1] < b[0] * a[1];
const OPERATIONS = {
  '+': (a, b) => [a[0] * b[1] + b[0] * a[1], a[1] * b[1]],
  '-': (a, b) => [a[0] * b[1] - b[0] * a[1], a[1] * b[1]],
  '*': (a, b) => [a[0] * b[0], a[1] * b[1]],
  '/': over,
  negate: (a) => [-a[0], a[1]],
  abs: (a) => (a[0] < 0n ? [-a[0], a[1]] : a),
  square: (a) => [a[0] * a[0], a[1] * a[1]],
  least: (a, b) => (isLess(a, b) ? a : b),
  greatest: (a, b) => (isLess(a, b) ? b : a),
};

function aggregate({ agg, countsRows }, rows) {
  const cents = rows.map((row) => row.cents).filter((it) => it !== null);
  const sum = [BigInt(cents.reduce((a, b) => a + b, 0)), 100n];
  if (agg === 'count') return whole((countsRows ? rows : cents).length);
  if (agg === 'sum') return sum;
  if (cents.length === 0) return null;
  return agg === 'avg' ? over(sum, whole(cents.length)) : [BigInt(Math[agg](...cents)), 100n];
}

/**
 * `facts` maps a name to rows of { day, kind, cents, ...dimensions }. `metrics` maps a name to a node:
 * { op: 'base', fact, agg, keeps }, { op: 'metric', name }, { op: 'number', hundredths } or { op, operands, by }.
 */
export function naiveEvaluator(facts, metrics) {
  const partsOf = (node) => [
    node,
    ...(node.op === 'metric' ? [metrics[node.name]] : (node.operands ?? [])).flatMap(partsOf),
  ];
  const factsOf = (node) => [...new Set(partsOf(node).flatMap((part) => part.fact ?? []))];
  const datedRows = (names) => names.flatMap((name) => facts[name]).filter((row) => row.day !== null);
  function spanOf(names) {
    const days = datedRows(names).map((row) => row.day);
    return { first: Math.min(...days), last: Math.max(...days) };
  }
  const touches = (a, b) => a.first <= b.last && b.first <= a.last;

  function evaluate(node, window, grain, slice) {
    const [operand] = node.operands ?? [];
    if (node.op === 'number') return [BigInt(node.hundredths), 100n];
    if (node.op === 'metric') return evaluate(metrics[node.name], window, grain, slice);
    if (node.op === 'total') return evaluate(operand, window, grain, {});
    if (node.op === 'cumulative') return evaluate(operand, { first: -Infinity, last: window.last }, grain, slice);
    if (node.op === 'prior' || node.op === 'next') {
      const period = shifted(window, grain, node.op === 'prior' ? -1 : 1, node.by);
      return touches(period, spanOf(factsOf(operand))) ? evaluate(operand, period, grain, slice) : null;
    }
    if (node.op === 'base') {
      const inSlice = (row) => Object.entries(slice).every(([name, value]) => row[name] === value);
      const inWindow = (row) => row.day >= window.first && row.day <= window.last;
      return aggregate(
        node,
        datedRows([node.fact]).filter((row) => inWindow(row) && inSlice(row) && node.keeps(row)),
      );
    }
    const values = node.operands.map((it) => evaluate(it, window, grain, slice));
    if (node.op === 'coalesce') return values.find((value) => value !== null) ?? null;
    return values.includes(null) ? null : OPERATIONS[node.op](...values);
  }

  return {
    movesInTime: (node) => partsOf(node).some((part) => ['cumulative', 'prior', 'next'].includes(part.op)),
    hasGrain: (name, grain) => partsOf(metrics[name]).every((part) => !part.by || fitsGrain(part.by, grain)),
    answer({ metrics: names, grain, by, from, to }) {
      const read = [...new Set(names.flatMap((name) => factsOf(metrics[name])))];
      const span = spanOf(read);
      const range = { first: from ? dayOf(from) : -Infinity, last: to ? dayOf(to) : Infinity };
      const periods = [];
      for (let day = span.first; day <= span.last; day = periodAround(day, grain).last + 1) {
        if (touches(periodAround(day, grain), range)) periods.push(periodAround(day, grain));
      }
      const found = datedRows(read).map((row) =>
        JSON.stringify(Object.fromEntries(by.map((name) => [name, row[name]]))),
      );
      const slices = by.length === 0 ? [{}] : [...new Set(found)].map((text) => JSON.parse(text));
      const lastDays = read.map((name) => spanOf([name]).last).filter(Number.isFinite);
      const toNumber = (value) => value && Number((value[0] * 10n ** 30n) / value[1]) / 1e30;
      return {
        dates: periods.map(({ first }) => isoDay(first)),
        partial: periods.map(({ last }) => lastDays.some((day) => last > day)),
        series: names.flatMap((metric) =>
          slices.map((slice) => ({
            metric,
            slice,
            values: periods.map((it) => toNumber(evaluate(metrics[metric], it, grain, slice))),
          })),
        ),
      };
    },
  };
}
