import fc from 'fast-check';
import { dayOf, isoDay, naiveEvaluator } from './naive-evaluator.js';

export const GRAINS = ['day', 'week', 'month', 'quarter', 'year'];
export const SLICINGS = [[], ['plan'], ['region'], ['plan', 'region']];
const FACTS = ['sales', 'refunds'];
const FIRST_DAY = dayOf('2023-01-25');

export const anyDay = fc.oneof(
  fc.integer({ min: FIRST_DAY, max: FIRST_DAY + 430 }),
  fc.constantFrom(...['2023-02-28', '2023-03-31', '2023-12-31', '2024-01-01', '2024-02-29', '2024-03-31'].map(dayOf)),
);

const row = fc.record({
  day: fc.option(anyDay, { freq: 12 }),
  kind: fc.constantFrom('a', 'b', 'c', null),
  plan: fc.constantFrom('team', 'Total', null),
  region: fc.constantFrom('north', 'south', null),
  cents: fc.option(fc.oneof(fc.constantFrom(10, 20, -30, 0), fc.integer({ min: -99_999, max: 99_999 })), { freq: 8 }),
});

const FILTERS = [
  { keeps: () => true },
  ...['a', 'b', 'c'].map((kind) => ({ where: `kind = '${kind}'`, keeps: (it) => it.kind === kind })),
  { where: "kind <> 'a'", keeps: (it) => it.kind === 'b' || it.kind === 'c' },
  { where: 'amount > 0', keeps: (it) => it.cents > 0 },
  { where: "places.region = 'north' or kind is null", keeps: (it) => it.region === 'north' || it.kind === null },
];

const base = fc
  .tuple(
    fc.constantFrom('sales', 'sales', 'refunds'),
    fc.constantFrom('sum', 'sum', 'sum', 'count', 'avg', 'min', 'max'),
    fc.constantFrom(...FILTERS),
    fc.boolean(),
  )
  .map(([fact, agg, filter, countsRows]) => ({
    op: 'base',
    fact,
    agg,
    ...filter,
    countsRows: countsRows && agg === 'count',
  }));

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
    fc.record({ op: fc.constantFrom('prior', 'next'), operands: single, by: fc.constantFrom(...OFFSETS) }),
  );
}

function print(node) {
  const operands = node.operands?.map(print);
  if (node.op === 'metric') return node.name;
  if (node.op === 'number') return String(node.hundredths / 100);
  if (node.op === 'negate') return `-(${operands[0]})`;
  if (node.op === 'square') return `power(${operands[0]}, 2)`;
  if (node.op.length === 1) return `(${operands.join(` ${node.op} `)})`;
  return `${node.op}(${operands.join(', ')}${node.by ? `, '${node.by.join(' ')}s'` : ''})`;
}

function csv(rows) {
  const line = (it) => [
    it.day && isoDay(it.day),
    it.kind,
    it.plan,
    { north: 1, south: 2 }[it.region] ?? 9,
    it.cents === null ? '' : (it.cents / 100).toFixed(2),
  ];
  return ['day,kind,plan,place,amount', ...rows.map(line)].join('\n');
}

/** The files of a project, and an evaluator that knows its answers. */
export const anyProject = fc
  .record({
    sales: fc.array(row, { maxLength: 25, size: 'max' }),
    refunds: fc.array(row, { maxLength: 5 }),
    bases: fc.array(base, { minLength: 4, maxLength: 9 }),
    formulas: fc.array(formula(2), { minLength: 6, maxLength: 10 }),
    grains: fc.oneof(fc.constant(GRAINS), fc.subarray(GRAINS)),
    asDoubles: fc.boolean(),
  })
  .map(({ bases, formulas, grains, asDoubles, ...facts }) => {
    const metrics = Object.fromEntries(bases.map((node, index) => [`b${index}`, node]));
    const naive = naiveEvaluator(facts, metrics);
    // A formula names only earlier metrics, and a window that would be refused is unwrapped.
    function settle(node) {
      const names = Object.keys(metrics);
      if (node.op === 'metric') return { op: 'metric', name: names[node.pick % names.length] };
      const operands = node.operands?.map(settle);
      return node.op === 'cumulative' && naive.movesInTime(operands[0]) ? operands[0] : { ...node, operands };
    }
    for (const [index, node] of formulas.entries()) metrics[`f${index}`] = settle(node);

    const files = {
      'seeds/places.csv': 'place,region\n1,north\n2,south',
      'metrics/all.yml': {
        facts: FACTS.map((name) => ({
          name,
          model: name,
          anchor_date: 'day',
          joins: [{ model: 'places', keys: { place: 'place' } }],
          dimensions: { plan: 'plan', region: 'places.region' },
          slices: SLICINGS,
          ...(name === 'sales' && { grains }),
        })),
        metrics: Object.entries(metrics).map(([name, node]) =>
          node.op === 'base'
            ? { name, fact: node.fact, agg: node.agg, where: node.where, expr: node.countsRows ? undefined : 'amount' }
            : { name, formula: print(node) },
        ),
      },
    };
    for (const name of FACTS) {
      files[`seeds/raw_${name}.csv`] = csv(facts[name]);
      const amount = `cast(amount as ${asDoubles ? 'double' : 'decimal(12, 2)'}) as amount`;
      files[`models/${name}.sql`] = `select * replace (${amount}) from {{ ref('raw_${name}') }}`;
    }
    return { files, naive, names: Object.keys(metrics) };
  });
