import { chmodSync, mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync, zstdCompressSync } from 'node:zlib';
import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { built, duckdb, problemsOf, projectWith, quoted, sales, totals, write } from './support/projects.js';
import { dated, load, loadWithNotes, refusalOf, stored, workbook } from './support/seeds.js';

describe('a column is typed from all its values', () => {
  test.each([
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
    ['percentages', '5%\n-12.5%', 'DECIMAL(18,3)', -0.125],
    ['a currency code', "CHF 5\nCHF 1'234.50", 'DECIMAL(18,2)', 1234.5],
    ['a product code', 'AMD 5600', 'VARCHAR', 'AMD 5600'],
    ['two kinds of dollar', 'US$5\nA$5', 'VARCHAR', 'A$5'],
    ["an accountant's zero", '$ 5.25\n $ -   ', 'DECIMAL(18,2)', 0],
    ['printed doubles', '0.5\n0.30000000000000004', 'DOUBLE', 0.1 + 0.2],
    ['two-digit years', '1/5/24\n2/13/24', 'DATE', '2024-02-13'],
    ['addresses', '192.168.100.101', 'VARCHAR', '192.168.100.101'],
    ['ids that a spreadsheet has shortened', '1.23457E+15\n9007199254740993', 'VARCHAR', '9007199254740993'],
    ['wide and narrow spaces', '6/13/2001  11:00:00 AM\n6/13/2001 3:00\u202fPM', 'TIMESTAMP', '2001-06-13 15:00:00'],
    ['versions', '1.10.11\n2.1.14', 'VARCHAR', '2.1.14'],
    ['short month names and years', '05-Jan-24', 'DATE', '2024-01-05'],
    ['the year first', '2024.01.05', 'DATE', '2024-01-05'],
    ['long dates', '"Friday, January 5, 2024"', 'DATE', '2024-01-05'],
    ['fractions of a second', '31.01.2024 10:00:00.5', 'TIMESTAMP', '2024-01-31 10:00:00.5'],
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
  const sheet = [
    ['day', 'city', 'amount'],
    [dated(45296), 'Zürich, CH', stored('1234.5599999999999')],
    [
      ['t="d"', '<v>2024-02-13</v>'],
      ['t="str"', '<f>""</f><v></v>'],
      ['', '<f>-81/4</f><v>-20.25</v>'],
    ],
  ];
  test.each([
    ['a byte-order mark and CRLF', 't.csv', `\ufeff${header}\r\n${first}\r\n${second}\r\n`],
    ['mixed line ends', 't.csv', `${header}\n${first}\r\n${second}\n`],
    ['empty rows', 't.csv', `\n${header}\n,,\n${first}\n   \n${second}\n\n`],
    ['a title', 't.csv', `Sales\n\n${header}\n${first}\n${second}`],
    ['spaces after commas', 't.csv', 'day, city, amount\n2024-01-05, "Zürich, CH", 1234.56\n2024-02-13, , -20.25'],
    ['separate accents', 't.csv', [header, first, second].join('\n').normalize('NFD')],
    [
      'comments',
      't.csv',
      `# ----\n# Account: A, Inc\n# From: May, 2024\n#\n# All, of it\n${header}\n${first}\n${second}`,
    ],
    ['line breaks around values', 't.csv', `${header}\n2024-01-05,"\tZürich, CH\n",1234.56\t\n${second}`],
    ['tabs', 't.tsv', 'day\tcity\tamount\n2024-01-05\tZürich, CH\t1234.56\n2024-02-13\t\t-20.25'],
    ['German', 't.csv', 'sep=;\nday;city;amount\n05.01.2024;Zürich, CH;1.234,56 €\n13.02.2024;;-20,25 €'],
    ['US accounting', 't.csv', `${header}\n1/5/2024,"Zürich, CH","$1,234.56"\n2/13/2024,,($20.25)`],
    ['a JSON array', 't.json', `[${objects}]`],
    ['a JSON array after a byte-order mark', 't.json', `\ufeff[${objects}]`],
    ['JSON lines', 't.jsonl', objects.join('\r\n')],
    ['JSON in a wrapper', 't.json', `\ufeff{"count": 2, "tags": ["a"], "data": [${objects}]}`],
    ['one of several lists', 't.json', `{"links": [{"a": 1}], "a/b": [${objects}]}`, { records: 'a/b' }],
    ['details above the table', 't.csv', `Account,123,\nExported,2024-03-01,\n${header}\n${first}\n${second}`],
    [
      'a margin and a centred title',
      't.csv',
      [',,Sales,,', ...[header, first, second].map((it) => `,${it},`)].join('\n'),
    ],
    ['a named header line', 't.csv', `a,b,c\n${header}\n${first}\n${second}`, { header_line: 2 }],
    ['gzip', 't.CSV.GZ', gzipSync(`Sales\r\n${header}\r\n${first}\n${second}`)],
    ['Zstandard', 't.csv.zst', zstdCompressSync(`Sales\r\n${header}\r\n${first}\n${second}`)],
    ['gzipped JSON', 't.json.gz', gzipSync(`\ufeff[${objects}]`)],
    ['UTF-16', 't.csv', Buffer.from(`\ufeff${header}\r\n${first}\r\n${second}`, 'utf16le'), { encoding: 'utf-16le' }],
    [
      'Windows-1252, gzipped',
      't.csv.gz',
      gzipSync(Buffer.from('day;city;amount\n5.1.2024;Zürich, CH;1.234,56 \x80\n13.2.2024;;-20,25 \x80', 'latin1')),
      { encoding: 'windows-1252' },
    ],
    [
      'totals',
      't.csv',
      `${header}\n${first}\nJanuary Total,,1234.56\n${second}\nTOTAL:,,1214.31`,
      { total_rows: 'skip' },
    ],
    [
      'units and notes',
      't.csv',
      `${header}\n,,EUR\n${first}\n${second}\n"Source: our\nbooks",,`,
      { skip_rows: ['EUR', 'Source:*'] },
    ],
    ['a ragged footer', 't.csv', `${header}\n${first}\n${second}\n(2 rows)`, { ragged_rows: 'skip' }],
    ['separators after some rows', 't.csv', `${header}\n${first},,\n${second}`, { ragged_rows: 'fill' }],
    ['a workbook', 't.xlsx', workbook({ Sales: sheet })],
    ['a gzipped workbook', 't.xlsx.gz', gzipSync(workbook({ Sales: sheet }))],
    [
      'a sheet among notes',
      't.xlsx',
      workbook({ Notes: [['Read me']], Sales: [['Sales\n2024'], [], ...sheet], Blank: [] }),
    ],
    ['a named sheet', 't.xlsx', workbook({ 2023: [['a', 'b']], 2024: sheet }), { sheet: 2024 }],
    [
      'a workbook that counts from 1904',
      't.xlsx',
      workbook(
        { Sales: [sheet[0], [dated(43834), 'Zürich, CH', 1234.56], [dated(43873), null, -20.25]] },
        'date1904="1"',
      ),
    ],
  ])('%s', async (_name, file, content, config?) => {
    expect(await load(file, content, config)).toEqual(clean);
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

test.each([
  ['gz', gzipSync],
  ['zst', zstdCompressSync],
])('a .parquet.%s seed is unpacked', async (ending, pack) => {
  const path = join(projectWith().directory, 't.parquet');
  await duckdb(`copy (select 1.5::float as x) to ${quoted(path)}`);
  expect(await load(`t.parquet.${ending}`, pack(readFileSync(path)))).toEqual({
    names: ['x'],
    types: ['FLOAT'],
    rows: [[1.5]],
  });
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
  [
    'stray quotes',
    't.csv',
    'name,n\n"Bob,5\nAl,6\n"Cy",7',
    /t.csv:2:1 A quote in this row is closed only in a later one/,
  ],
  ['stray quotes among tabs', 't.tsv', 'name\tn\nx\t1\n"Al\t5\n12"\t6', /t.tsv:3:1 A quote .* "quotes: false"/],
  ['a month beside thousands', 't.csv', 'month;n\n10.2024;1.250', /"1.250" in column "n" is ambiguous/],
  ['a list beside thousands', 't.csv', 'tags,n\n"1,2","1,250"', /"1,250" in column "n" is ambiguous/],
  [
    'another encoding',
    't.csv',
    Buffer.from('a\nZürich\n', 'latin1'),
    /t.csv:2:1 .* not UTF-8.*encoding: windows-1252/s,
  ],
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
  ['UTF-16 without a mark', 't.csv', Buffer.from('a,b\n1,2', 'utf16le'), /not UTF-8.*encoding: utf-16le/s],
  ['another encoding in JSON', 't.json', Buffer.from('[\n{"a": "Zürich"}]', 'latin1'), /t.json:2:1 .* not UTF-8/],
  [
    'a cut gzip file',
    't.csv.gz',
    gzipSync('a,b\n1,2\n'.repeat(99)).subarray(0, 30),
    /t.csv.gz:1:1 .* cannot be unpacked/,
  ],
  ['plain text named .zst', 't.csv.zst', 'a,b\n1,2\n', /t.csv.zst:1:1 .* cannot be unpacked/],
  ['a ragged row under gzip', 't.csv.gz', gzipSync('a,b\n1,2\n3\n'), /t.csv.gz:3:1 .* or "ragged_rows: fill"/],
  ['a year that could be last century', 't.csv', 'born\n1/13/55', /2:1 "1\/13\/55" .* century.*"first_year: 1940"/],
  ['three short numbers', 't.csv', 'day\n24/01/13', /"date_order: day_first" or "date_order: year_first"/],
  ['columns that contradict', 't.csv', 'a;b;n\n1,5;2.5;1.234', /"1.234" in column "n" is ambiguous/],
  ['a lone point beside decimal commas', 't.csv', 'a,n\n"1,5",1.234', /"1.234" in column "n" is ambiguous/],
  ['no header', 't.csv', '2024-01-05,a,5\n2024-01-06,b,6', /t.csv:1:1 .* row of data: "2024-01-05".*"header_line: 0"/s],
  ['a key that repeats', 't.json', '[{"a": 1, "a": 2}]', /has the key "a" twice/],
  ['several lists', 't.json', '{"a": [{"x": 1}], "b c": [{"x": 2}]}', /"records: a" or "records: b c"/],
  ['several sheets', 't.xlsx', workbook({ A: [['a', 'b']], '2024': [['a', 'b']] }), /"sheet: '2024'" or "sheet: A"/],
  [
    'a cell far out',
    't.xlsx',
    workbook({ A: '<row r="900000"><c r="XFD900000"><v>1</v></c></row>' }),
    /over the limit/,
  ],
  [
    'a doubt in a sheet',
    't.xlsx',
    workbook({ A: [['note', 'price', 'n'], ['two\nlines', 1.5, 5], [], ['x', 2.5, '1.234']] }),
    /t.xlsx:4:7 "1.234" in column "n" is ambiguous/,
  ],
  ['an old workbook', 't.xls', '', /t.xls cannot be read. Save it as one of .csv/],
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
  const note = 'seeds/sales.csv: line 1 was taken for a title, and line 2 for the header. If not, set "header_line".';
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
    expect.stringMatching(/"anchor_date" must be a date or timestamp, but this is text. It holds "soon".\n/),
    expect.stringMatching(/sum must be a number, but this is text. It holds "#REF!".\n.*null_values: \["#REF!"\]/),
  ]);
  const csv = 'n,zip\n1,00123\n2,10115\n3,94105\n-,20095';
  expect((await loadWithNotes('t.csv', csv)).notes).toEqual(['seeds/t.csv: "n" is text, because of "-".']);
  expect((await load('t.csv', csv, { null_values: '-' })).rows.at(-1)).toEqual([null, '20095']);
});

test("the SQL that is offered for a spreadsheet's day numbers gives their dates", async () => {
  const csv = 'day,amount\n45296.75,5';
  const [anchor_date] = /(?<=write: ).*/.exec((await problemsOf(sales(csv)))[0]);
  const project = await built(sales(csv, undefined, { anchor_date }));
  expect((await project.query({ metrics: ['revenue'], grain: 'day' })).dates).toEqual(['2024-01-05']);
});

test('the line that a problem offers settles it', async () => {
  const project = projectWith({ 'seeds/my sales.csv': 'day\n1/5/2024' });
  const [line] = /seeds: \[.*/.exec((await project.build().catch((error) => error)).message);
  await write(project, { 'seeds/settings.yml': line }).build();
  expect((await project.show('my sales')).rows).toEqual([['2024-05-01']]);
});

test.each([
  [{ encoding: 'klingon' }, 'Unknown encoding "klingon"'],
  [{ header_line: 'two' }, '"header_line" must be a whole number'],
  [{ delimiter: '"' }, 'A delimiter is one to four characters'],
  [{ total_rows: 'drop' }, 'Did you mean|Choose from'],
  [{ ragged_rows: 'fill' }, 't.csv:2:1 The header has 2 cells, and this row has 3'],
])('the setting %j is refused', async (config, problem) => {
  expect(await refusalOf('t.csv', 'a,b\n1,2,3\n4,5', config)).toMatch(new RegExp(problem));
});

test('a column that leaves no doubt speaks for the others', async () => {
  const { rows, notes } = await loadWithNotes('t.csv', 'from;to;price;n\n1/5/2024;13/5/2024;1,5;1.234');
  expect([rows, notes]).toEqual([
    [['2024-05-01', '2024-05-13', 1.5, 1234]],
    [
      'seeds/t.csv: "from" was read with "date_order: day_first", as other columns show.',
      'seeds/t.csv: "n" was read with "decimal_mark: comma", as other columns show.',
    ],
  ]);
});

test('first_year places two-digit years, and a file without a header keeps its first row', async () => {
  const { names, rows } = await load('t.csv', '1/13/29,a\n1/13/30,b\n1/13/70,c', { first_year: 1930, header_line: 0 });
  expect([names, rows.map(([day]) => day)]).toEqual([
    ['column1', 'column2'],
    ['2029-01-13', '1930-01-13', '1970-01-13'],
  ]);
});

test.each([
  [
    'a comma in a header',
    't.csv',
    'day;net, EUR\n2024-01-31;1,50',
    undefined,
    ['day', 'net, EUR'],
    [['2024-01-31', 1.5]],
  ],
  ['commas between tabs', 't.tsv', 'a,b,c\tn\nx,y,z\t1', undefined, ['a,b,c', 'n'], [['x,y,z', 1]]],
  ['semicolons in quotes', 't.csv', '"a;b",n\n"x;y",1', undefined, ['a;b', 'n'], [['x;y', 1]]],
  ['one column', 't.csv', 'n\n"1,5"', undefined, ['n'], [[1.5]]],
  [
    'quotes that are text',
    't.tsv',
    'a\tn\n"Al\t5\n12"\t6',
    { quotes: false },
    ['a', 'n'],
    [
      ['"Al', 5],
      ['12"', 6],
    ],
  ],
  ['tabs in quotes', 't.tsv', 'a\tn\n"x\t5\ny"\t6', { quotes: true }, ['a', 'n'], [['x\t5\ny', 6]]],
  ['headers that repeat', 't.csv', 'n,N,n_1\n1,2,3', undefined, ['n_2', 'N_3', 'n_1'], [[1, 2, 3]]],
])('%s', async (_name, file, content, config, names, rows) => {
  expect(await load(file, content, config)).toMatchObject({ names, rows });
});

test('ragged rows are not left out where the header is at fault', async () => {
  expect(await refusalOf('t.csv', 'a,b\nx,1,2\ny,3,4', { ragged_rows: 'skip' })).toMatch(
    /2:1 2 of 2 rows do not fit the header/,
  );
});

test('years can head columns of numbers', async () => {
  expect((await load('t.csv', 'country,2023,2024\nDE,5,6')).names).toEqual(['country', '2023', '2024']);
});

test('a fact finds a column however its header is spaced', async () => {
  const metrics = { revenue: { agg: 'sum', expr: 'net_amount * sales."UNIT COUNT"', where: 'Net_Amount > 1' } };
  const csv = 'Order  Date,"Net\nAmount",unit_count\n2024-01-05,2.5,3\n2024-01-05,1,1';
  const project = await built(sales(csv, metrics, { anchor_date: 'order_date' }));
  expect(await totals(project, ['revenue'])).toEqual({ revenue: [7.5] });
});

describe('a total', () => {
  const rows = (count) => Array.from({ length: count }, (_, at) => `n${at},x,${at + 1}`).join('\n');
  test.each([
    ['with a label', `${rows(3)}\nTotal,,99`, /t.csv:5:1 The row "Total" looks like a total/],
    ['between rows', `n,x,1\n,Subtotal,1\n${rows(3)}`, /t.csv:3:2 The row "Subtotal"/],
    ['at the top', `Gesamt,-,"6,0 €"\n${rows(3)}`, /t.csv:2:1 The row "Gesamt"/],
    ['of a group', `${rows(3)}\nNorth Total,,6\nn,x,1`, /t.csv:5:1 The row "North Total"/],
    ['beside other text', `${rows(2)}\nall,Total,3`, /t.csv:4:11 The last row .* 3 in column "Total" is the sum/],
    ['without a label', `${rows(3)}\n,,6\n`, /t.csv:5:3 The last row looks like a total/],
    ['with a colon', `${rows(2)}\nTotal: Account,USD,99`, /t.csv:4:1 The row "Total: Account"/],
    ['of a section', `a,x,60\nb,x,65\nTotal income,x,125\n${rows(2)}`, /t.csv:4:1 The row "Total income" .* 125/],
    ['above a note', `${rows(3)}\nAll,x,6\nSource: us,,`, /t.csv:5:7 The last row/],
    ['before its rows', `,,6\n${rows(3)}`, /t.csv:2:3 The first row/],
    ['in any language', `${rows(10)}\nYhteensä,x,55`, /t.csv:12:12 The last row looks like a total/],
  ])('%s stops the build, until a setting says what it is', async (_name, body, problem) => {
    const [csv, count] = [`name,kind,Total\n${body}`, body.trim().split('\n').length];
    expect(await refusalOf('t.csv', csv)).toMatch(problem);
    const skipped = await loadWithNotes('t.csv', csv, { total_rows: 'skip' });
    expect([skipped.rows.length, skipped.types[2], skipped.notes]).toEqual([
      count - 1,
      'BIGINT',
      [expect.stringContaining('left out')],
    ]);
    expect((await load('t.csv', csv, { total_rows: 'keep' })).rows).toHaveLength(count);
  });

  test.each([
    ['a company', `${rows(3)}\nTotal,oil,7`],
    ['a product', `Total Gym,5,7\nColgate Total,4,3`],
    ['a list of words', `tot,5,7\ntotal,4,3\ntote,1,1`],
    ['an accident', `${rows(3)}\nn,x,6`],
  ])('is not seen in %s', async (_name, body) => {
    expect((await load('t.csv', `name,kind,n\n${body}`)).rows).toHaveLength(body.split('\n').length);
  });
});

describe('a workbook', () => {
  const column = async (values, config?) => {
    const { types, rows } = await load('t.xlsx', workbook({ A: [['x'], ...values.map((it) => [it])] }), config);
    return [types[0], ...rows.flat()];
  };
  test.each([
    ['an error', [5, ['t="e"', '<f>1/0</f><v>#DIV/0!</v>']], ['VARCHAR', '5', '#DIV/0!']],
    ['#N/A', [5, ['t="e"', '<v>#N/A</v>']], ['BIGINT', 5, null]],
    ['a formula without its value', [5, ['', '<f>A2*2</f><v/>']], ['VARCHAR', '5', '#NOT CALCULATED']],
    ['times', [dated('45297.604166666664'), dated(45298)], ['TIMESTAMP', '2024-01-06 14:30:00', '2024-01-07 00:00:00']],
    ['durations', [dated(0.5), dated(1.25)], ['VARCHAR', '12:00:00', '30:00:00']],
    ['long ids', [stored('9007199254740993')], ['BIGINT', '9007199254740993']],
    ['codes and line breaks', ['007', 'a "b",\nc'], ['VARCHAR', '007', 'a "b",\nc']],
    ['a stored fraction beside a typed comma', [1.234, '5,5'], ['VARCHAR', '1.234', '5,5']],
  ])('keeps %s', async (_name, values, expected) => {
    expect(await column(values)).toEqual(expected);
  });

  test('and JSON have a point in stored numbers, whatever the decimal mark', async () => {
    expect(await column([1.234], { decimal_mark: 'comma' })).toEqual(['DECIMAL(18,3)', 1.234]);
    expect((await load('t.json', '[{"a": 1.234, "b": "1.234"}]', { decimal_mark: 'comma' })).rows).toEqual([
      [1.234, 1234],
    ]);
  });

  test('and JSON do not take the point of a stored number for a sign of what a typed comma means', async () => {
    const json = '[{"a": 19.99}, {"a": "1,500"}]';
    const sheet = workbook({ A: [['a'], [19.99], ['1,500']] });
    for (const [name, content] of Object.entries({ 't.json': json, 't.xlsx': sheet })) {
      expect(await refusalOf(name, content)).toMatch(/"1,500" in column "a" is ambiguous.*decimal_mark/);
      expect((await load(name, content, { decimal_mark: 'comma' })).rows.flat()).toEqual([19.99, 1.5]);
      expect((await load(name, content, { decimal_mark: 'point' })).rows.flat()).toEqual([19.99, 1500]);
    }
  });

  test('follows a typed number that shows the decimal mark, beside stored ones too', async () => {
    const sheet = workbook({
      A: [
        ['a', 'b'],
        [19.99, '1,500'],
        ['1,234.5', 2],
      ],
    });
    expect((await load('t.xlsx', sheet)).rows.flat()).toEqual([19.99, 1500, 1234.5, 2]);
  });

  test('takes no 0 from a program that cannot calculate', async () => {
    const rows = (value) => ({ A: [['x'], [['', '<f>1+1</f><v>0</v>']], [['', `<f>2+2</f><v>${value}</v>`]]] });
    const values = async (value) => (await load('t.xlsx', workbook(rows(value), 'fullCalcOnLoad="1"'))).rows.flat();
    expect([await values(0), await values(4)]).toEqual([
      ['#NOT CALCULATED', '#NOT CALCULATED'],
      [0, 4],
    ]);
  });

  test('names the nearest sheet', async () => {
    expect(await refusalOf('t.xlsx', workbook({ Sales: [['a']] }), { sheet: 'Sale' })).toContain(
      'Did you mean "Sales"?',
    );
  });
});

test('YAML and SQL files can have CRLF, a byte-order mark and either ending, in any folder', async () => {
  const saved = (text) => `\ufeff${text.replaceAll('\n', '\r\n')}`;
  const project = await built({
    'metricube.yaml': saved('fiscal_year_start: 2\n'),
    'seeds/Année 1/t.csv': 'day,amount\n1/2/2024,5',
    'seeds/Année 1/t.YAML': saved('seeds:\n  - name: t\n    config: { date_order: day_first }\n'),
    'models/mes modèles/m.sql': saved("-- doubled\nselect day, amount * 2 as amount\nfrom {{ ref('t') }}\n"),
    'metrics/mes métriques/m.yaml': saved(
      'facts:\n  - { name: f, model: m, anchor_date: day }\nmetrics:\n  - name: a\n    fact: f\n    agg: sum\n    expr: |\n      amount\n',
    ),
  });
  const { dates, series } = await project.query({ metrics: ['a'], grain: 'year' });
  expect([dates, series[0].values]).toEqual([['2024-02-01'], [10]]);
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
  const layouts = await fc.sample(layout, {
    seed: Number(process.env.SEED ?? 1),
    numRuns: Number(process.env.RUNS ?? 60),
  });
  const texts = layouts.map(({ above, header, note, ends, last }) => {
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
