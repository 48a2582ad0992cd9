// The build baseline: the benchmark's cube made as a dbt project makes it, with one statement and one table for
// each metric and then their union, but with none of dbt's own overhead. Its offsets go by rows and not by the
// calendar, so it does less work than a correct build.
// usage: node bench/baseline-build.mjs FOLDER
import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { DuckDBInstance } from '@duckdb/node-api';
import { parse } from 'yaml';
import { quoted } from './make-project.mjs';

const folder = process.argv[2];
const { facts, metrics } = parse(readFileSync(join(folder, 'metrics', 'metrics.yml'), 'utf8'));
const dimensions = Object.keys(facts[0].dimensions);
const grains = ['day', 'week', 'month', 'quarter', 'year'];
const keys = 'anchor_date, date_grain, slice_object, slice_dimension, slice_value';
const over = 'over (partition by date_grain, slice_object order by anchor_date)';

const firstGrouped = (names, value, otherwise) =>
  `case ${names.map((name) => `when grouping("${name}") = 0 then ${value(name)}`).join(' ')} else ${otherwise} end`;

const aggregate = ({ agg, expr = '*', where }) => `
  select ${firstGrouped(grains, (g) => `"${g}"`, 'null')} as anchor_date,
    ${firstGrouped(grains, quoted, 'null')} as date_grain,
    ${firstGrouped(dimensions, (d) => `json_object('${d}', ${d})::varchar`, `'{}'`)} as slice_object,
    ${firstGrouped(dimensions, quoted, `'total'`)} as slice_dimension,
    ${firstGrouped(dimensions, (d) => d, `'Total'`)} as slice_value,
    ${agg}(${expr})::double as metric_value
  from (select *, ${grains.map((g) => `date_trunc('${g}', activity_ts)::date as "${g}"`)}
        from contract_stream s left join dim_customer c on c.id = s.customer_id where ${where})
  group by grouping sets (${grains.flatMap((g) => [`("${g}")`, ...dimensions.map((d) => `("${g}", ${d})`)])})`;

function composite({ formula }) {
  const operands = metrics.map((m) => m.name).filter((name) => new RegExp(`\\b${name}\\b`).test(formula));
  const value = formula
    .replace(/cumulative\((.*)\)/, `sum($1) ${over}`)
    .replace(/prior\((\w+)\)/, `lag($1) ${over}`)
    .replace(/prior\((\w+), '12 months'\)/, `lag($1, 12) ${over}`)
    .replace(/next\((\w+)\)/, `lead($1) ${over}`);
  const joined = operands
    .map((name, i) => `(select ${keys}, metric_value as v${i} from ${name}) ${i ? `using (${keys})` : ''}`)
    .join(' full outer join ');
  return `select ${keys}, ${value} as metric_value
    from (select ${keys}, ${operands.map((name, i) => `coalesce(v${i}, 0) as ${name}`)} from ${joined})`;
}

const file = join(folder, 'baseline.duckdb');
rmSync(file, { force: true });
const instance = await DuckDBInstance.create(file);
const db = await instance.connect();
for (const seed of ['contract_stream', 'dim_customer']) {
  await db.run(`create table ${seed} as from ${quoted(join(folder, 'seeds', `${seed}.parquet`))}`);
}
for (const metric of metrics) {
  await db.run(`create table ${metric.name} as
    select '${metric.name}' as metric_model, ${quoted(metric.formula ?? metric.agg)} as metric_calculation, *
    from (${metric.formula ? composite(metric) : aggregate(metric)})`);
}
await db.run(`create table metrics_cube as ${metrics.map((m) => `from ${m.name}`).join(' union all ')}; checkpoint`);
db.closeSync();
instance.closeSync();
