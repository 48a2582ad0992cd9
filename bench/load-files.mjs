// usage: node bench/load-files.mjs [--rows N] [--runs N] [FORM...]
// Times a whole build of one large seed, beside a process in which DuckDB's own reader makes a table of it.
import { mkdirSync, mkdtempSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { DuckDBInstance } from '@duckdb/node-api';
import { quoted } from './make-project.mjs';
import { CLI, median, timeProcess } from './measure-build.mjs';

const { values, positionals } = parseArgs({
  options: { rows: { type: 'string', default: '10000000' }, runs: { type: 'string', default: '3' } },
  allowPositionals: true,
});
const [rows, runs] = [Number(values.rows), Number(values.runs)];

const ORDERS = `select i as id, date '2021-01-01' + (i * 1400 // ${rows})::int as day,
    timestamp '2021-01-01' + to_seconds(i * 12) as seen_at, (hash(i) % 500000)::bigint as customer_id,
    ['started_subscription', 'expanded_contract', 'ended', 'renewed_contract'][1 + (hash(i, 1) % 4)::int] as activity,
    ['DE', 'US', 'NO', 'FR', 'Zürich'][1 + (hash(i, 2) % 5)::int] as place,
    ((hash(i, 3) % 1000000) / 100)::decimal(18, 2) as amount, (hash(i, 4) % 10)::int as quantity
  from range(${rows}) t(i)`;
const last = (value, other) => `if(id = ${rows - 1}, '${value}', ${other}::varchar)`;

/** The same orders as people save them: the file's name, what replaces their columns, and options of COPY. */
const FORMS = {
  plain: ['t.csv'],
  late_decimal: ['t.csv', `${last('19.99', 'quantity')} as quantity`],
  late_code: ['t.csv', `${last('00123', 'customer_id')} as customer_id`],
  wide_text: ['t.csv', `md5(id::varchar) as place, 'Order ' || id || ', "rush" ' || md5(day::varchar) as activity`],
  floats: ['t.csv', `amount::double as amount, sqrt(id) as quantity, hash(id) / 1e23 as customer_id`],
  european: [
    't.csv',
    `replace(amount::varchar, '.', ',') as amount, strftime(day, '%d.%m.%Y') as day`,
    `(delimiter ';')`,
  ],
  us_report: [
    't.csv',
    `format('\${:,.2f}', amount) as amount, strftime(day, '%-m/%-d/%Y') as day, strftime(seen_at, '%-m/%-d/%Y %-I:%M %p') as seen_at`,
  ],
  gzipped: ['t.csv.gz'],
  json_lines: ['t.jsonl'],
};

/** Left to itself, DuckDB takes these dates for day first, and then fails. */
const TOLD = { us_report: `, dateformat = '%m/%d/%Y', timestampformat = '%m/%d/%Y %I:%M %p'` };

const OWN_READER = `require('@duckdb/node-api').DuckDBInstance.create(process.argv[1]).then(async (it) => {
  await (await it.connect()).run('create table t as from ' + process.argv[2]);
  it.closeSync();
})`;
const line = (name, ...cells) => console.log(name.padEnd(14) + cells.map((cell) => cell.padStart(16)).join(''));
const summary = (results) =>
  `${median(results.map((it) => it.seconds)).toFixed(1)} s, ${Math.round(Math.max(...results.map((it) => it.megabytes)))} MB`;

const folder = mkdtempSync(join(tmpdir(), 'metricube-bench-'));
try {
  line('Form', 'File', 'Metricube', 'DuckDB', 'Ratio');
  for (const form of positionals.length > 0 ? positionals : Object.keys(FORMS)) {
    const [name, replaced, options = ''] = FORMS[form];
    const [project, path] = [join(folder, form), join(folder, form, 'seeds', name)];
    mkdirSync(join(project, 'seeds'), { recursive: true });
    await run(
      `copy (select * ${replaced ? `replace (${replaced})` : ''} from (${ORDERS})) to ${quoted(path)} ${options}`,
    );
    const reader = `${name.includes('json') ? 'read_json' : 'read_csv'}(${quoted(path)}${TOLD[form] ?? ''})`;
    const [ours, theirs] = [[], []];
    for (let count = 0; count < runs; count++) {
      for (const output of ['target', 'own.duckdb']) rmSync(join(project, output), { recursive: true, force: true });
      ours.push(timeProcess(CLI, 'build', '--project', project));
      theirs.push(timeProcess('-e', OWN_READER, join(project, 'own.duckdb'), reader));
    }
    const ratio = median(ours.map((it) => it.seconds)) / median(theirs.map((it) => it.seconds));
    line(form, `${Math.round(statSync(path).size / 1e6)} MB`, summary(ours), summary(theirs), `${ratio.toFixed(2)}x`);
    rmSync(project, { recursive: true });
  }
} finally {
  rmSync(folder, { recursive: true, force: true });
}

async function run(statement) {
  const instance = await DuckDBInstance.create();
  await (await instance.connect()).run(statement);
  instance.closeSync();
}
