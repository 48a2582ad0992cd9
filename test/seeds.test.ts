import { chmodSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { built, duckdb, problemsOf, projectWith, quoted, sales, totals, write } from './support/projects.js';

async function load(name, content, config?) {
  const project = await built({
    [`seeds/${name}`]: content,
    ...(config && { 'seeds/seeds.yml': { seeds: [{ name: 't', config }] } }),
  });
  const { columns, rows } = await project.show('t');
  return { names: columns.map((it) => it.name), types: columns.map((it) => it.type.name), rows };
}

describe('a column is typed from all its values', () => {
  const many = (value, last) => `${`${value}\n`.repeat(30_000)}${last}`;
  test.each([
    ['a late decimal', many('20', '19.99'), 'DECIMAL(18,2)', 19.99],
    ['a late leading zero', many('123', '00123'), 'VARCHAR', '00123'],
    ['a late word', many('2024-01-05', 'soon'), 'VARCHAR', 'soon'],
    ['a late day over 12', many('1/5/2024', '13/5/2024'), 'DATE', '2024-05-13'],
    ['country codes', 'NO\nNA', 'VARCHAR', 'NA'],
    ['missing numbers', '1\nNA\nn/a', 'BIGINT', null],
    ['something like a date', '1-2-3', 'VARCHAR', '1-2-3'],
    ['an impossible date', '2023-02-30', 'VARCHAR', '2023-02-30'],
    ['something like a comment', '#1\n#2', 'VARCHAR', '#2'],
    ['something like an exponent', '12E3', 'VARCHAR', '12E3'],
    ['phone numbers', '+4915112345678', 'VARCHAR', '+4915112345678'],
    ['ids past a double', '9007199254740993', 'BIGINT', '9007199254740993'],
    ['ids past 64 bits', '89014103211118510720', 'DECIMAL(20,0)', '89014103211118510720'],
    ['many decimals', '1.123456789012345678', 'DECIMAL(19,18)', '1.123456789012345678'],
    ['exponents', '0.5\n1e-07', 'DOUBLE', 1e-7],
    ['booleans', 'TRUE\nfalse', 'BOOLEAN', false],
    ['two currencies', '$5\n€5', 'VARCHAR', '€5'],
    ['offsets', '2024-01-31T23:30-05:00', 'TIMESTAMP WITH TIME ZONE', '2024-02-01 04:30:00+00'],
    ['spaced offsets', '2024-01-31 23:30:00 -0500', 'TIMESTAMP WITH TIME ZONE', '2024-02-01 04:30:00+00'],
    ['NaN among exponents', '1e-07\nNaN', 'DOUBLE', null],
    ['the last instant of a day', '2024-01-31 23:59:59.9999999', 'TIMESTAMP', '2024-01-31 23:59:59.999999'],
    ['afternoons', '1/31/2024 3:05 PM', 'TIMESTAMP', '2024-01-31 15:05:00'],
    ['month names', '5 Jan 2024\n7 Feb 2024', 'DATE', '2024-02-07'],
  ])('%s', async (_name, values, type, last) => {
    const { types, rows } = await load('t.csv', `x\n${values}\n`);
    expect([types[0], rows.length, rows.at(-1)[0]]).toEqual([type, values.split('\n').length, last]);
  });
});

describe('a file as people save it gives the clean table', () => {
  const clean = {
    names: ['day', 'city', 'amount'],
    types: ['DATE', 'VARCHAR', 'DECIMAL(18,2)'],
    rows: [
      ['2024-01-05', 'Zürich, CH', 1234.56],
      ['2024-02-13', null, -20.25],
    ],
  };
  const [header, first, second] = ['day,city,amount', '2024-01-05,"Zürich, CH",1234.56', '2024-02-13,,-20.25'];
  const objects = ['{"day":"2024-01-05","city":"Zürich, CH","amount":1234.56}', '{"amount":-20.25,"day":"2024-02-13"}'];
  test.each([
    ['a byte-order mark and CRLF', 't.csv', `\ufeff${header}\r\n${first}\r\n${second}\r\n`],
    ['mixed line ends', 't.csv', `${header}\n${first}\r\n${second}\n`],
    ['empty rows', 't.csv', `\n${header}\n,,\n${first}\n   \n${second}\n\n`],
    ['a title', 't.csv', `Sales\n\n${header}\n${first}\n${second}`],
    ['spaces after commas', 't.csv', 'day, city, amount\n2024-01-05, "Zürich, CH", 1234.56\n2024-02-13, , -20.25'],
    ['separate accents', 't.csv', [header, first, second].join('\n').normalize('NFD')],
    ['tabs', 't.tsv', 'day\tcity\tamount\n2024-01-05\tZürich, CH\t1234.56\n2024-02-13\t\t-20.25'],
    ['German', 't.csv', 'sep=;\nday;city;amount\n05.01.2024;Zürich, CH;1.234,56 €\n13.02.2024;;-20,25 €'],
    ['US accounting', 't.csv', `${header}\n1/5/2024,"Zürich, CH","$1,234.56"\n2/13/2024,,($20.25)`],
    ['a JSON array', 't.json', `[${objects}]`],
    ['JSON lines', 't.jsonl', objects.join('\r\n')],
  ])('%s', async (_name, file, content) => {
    expect(await load(file, content)).toEqual(clean);
  });
});

test('JSON keeps a key that only the last row has, and codes as text', async () => {
  const rows = [...Array(30_000).fill({ id: '007' }), { id: '8', 'a/b': 1.5 }];
  const loaded = await load('t.json', JSON.stringify(rows));
  expect([loaded.names, loaded.rows[0], loaded.rows.at(-1)]).toEqual([
    ['id', 'a/b'],
    ['007', null],
    ['8', 1.5],
  ]);
});

test('JSON decimals keep every digit, and nothing else in their row changes', async () => {
  const row =
    '{"note": "a \\"1\\" -2", "big": 1234567890123.45678, "tiny": 0.00000001, "0": 5, "in": {"x": [1.5]}, "e": 1e3, "end": "3"}';
  const { types, rows } = await load('t.json', `[${row}]`);
  expect(rows).toEqual([['a "1" -2', '1234567890123.45678', 1e-8, 5, '{"x":[1.5]}', 1000, 3]]);
  expect(types.slice(1, 3)).toEqual(['DECIMAL(19,5)', 'DECIMAL(19,8)']);
});

test('a Parquet seed keeps its types, and the build keeps its rows when the file changes', async () => {
  const project = projectWith({ 'metrics/metrics.yml': sales('')['metrics/metrics.yml'] });
  mkdirSync(join(project.directory, 'seeds'));
  const path = join(project.directory, 'seeds/sales.parquet');
  await duckdb(`copy (select date '2024-01-05' as day, 19.99::float as amount from range(3)) to ${quoted(path)}`);
  chmodSync(path, 0o444);
  await project.build();
  chmodSync(path, 0o644);
  write(project, { 'seeds/sales.parquet': 'gone' });
  expect(await totals(project, ['revenue'])).toEqual({ revenue: [59.97] });
  const { columns, rows } = await project.show('sales');
  expect([columns.map(({ type }) => type.name), rows.length]).toEqual([['DATE', 'FLOAT'], 3]);
  await expect(project.build()).rejects.toThrow('seeds/sales.parquet:1:1');
});

test('settings settle what the values cannot', async () => {
  const config = { date_order: 'day_first', decimal_mark: 'comma', column_types: { version: 'text', n: 'integer' } };
  const { rows, types } = await load('t.csv', 'day;amount;version;n\n1/5/2024;1.234;1.10;7', config);
  expect([rows, types[3]]).toEqual([[['2024-05-01', 1234, '1.10', 7]], 'INTEGER']);
});

test.each([
  [
    'a cell too many',
    't.csv',
    'a,b\n"two\nlines",1\nx,y,2\n',
    /^seeds\/t.csv:4:1 The header has 2 cells, and this row has 3/,
  ],
  ['a stray comma before an empty cell', 't.csv', 'a,amount,note\nx,5,\ny,1,234,\n', /t.csv:3:1 .* this row has 4/],
  ['a cell too few', 't.csv', 'a,b,c\n1,2,3\n4,5\n', /t.csv:3:1 .* this row has 2/],
  ['an open quote', 't.csv', 'a,b\n1,2\n3,"x\n4,y\n', /t.csv:3:1 A quoted value is not closed/],
  ['day or month first', 't.csv', 'a,day\nx,1/1/2024\ny,1/5/2024', /t.csv:3:3 "1\/5\/2024" .* "date_order: day_first"/],
  ['thousands or decimals', 't.csv', 'a;n\nx;1.234', /t.csv:2:3 "1.234" .* "decimal_mark: comma"/],
  ['a repeated header', 't.csv', 'id,Id\n1,2', /t.csv:1:4 There are two columns named "Id"/],
  ['another encoding', 't.csv', Buffer.from('a\nZürich\n', 'latin1'), /not UTF-8/],
  [
    'another encoding, late',
    't.csv',
    Buffer.from(`a\n${'x\n'.repeat(200_000)}Zürich\n`, 'latin1'),
    /t.csv:200002:1 .* not UTF-8/,
  ],
  [
    'another encoding, after a line of spaces',
    't.csv',
    Buffer.from(`a,b\n  \n${'x,1\n'.repeat(70_000)}Zürich,2\n`, 'latin1'),
    /t.csv:70003:1 .* not UTF-8/,
  ],
  ['nothing', 't.csv', '', /no header row/],
  ['broken JSON', 't.json', '[\n{"a": 1},\n{"a" 2}\n]', /t.json:3:6 Invalid JSON: colon expected/],
  ['a broken JSON line', 't.jsonl', '{"a": 1}\n{"a": 2}\n{"a": }', /t.jsonl:3:7 Invalid JSON/],
  ['JSON without objects', 't.json', '[1, 2]', /array of objects/],
  ['a workbook', 't.xlsx', 'PK', /t.xlsx:1:1 This is no workbook/],
])('%s stops the build', async (_name, file, content, problem) => {
  expect(await problemsOf({ [`seeds/${file}`]: content })).toEqual([expect.stringMatching(problem)]);
});

test('a row taken for a title is named, also when the build then fails', async () => {
  const csv = 'Sales\nday,total\n2024-01-01,5';
  const note = 'seeds/sales.csv: line 1 was taken for a title, and line 2 for the header.';
  expect((await projectWith(sales(csv, {})).build()).notes).toEqual([note]);
  await expect(projectWith(sales(csv)).build()).rejects.toThrow(note);
});

test('a declared type never rounds a value', async () => {
  const config = { column_types: { n: 'integer' } };
  expect(
    await problemsOf({ 'seeds/t.csv': 'n\n20\n19.99', 'seeds/s.yml': { seeds: [{ name: 't', config }] } }),
  ).toEqual(['seeds/t.csv:3:1 "19.99" does not fit INTEGER, the declared type of "n".']);
});

test('a column that is text because of a few values shows them', async () => {
  expect(await problemsOf(sales('day,amount\n2024-01-01,5\n2024-01-02,#REF!\nsoon,5'))).toEqual([
    expect.stringMatching(/"anchor_date" must be a date or timestamp, but this is text. It holds "soon".$/),
    expect.stringMatching(/The "expr" of sum must be a number, but this is text. It holds "#REF!".$/),
  ]);
});

test('seeds with different numbers of decimals lose none when a model combines them', async () => {
  const project = await built({
    'seeds/t.csv': 'a,b\n,0.12345678\n0.12345,',
    'models/m.sql': "select coalesce(a, b) as x from {{ ref('t') }}",
  });
  expect((await project.show('m')).rows).toEqual([[0.12345678], [0.12345]]);
});

test('no mix of line ends, titles, blank lines and wrapped cells loses a row', async () => {
  const end = fc.constantFrom('\n', '\r\n', '\r');
  const layout = fc.record({
    above: fc.constantFrom([], [''], ['Sales'], ['Sales', ''], ['"Sales" 2024'], ['', 'Sales', 'of 2024']),
    header: fc.constantFrom('id,note,n', 'id,"no\nte",n'),
    note: fc.constantFrom('a', '"a\nb"'),
    ends: fc.oneof(
      end.map((it) => Array(9).fill(it)),
      fc.array(end, { minLength: 9, maxLength: 9 }),
    ),
    last: fc.oneof(end, fc.constant('')),
  });
  const texts = fc
    .sample(layout, { seed: Number(process.env.SEED ?? 1), numRuns: Number(process.env.RUNS ?? 60) })
    .map(({ above, header, note, ends, last }) => {
      const lines = [...above, header, `1,${note},5`, '2,b,6', '3,c,7', '4,d,8'];
      return lines.map((line, index) => line + (index === lines.length - 1 ? last : ends[index])).join('');
    });
  const project = await built(Object.fromEntries(texts.map((text, index) => [`seeds/s${index}.csv`, text])));
  for (const [index, text] of texts.entries())
    expect([text, (await project.show(`s${index}`)).rows.map(([id, , n]) => [id, n]).join(' ')]).toEqual([
      text,
      '1,5 2,6 3,7 4,8',
    ]);
});

test('a bare numeric keeps every decimal', async () => {
  const project = await built({
    'seeds/t.csv': 'a,b\n13.08630,1',
    'seeds/t.yml': { seeds: [{ name: 't', config: { column_types: { a: 'numeric', b: 'DECIMAL' } } }] },
  });
  const { columns, rows } = await project.show('t');
  expect([columns.map(({ type }) => type.name), rows]).toEqual([['DECIMAL(19,4)', 'DECIMAL(18,3)'], [[13.0863, 1]]]);
});
