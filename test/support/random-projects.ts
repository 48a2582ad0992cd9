import * as fc from 'fast-check';
import { dayOf, isoDay } from './naive-calendar.js';
import { naiveEvaluator, WINDOWS } from './naive-evaluator.js';

export const GRAINS = ['day', 'week', 'month', 'quarter', 'year'];
export const SLICINGS = [[], ['plan'], ['region'], ['size'], ['plan', 'region'], ['plan', 'region', 'size']];
const FACTS = ['sales', 'refunds'];
const WEEKDAYS = ['sunday', 'monday', 'tuesday', 'wednesday', 'thursday', 'friday', 'saturday'];
const FIRST_DAY = dayOf('2023-01-25');

export const anyDay = fc.oneof(
  fc.integer({ min: FIRST_DAY, max: FIRST_DAY + 430 }),
  fc.integer({ min: FIRST_DAY + 380, max: FIRST_DAY + 410 }),
  fc.constantFrom(...['2023-02-28', '2023-03-31', '2023-12-31', '2024-01-01', '2024-02-29', '2024-03-31'].map(dayOf)),
);

const row = fc.record({
  day: fc.option(anyDay, { freq: 12 }),
  kind: fc.constantFrom('a', 'b', 'c', null),
  plan: fc.constantFrom('team', 'Total', null),
  place: fc.constantFrom(1, 2, 9),
  size: fc.constantFrom('9', '10', '100', null),
  user: fc.constantFrom(1, 1, 2, 2, 3, 4, null),
  cents: fc.option(fc.oneof(fc.constantFrom(10, 20, -30, 0), fc.integer({ min: -99_999, max: 99_999 })), { freq: 8 }),
});

const FILTERS = [
  { keeps: () => true },
  ...['a', 'b', 'c'].map((kind) => ({ where: `kind = '${kind}'`, keeps: (it) => it.kind === kind })),
  { where: "kind <> 'a'", keeps: (it) => it.kind === 'b' || it.kind === 'c' },
  { where: 'amount > 0', keeps: (it) => it.cents > 0 },
  { where: "places.region = 'north' or kind is null", keeps: (it) => it.region === 'north' || it.kind === null },
];

const anyFact = fc.constantFrom('sales', 'sales', 'refunds');
const anyFilter = fc.constantFrom(FILTERS[0], FILTERS[0], ...FILTERS);
const RETENTION_VALUES = [
  'cohort_size',
  'active',
  'active_rate',
  'base_amount',
  'amount',
  'net_rate',
  'kept_amount',
  'gross_rate',
];

const selection = fc.oneof(
  { arbitrary: fc.constant({}), weight: 4 },
  fc.record({ snapshot: fc.constantFrom('first', 'last'), isByUser: fc.boolean() }),
  fc.record({
    conversion: fc.record({
      days: fc.constantFrom(3, 30, 400),
      steps: fc.array(
        fc.tuple(anyFact, anyFilter).map(([fact, filter]) => ({ fact, ...filter })),
        { minLength: 1, maxLength: 2 },
      ),
    }),
  }),
  fc.record({
    retention: fc.record({
      cohort: fc.constantFrom('first_seen', 'present_at_start'),
      isBalance: fc.boolean(),
      after: fc.constantFrom(0, 0, 1, 2),
      value: fc.constantFrom(...RETENTION_VALUES),
    }),
  }),
);

const AGGREGATES = [
  'sum',
  'sum',
  'sum',
  'count',
  'count_distinct',
  'count_distinct',
  'avg',
  'min',
  'max',
  'median',
  'percentile',
];
const base = fc
  .tuple(anyFact, fc.constantFrom(...AGGREGATES), anyFilter, fc.boolean(), selection)
  .map(([fact, agg, filter, flag, picks]) => ({
    op: 'base',
    fact,
    agg,
    ...filter,
    ...picks,
    countsRows: flag && agg === 'count',
    tenths: agg === 'percentile' ? (flag ? 9 : 1) : undefined,
  }));

function baseKeys({ fact, agg, where, countsRows, tenths, snapshot, isByUser, conversion, retention }) {
  if (retention) {
    const { cohort, after, value, isBalance } = retention;
    return {
      fact,
      where,
      retention: { entity: 'buyer', cohort, after, value, [isBalance ? 'balance' : 'amount']: 'amount' },
    };
  }
  return {
    fact,
    agg,
    where,
    expr: agg === 'count_distinct' ? 'buyer' : countsRows ? undefined : 'amount',
    percentile: tenths && tenths / 10,
    snapshot,
    snapshot_by: isByUser ? ['buyer'] : undefined,
    conversion: conversion && {
      entity: 'buyer',
      within: `${conversion.days} days`,
      steps: conversion.steps.map((step) => ({ fact: step.fact, where: step.where })),
    },
  };
}

const LENGTHS = [
  [1, 'day'],
  [7, 'day'],
  [28, 'day'],
  [2, 'week'],
  [1, 'month'],
  [1, 'quarter'],
  [1, 'year'],
];
const OFFSETS = [undefined, undefined, [1, 'month'], [1, 'year'], [14, 'day'], [3, 'day'], [1, 'quarter'], [2, 'week']];
const number = fc.constantFrom(0, 10, 100, 300, 1200).map((hundredths) => ({ op: 'number', hundredths }));

function formula(depth) {
  const metric = fc.nat().map((pick) => ({ op: 'metric', pick }));
  if (depth === 0) return metric;
  const inner = formula(depth - 1);
  const pair = fc.oneof(
    { arbitrary: fc.tuple(inner, inner), weight: 3 },
    fc.tuple(inner, number),
    fc.tuple(number, inner),
  );
  const single = fc.tuple(inner);
  return fc.oneof(
    metric,
    {
      weight: 3,
      arbitrary: fc.record({
        op: fc.constantFrom('+', '-', '-', '*', '/', '/', 'least', 'greatest', 'coalesce'),
        operands: pair,
      }),
    },
    fc.record({ op: fc.constantFrom('negate', 'abs', 'square', 'total', 'total'), operands: single }),
    fc.record({ op: fc.constant('cumulative'), operands: single }),
    fc.record({ op: fc.constant('rolling'), operands: single, by: fc.constantFrom(...LENGTHS) }),
    fc.record({ op: fc.constant('to_date'), operands: single, unit: fc.constantFrom(...GRAINS.slice(1)) }),
    {
      weight: 2,
      arbitrary: fc.record({ op: fc.constantFrom('prior', 'next'), operands: single, by: fc.constantFrom(...OFFSETS) }),
    },
  );
}

function print(node) {
  const operands = node.operands?.map(print);
  if (node.op === 'metric') return node.name;
  if (node.op === 'number') return String(node.hundredths / 100);
  if (node.op === 'negate') return `-(${operands[0]})`;
  if (node.op === 'square') return `power(${operands[0]}, 2)`;
  if (node.op === 'to_date') return `to_date(${operands[0]}, '${node.unit}')`;
  if (node.op.length === 1) return `(${operands.join(` ${node.op} `)})`;
  return `${node.op}(${operands.join(', ')}${node.by ? `, '${node.by.join(' ')}s'` : ''})`;
}

/** Place 1 changes region, after a month in none. Place 2 has none at first, and place 9 is unknown. */
const PLACES = 'place,region,since,until\n1,north,,2023-09-01\n1,south,2023-10-01,\n2,south,2023-03-01,';

function regionOf({ place, day }, isVersioned) {
  if (!isVersioned) return { 1: 'north', 2: 'south' }[place] ?? null;
  if (place === 1) return day < dayOf('2023-09-01') ? 'north' : day >= dayOf('2023-10-01') ? 'south' : null;
  return place === 2 && day >= dayOf('2023-03-01') ? 'south' : null;
}

/** Rows know their local time. India is 330 minutes ahead of UTC all year. */
function csv(rows, isInIndia) {
  const moment = ({ day, minute }) => new Date((day * 1440 + minute - (isInIndia ? 330 : 0)) * 60_000).toISOString();
  const line = (it) => [
    it.day && moment(it).replace('.000Z', isInIndia ? 'Z' : ''),
    it.kind,
    it.plan,
    it.place,
    it.size,
    it.user,
    it.cents === null ? '' : (it.cents / 100).toFixed(2),
  ];
  return ['day,kind,plan,place,size,buyer,amount', ...rows.map(line)].join('\n');
}

/** The files of a project, and an evaluator that knows its answers. */
export const anyProject = fc
  .record({
    sales: fc.array(row, { maxLength: 30, size: 'max' }),
    refunds: fc.array(row, { maxLength: 6 }),
    bases: fc.array(base, { minLength: 4, maxLength: 8 }),
    formulas: fc.array(formula(2), { minLength: 5, maxLength: 8 }),
    grains: fc.oneof(fc.constant(GRAINS), fc.subarray(GRAINS)),
    slices: fc.subarray(SLICINGS.slice(1), { minLength: 1, maxLength: 2 }),
    calendar: fc.record({ weekStart: fc.constantFrom(1, 1, 0, 6), fiscalStart: fc.constantFrom(1, 1, 2, 4, 12) }),
    asDoubles: fc.boolean(),
    isVersioned: fc.boolean(),
    isInIndia: fc.boolean(),
    copies: fc.constantFrom(1, 1, 3),
  })
  .map(({ bases, formulas, grains, slices, calendar, asDoubles, isVersioned, isInIndia, copies, ...drawn }) => {
    // No two rows share a minute, so the order of events is never in doubt.
    let count = 0;
    const complete = (it) => ({ ...it, minute: (count++ * 397) % 1440, region: regionOf(it, isVersioned) });
    const facts = {
      sales: drawn.sales.flatMap((it) => Array(copies).fill(it)).map(complete),
      refunds: drawn.refunds.map(complete),
    };
    const metrics = Object.fromEntries(bases.map((node, index) => [`b${index}`, node]));
    const naive = naiveEvaluator(facts, metrics, calendar);
    // A formula names only earlier metrics, and a window that would be refused is unwrapped.
    function settle(node) {
      const names = Object.keys(metrics);
      if (node.op === 'metric') return { op: 'metric', name: names[node.pick % names.length] };
      const operands = node.operands?.map(settle);
      return WINDOWS.includes(node.op) && naive.movesInTime(operands[0]) ? operands[0] : { ...node, operands };
    }
    for (const [index, node] of formulas.entries()) metrics[`f${index}`] = settle(node);

    const join = {
      model: 'places',
      keys: { place: 'place' },
      ...(isVersioned && { valid_from: 'since', valid_to: 'until' }),
    };
    const definitions = (built) => ({
      facts: FACTS.map((name) => ({
        name,
        model: name,
        anchor_date: 'day',
        joins: [join],
        dimensions: { plan: 'plan', region: 'places.region', size: 'size' },
        ...built(name),
      })),
      metrics: Object.entries(metrics).map(([name, node]) =>
        node.op === 'base' ? { name, ...baseKeys(node) } : { name, formula: print(node) },
      ),
    });
    const files = {
      'metricube.yml': {
        timezone: isInIndia ? 'Asia/Kolkata' : 'UTC',
        week_start: WEEKDAYS[calendar.weekStart],
        fiscal_year_start: calendar.fiscalStart,
      },
      // One of the plans is named Total.
      'seeds/seeds.yml': { seeds: FACTS.map((name) => ({ name: `raw_${name}`, config: { total_rows: 'keep' } })) },
      'seeds/places.csv': isVersioned ? PLACES : 'place,region\n1,north\n2,south',
      'metrics/all.yml': definitions((name) =>
        name === 'sales' ? { grains, slices } : { slices: [...slices, ['plan']] },
      ),
    };
    for (const name of FACTS) {
      files[`seeds/raw_${name}.csv`] = csv(facts[name], isInIndia);
      const amount = `cast(amount as ${asDoubles ? 'double' : 'decimal(12, 2)'}) as amount`;
      const numbers = 'cast(size as integer) as size, cast(buyer as integer) as buyer';
      files[`models/${name}.sql`] = `select * replace (${amount}, ${numbers}) from {{ ref('raw_${name}') }}`;
    }
    /** The same project with nothing built ahead but the totals that every build has. */
    const unbuiltFiles = { ...files, 'metrics/all.yml': definitions(() => ({ grains: [], slices: [] })) };
    /** The same project with only some of its rows. */
    const filesWith = (keeps) => ({
      ...files,
      ...Object.fromEntries(FACTS.map((name) => [`seeds/raw_${name}.csv`, csv(facts[name].filter(keeps), isInIndia)])),
    });
    return {
      files,
      filesWith,
      unbuiltFiles,
      naive,
      slices,
      names: Object.keys(metrics),
      textOf: (name) => (metrics[name].op === 'base' ? name : print(metrics[name])),
    };
  });

const filterOf = (dimension, values) =>
  fc.oneof(
    fc.record({ dimension: fc.constant(dimension), in: fc.subarray(values, { maxLength: 2 }) }),
    fc.record({ dimension: fc.constant(dimension), in: fc.subarray(values, { minLength: 1, maxLength: 1 }) }),
    fc.record({ dimension: fc.constant(dimension), notIn: fc.subarray(values, { maxLength: 2 }) }),
  );
const simpleFilter = fc.oneof(
  filterOf('plan', ['team', 'Total', null]),
  filterOf('region', ['north', 'south', null]),
  filterOf('size', ['9', '10', null]),
  fc.constantFrom(
    { dimension: 'plan', contains: 'TO' },
    { dimension: 'region', gte: 'o' },
    { dimension: 'size', gte: '10' },
    { dimension: 'size', gte: '9.5', lt: '100' },
  ),
);

export const anyQuestion = fc.record({
  picks: fc.array(fc.nat(), { minLength: 1, maxLength: 5 }),
  grain: fc.constantFrom(...GRAINS, 'month', 'all', 'all'),
  by: fc.constantFrom(...SLICINGS, []),
  where: fc.oneof(
    fc.constant([]),
    fc.array(
      fc.oneof(
        { arbitrary: simpleFilter, weight: 2 },
        fc.tuple(simpleFilter, simpleFilter).map(([a, b]) => ({ ...a, or: [b] })),
      ),
      { maxLength: 2 },
    ),
  ),
  days: fc.tuple(anyDay, anyDay).map((days) => days.toSorted((a, b) => a - b).map(isoDay)),
  ends: fc.constantFrom('', '', 'from to', 'from to', 'from', 'to'),
});

/** A drawn question, put to the metrics of a project that have its grain. */
export function questionFor({ names, naive }, { picks, grain, by, where, days, ends }) {
  const fitting = names.filter((name) => naive.hasGrain(name, grain));
  const metrics = [...new Set(picks.map((pick) => fitting[pick % fitting.length]))];
  const [from, to] = [ends.includes('from') ? days[0] : undefined, ends.includes('to') ? days[1] : undefined];
  return { metrics, grain, by, where: JSON.parse(JSON.stringify(where)), from, to };
}
