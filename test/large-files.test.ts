import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { load, loadWithNotes, refusalOf } from './support/seeds.js';

// A file is large once it has more cells than those that propose its types.
const COUNT = 60_000;
const csvOf = (values) => `id,x\n${values.map((it, at) => `${at},"${it}"`).join('\n')}\n`;
const many = (usual, ...last) => csvOf([...Array(COUNT).fill(usual), ...last]);

test.each([
  ['a decimal', '20', ['19.99'], 'DECIMAL(18,2)', [20, 19.99]],
  ['more decimals', '1.5', ['2.125', 'n/a'], 'DECIMAL(18,3)', [1.5, 2.125, null]],
  [
    'a decimal after a huge number',
    '5',
    ['123456789012345678', '0.25'],
    'DECIMAL(20,2)',
    [5, '123456789012345678.00', 0.25],
  ],
  ['an exponent', '0.1', ['1e-07'], 'DOUBLE', [0.1, 1e-7]],
  [
    'more digits than a double',
    '0.30000000000000004',
    ['1.123456789012345678'],
    'DECIMAL(19,18)',
    ['0.300000000000000040', '1.123456789012345678'],
  ],
  ['a leading zero', '123', ['NA', '00123'], 'VARCHAR', ['123', 'NA', '00123']],
  ['a word among decimals', '1.5', ['1.50', 'soon'], 'VARCHAR', ['1.5', '1.50', 'soon']],
  ['thousands', '999', ['1,000.50', '(5)'], 'DECIMAL(18,2)', [999, 1000.5, -5]],
  ['a decimal comma', '1.234', ['5,5'], 'DECIMAL(18,1)', [1234, 5.5]],
  ['a wrong grouping', '$1,234.50', ['$12,34.50'], 'VARCHAR', ['$1,234.50', '$12,34.50']],
  ['a second currency', '$5.25', ['€5'], 'VARCHAR', ['$5.25', '€5']],
  ['spaces', '5', [' 6 '], 'BIGINT', [5, 6]],
  ['a first number', '', ['7'], 'BIGINT', [null, 7]],
  ['a first word', 'NA', ['NO'], 'VARCHAR', ['NA', 'NO']],
  ['a word among dates', '2024-01-05', ['soon'], 'VARCHAR', ['2024-01-05', 'soon']],
  ['a word that strptime knows', '13/5/2024', ['epoch'], 'VARCHAR', ['13/5/2024', 'epoch']],
  ['a time', '2024-01-05', ['2024-01-05 23:00'], 'TIMESTAMP', ['2024-01-05 00:00:00', '2024-01-05 23:00:00']],
  ['a day over 12', '1/5/2024', ['13/5/2024'], 'DATE', ['2024-05-01', '2024-05-13']],
  ['a yes', 'true', ['yes'], 'VARCHAR', ['true', 'yes']],
])('%s counts, however late it comes', async (_name, usual, last, type, values) => {
  const { names, types, rows } = await load('t.csv', many(usual, ...last));
  expect([names, types[1], rows.slice(COUNT - 1).map(([, x]) => x)]).toEqual([['id', 'x'], type, values]);
  expect(rows.every(([id], at) => id === at)).toBe(true);
});

test.each([
  ['a doubt', many('1/1/2024', '1/5/2024'), undefined, /t.csv:60002:8 "1\/5\/2024" in column "x" is ambiguous/],
  ['a doubt among whole numbers', many('5', '1,234'), undefined, /t.csv:60002:8 "1,234" in column "x" is ambiguous/],
  ['a century', many('1/13/24', '1/13/55'), undefined, /t.csv:60002:8 "1\/13\/55" .* century/],
  ['a total', `${many('5')}Total,7`, undefined, /t.csv:60002:1 The row "Total"/],
  ['a stray comma', `${many('5')}1,2,3`, undefined, /t.csv:60002:1 The header has 2 cells/],
  [
    'a value that its type would round',
    many('20', '19.99'),
    { column_types: { x: 'integer' } },
    /t.csv:60002:8 "19.99"/,
  ],
])('%s stops the build, however late it comes', async (_name, csv, config, problem) => {
  expect(await refusalOf('t.csv', csv, config)).toMatch(problem);
});

test('rows that are left out late decide no type', async () => {
  const config = { total_rows: 'skip', skip_rows: 'Source*' };
  const { types, rows, notes } = await loadWithNotes('t.csv', `${many('5')}\n,\nTotal,7.5\nSource: us,`, config);
  expect([types, rows.length, notes]).toEqual([
    ['BIGINT', 'BIGINT'],
    COUNT,
    ['seeds/t.csv: 1 row was left out: "Source: us".', 'seeds/t.csv: 1 total row was left out: "Total".'],
  ]);
});

const FAMILIES = [
  [
    '0',
    '7',
    '-12',
    '+5',
    '007',
    '-0',
    '1e3',
    '1_0',
    '0x1F',
    '5.',
    '.5',
    '1.5',
    '1.50',
    '1.234',
    '-0.125',
    '2147483648',
  ],
  ['9223372036854775808', '1234567890123456.5', '0.30000000000000004', '1e-07', '1.000001', '3.0', '4', 'inf'],
  [
    '$5',
    '$1,234.50',
    '($2.25)',
    '$ -',
    '5 €',
    '1,5',
    '1.234,5',
    '1,234',
    '5-',
    '−3',
    '12%',
    '1 234',
    'US$5',
    '$-1',
    '8',
  ],
  [
    '2024-01-05',
    '2024-1-5',
    '2024/01/05',
    '2024-02-30',
    '2024-01-05 10:00:00',
    '2024-01-05T10:00:00Z',
    '2024-01-05 10:00+02',
  ],
  [
    '1/5/2024',
    '13/5/2024',
    '5/13/2024',
    '1/1/2024',
    '1.5.2024',
    '1/5/24',
    '1/13/70',
    '1/5/2024 3:05 PM',
    '1/1/1900',
    '5 Jan 2024',
  ],
  ['true', 'FALSE', 't', '1'],
];
const ANYWHERE = ['', 'n/a', 'NULL', 'x', ' 7 ', ' '];

test('a large file gives the table or the problem that its different rows give in a small one', async () => {
  const column = fc.constantFrom(...FAMILIES).chain((family) => {
    const value = fc.oneof({ weight: 5, arbitrary: fc.constantFrom(...family) }, fc.constantFrom(...ANYWHERE));
    return fc
      .tuple(value, value)
      .chain((early) =>
        fc.tuple(...[0, 1].map(() => fc.oneof(value, fc.constantFrom(...early)))).map((late) => [...early, ...late]),
      );
  });
  const config = fc.record(
    {
      decimal_mark: fc.constantFrom('point', 'comma'),
      date_order: fc.constantFrom('day_first', 'month_first'),
      column_types: fc.constantFrom({}, {}, {}, { a: 'double' }, { a: 'numeric' }, { a: 'integer' }, { a: 'date' }),
    },
    { requiredKeys: [] },
  );
  // Blank columns make a file large at fewer rows.
  const [blanks, repeats] = [Array.from({ length: 47 }, (_, at) => `blank${at}`), 1001];
  const outcome = (rows, settings) =>
    load(
      't.csv',
      [['id', 'a', 'b', ...blanks], ...rows].map((row) => row.map((it) => `"${it}"`).join()).join('\n'),
      settings,
    ).then(
      ({ types, rows: all }) => [types, all.slice(-4)],
      (error) => (error.problems ? (/ambiguous|does not fit/.exec(error.message)?.[0] ?? error) : error),
    );
  await fc.assert(
    fc.asyncProperty(column, column, config, async (a, b, settings) => {
      const rows = a.map((value, at) => ['r', value, b[at], ...blanks.map(() => '')]);
      const large = [...Array(repeats).fill(rows.slice(0, 2)).flat(), ...rows];
      const expected = await outcome(rows, settings);
      expect(expected).not.toBeInstanceOf(Error);
      expect(await outcome(large, settings)).toEqual(expected);
    }),
    { seed: Number(process.env.SEED ?? 1), numRuns: Number(process.env.RUNS ?? 12), endOnFailure: true },
  );
}, 3_600_000);

test('null_values can be numbers, in a small file and in a large one', async () => {
  for (const csv of [csvOf(['1.5', '-999']), many('1.5', '-999'), many('-999', '1.5', '-999')])
    expect((await load('t.csv', csv, { null_values: -999 })).rows.slice(-2).map(([, x]) => x)).toEqual([1.5, null]);
});

test("a file's own names for its columns are free", async () => {
  const csv = `rowid,extra,first,c0\n${'a,b,c,1\n'.repeat(COUNT)}Total,,,5`;
  expect(await refusalOf('t.csv', csv)).toMatch(/t.csv:60002:1 The row "Total"/);
  expect((await load('t.csv', csv, { total_rows: 'skip' })).rows.at(-1)).toEqual(['a', 'b', 'c', 1]);
});

test('a wide file with gaps loads', async () => {
  const row = (value) => Array.from({ length: 600 }, (_, at) => value(at)).join();
  const { types } = await load('t.csv', [row((at) => `h${at}`), row(() => 'NA'), row((at) => `${at}.5`)].join('\n'));
  expect(types).toEqual(Array(600).fill('DECIMAL(18,1)'));
});
