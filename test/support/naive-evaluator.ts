// What a number means, written as slowly and plainly as possible: row by row, in exact fractions.
// It shares no code with src/.
import { hundredths, OPERATIONS, toNumber } from './fractions.js';
import { baseValue, rowsRead } from './naive-bases.js';
import { dayOf, fitsGrain, isoDay, periodAround, plus, stepOf, touches } from './naive-calendar.js';

export const WINDOWS = ['cumulative', 'rolling', 'to_date'];

function passes(row, filter) {
  const value = row[filter.dimension];
  const compared = (bound, holds) =>
    bound === undefined ||
    (value !== null && (filter.dimension === 'size' ? holds(Number(value), Number(bound)) : holds(value, bound)));
  const own =
    (filter.in?.includes(value) ?? true) &&
    !filter.notIn?.includes(value) &&
    (filter.contains === undefined || (value?.toLowerCase().includes(filter.contains.toLowerCase()) ?? false)) &&
    compared(filter.gte, (a, b) => a >= b) &&
    compared(filter.lt, (a, b) => a < b);
  return own || (filter.or ?? []).some((other) => passes(row, other));
}

const isInSlice = (row, slice) => Object.entries(slice).every(([name, value]) => row[name] === value);

/**
 * `facts` maps a name to its rows. `metrics` maps a name to a node: { op: 'base', fact, agg, keeps, ... },
 * { op: 'metric', name }, { op: 'number', hundredths } or { op, operands, by }.
 */
export function naiveEvaluator(facts, metrics, calendar) {
  const partsOf = (node) => [
    node,
    ...(node.op === 'metric' ? [metrics[node.name]] : (node.operands ?? [])).flatMap(partsOf),
  ];
  const factsOf = (node) => [...new Set(partsOf(node).flatMap((part) => part.fact ?? []))];
  const datedRows = (names) => names.flatMap((name) => facts[name]).filter((row) => row.day !== null);
  const spans = new WeakMap();
  function spanOf(names) {
    const days = datedRows(names).map((row) => row.day);
    return { first: Math.min(...days), last: Math.max(...days) };
  }
  const spanOfNode = (node) => spans.get(node) ?? spans.set(node, spanOf(factsOf(node))).get(node);
  const range = (first, last) => ({ first, last, length: [last - first + 1, 'day'] });

  /** `passed` lists each period that the offsets so far started from, with the step that they took. */
  function evaluate(node, window, cell, passed = []) {
    const [operand] = node.operands ?? [];
    if (node.op === 'number') return hundredths(node.hundredths);
    if (node.op === 'metric') return evaluate(metrics[node.name], window, cell, passed);
    if (node.op === 'total') return evaluate(operand, window, { ...cell, inSlice: () => true }, passed);
    if (node.op === 'base') return baseValue(node, facts, window, (row) => cell.keeps(row) && cell.inSlice(row));
    if (node.op === 'cumulative') return evaluate(operand, { ...window, first: -Infinity }, cell);
    if (node.op === 'rolling' || node.op === 'to_date') {
      const end = spanOfNode(operand).last;
      const cutAt = [...passed, { window }].findIndex((it) => it.window.first <= end && end < it.window.last);
      const last = cutAt < 0 ? window.last : passed.slice(cutAt).reduce((day, it) => plus(day, it.step, it.sign), end);
      const length = node.op === 'rolling' ? node.by : [1, node.unit];
      const first = node.op === 'rolling' ? plus(last + 1, length, -1) : periodAround(last, node.unit, calendar).first;
      return evaluate(operand, { first, last, length }, cell);
    }
    if (node.op === 'prior' || node.op === 'next') {
      const [sign, step] = [node.op === 'prior' ? -1 : 1, node.by ? stepOf(node.by, cell.grain) : window.length];
      const first = plus(window.first, step, sign);
      const moved =
        cell.grain === 'all' ? range(first, plus(window.last, step, sign)) : periodAround(first, cell.grain, calendar);
      return touches(moved, spanOfNode(operand))
        ? evaluate(operand, moved, cell, [...passed, { window, step, sign }])
        : null;
    }
    const values = node.operands.map((it) => evaluate(it, window, cell, passed));
    if (node.op === 'coalesce') return values.find((value) => value !== null) ?? null;
    return values.includes(null) ? null : OPERATIONS[node.op](...values);
  }

  /** The one period of the grain `all`. An end that comes from a span never crosses the end that was given. */
  function wholeRange(span, from, to) {
    const own = span.first <= span.last ? span : { first: dayOf('2000-01-01'), last: dayOf('2000-01-01') };
    const first = from ? dayOf(from) : Math.min(own.first, to ? dayOf(to) : Infinity);
    return range(first, to ? dayOf(to) : Math.max(own.last, first));
  }

  function periodsOf(span, { grain, from, to }) {
    const asked = { first: from ? dayOf(from) : -Infinity, last: to ? dayOf(to) : Infinity };
    if (grain === 'all') return span.first <= span.last && touches(span, asked) ? [wholeRange(span, from, to)] : [];
    const periods = [];
    for (let day = span.first; day <= span.last; day = periodAround(day, grain, calendar).last + 1) {
      periods.push(periodAround(day, grain, calendar));
    }
    return periods.filter((period) => touches(period, asked));
  }

  function answer(question) {
    const { metrics: names, grain, by = [], where = [], from, to, only } = question;
    const nodeOf = (it) => (typeof it === 'string' ? metrics[it] : it);
    const read = [...new Set(names.flatMap((name) => factsOf(nodeOf(name))))];
    const periods = periodsOf(spanOf(read), question);
    const keeps = (row) => where.every((filter) => passes(row, filter));
    const found = datedRows(read)
      .filter(keeps)
      .map((row) => JSON.stringify(Object.fromEntries(by.map((name) => [name, row[name]]))));
    const slices = only ?? (by.length === 0 ? [{}] : [...new Set(found)].map((text) => JSON.parse(text)));
    const cells = slices.map((slice) => ({ slice, inSlice: (row) => isInSlice(row, slice) }));
    if (only) {
      const slice = Object.fromEntries(by.map((name) => [name, '(other)']));
      cells.push({ slice, inSlice: (row) => !only.some((it) => isInSlice(row, it)) });
    }
    const steps = names.flatMap((name) => partsOf(nodeOf(name))).flatMap((part) => part.conversion?.steps ?? []);
    const lastDays = [...read, ...steps.map(({ fact }) => fact)]
      .map((name) => spanOf([name]).last)
      .filter(Number.isFinite);
    return {
      periods,
      dates: periods.map(({ first }) => isoDay(first)),
      partial: periods.map(({ last }) => lastDays.some((day) => last > day)),
      series: names.flatMap((metric) =>
        cells.map(({ slice, inSlice }) => {
          const node = nodeOf(metric);
          const windows = grain === 'all' ? periods.map(() => wholeRange(spanOfNode(node), from, to)) : periods;
          return {
            metric,
            slice,
            values: windows.map((it) => toNumber(evaluate(node, it, { grain, keeps, inSlice }))),
          };
        }),
      ),
    };
  }

  return {
    /** `metrics` holds names or nodes. `only` lists the slices to answer for, and adds one for all the others. */
    answer,
    metrics,
    movesInTime: (node) => partsOf(node).some((part) => [...WINDOWS, 'prior', 'next'].includes(part.op)),
    hasGrain: (name, grain) =>
      partsOf(metrics[name]).every(
        (part) => !['prior', 'next'].includes(part.op) || !part.by || fitsGrain(part.by, grain),
      ),
    rowsOf: (name, period, slice, where) =>
      rowsRead(metrics[name], facts, period, (row) => isInSlice(row, slice) && where.every((it) => passes(row, it))) ??
      [],
  };
}
