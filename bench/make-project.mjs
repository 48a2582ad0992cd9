import { copyFileSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { DuckDBInstance } from '@duckdb/node-api';

export const quoted = (text) => `'${text.replaceAll("'", "''")}'`;

/** Writes the benchmark project: 29 metrics over generated contract events, 20 for each customer. */
export async function makeProject(folder, rows, seed) {
  for (const part of ['seeds', 'metrics']) mkdirSync(join(folder, part), { recursive: true });
  copyFileSync(new URL('metrics.yml', import.meta.url), join(folder, 'metrics', 'metrics.yml'));
  const file = (name) => quoted(join(folder, 'seeds', `${name}.parquet`));
  const instance = await DuckDBInstance.create();
  const db = await instance.connect();
  await db.run(`
    create macro pick(k, salt, n) as (md5_number_lower(k || ':' || (salt + 100 * ${seed})) % n)::int;

    create table dim_customer as
    select id::int as id,
      ['SMB','SMB','SMB','Mid-Market','Mid-Market','Enterprise','Strategic'][1 + pick(id, 1, 7)] as segment,
      ['organic','paid_search','paid_social','outbound','partner','referral','events','marketplace'][1 + pick(id, 2, 8)] as channel,
      'C' || lpad(least(pick(id, 3, 40), pick(id, 4, 40))::varchar, 2, '0') as country,
      date '2021-01-01' + pick(id, 5, 1580) as signed_on,
      strftime(signed_on, '%Y-%m') as cohort
    from range(1, ${Math.ceil(rows / 20)} + 1) t(id);
    copy dim_customer to ${file('dim_customer')};

    copy (
      select row_number() over (order by activity_ts, customer_id) as id, * from (
        select c.id as customer_id,
          signed_on + to_seconds(k * 30 * 86400 + pick(c.id * 20 + k, 6, 86400 * 20)) as activity_ts,
          case when k = 0 then 'started_subscription' else coalesce(
            ['expanded_contract','expanded_contract','decreased_contract','ended_subscription','resurrected_contract'][pick(c.id * 20 + k, 7, 10) + 1],
            'active_on_subscription') end as activity,
          ((case when k = 0 then 50000 else 500 end + pick(c.id * 20 + k, 8, 20000)) / 100)::decimal(12, 2) as revenue_impact,
          ['starter','team','business','enterprise'][1 + pick(c.id * 20 + k // 7, 9, 4)] as plan_type
        from dim_customer c, range(20) r(k))
      order by id) to ${file('contract_stream')}`);
  db.closeSync();
  instance.closeSync();
}
