import { execFileSync } from 'node:child_process';
import { copyFileSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'csv-parse/sync';
import { beforeAll, expect, test } from 'vitest';
import { cli, cubeFile, duckdb, projectWith, quoted, ROOT, saasProject, totals, write } from './support/projects.js';

const project = saasProject();
beforeAll(() => project.build());

// The expected values are worked out here from the seed files, without the project's models.
const read = (name) => parse(readFileSync(join(ROOT, 'seeds', name)), { columns: true });
const changes = read('contract_changes.csv');
const customers = read('customers.csv').map((customer) => {
  const history = changes.filter((it) => it.customer_id === customer.id);
  return { ...customer, history, cohort: history[0].effective_at.slice(0, 7) };
});
const cents = (change) => Math.round(change.monthly_amount * 100);

/** Each customer's latest terms at the end of a month, by when they took effect or were agreed. */
function contractsAt(monthStart, column) {
  return customers.flatMap((customer) => {
    const latest = customer.history.findLast((it) => it[column].slice(0, 7) <= monthStart.slice(0, 7));
    return latest && cents(latest) > 0 ? [{ ...customer, plan_type: latest.plan_type, cents: cents(latest) }] : [];
  });
}

test('totals equal the live contracts at the end of every month, in every slice', async () => {
  const { builtSlicings } = (await project.metrics()).find(({ name }) => name === 'total_rr');
  expect(builtSlicings).toEqual(expect.arrayContaining(['', 'plan_type', 'segment', 'channel', 'cohort']));
  const { dates } = await project.query({ metrics: ['total_rr'] });
  expect(dates).toHaveLength(48);
  const [live, agreed] = ['effective_at', 'agreed_at'].map((column) => dates.map((date) => contractsAt(date, column)));
  const dollars = (contracts) => contracts.reduce((sum, it) => sum + it.cents, 0) / 100;

  for (const by of builtSlicings.map((it) => it.split(',').filter(Boolean))) {
    const { series } = await project.query({ metrics: ['total_rr', 'total_subs', 'committed_rr'], by });
    let subscriptions = 0;
    for (const { metric, slice, values } of series) {
      const months = (metric === 'committed_rr' ? agreed : live).map((all) =>
        all.filter((it) => by.every((name) => it[name] === slice[name])),
      );
      expect(values, `${metric} ${JSON.stringify(slice)}`).toEqual(
        months.map((it) => (metric === 'total_subs' ? it.length : dollars(it))),
      );
      if (metric === 'total_subs') subscriptions += values.at(-1);
    }
    expect(subscriptions).toBe(live.at(-1).length);
  }
});

test.each(['day', 'week', 'month', 'quarter', 'year'])(
  'retention by %s follows the customers present at the start',
  async (grain) => {
    const metrics = ['gross_dollar_retention', 'net_dollar_retention', 'logo_churn_rate'];
    const { dates, series } = await project.query({
      metrics,
      grain,
      by: ['segment'],
      from: grain === 'day' ? '2026-11-01' : '2024-01-01',
    });
    const paidBefore = ({ history }, day) =>
      cents(history.findLast((it) => it.effective_at < day) ?? { monthly_amount: 0 });
    const sum = (list, amountOf) => list.reduce((total, it) => total + amountOf(it), 0);
    for (const { metric, slice, values } of series) {
      const expected = dates.slice(1).map((next, at) => {
        const present = customers
          .filter(({ segment }) => segment === slice.segment)
          .map((it) => ({ start: paidBefore(it, dates[at]), end: paidBefore(it, next) }))
          .filter(({ start }) => start > 0);
        if (metric === 'logo_churn_rate') return present.filter(({ end }) => end === 0).length / present.length;
        const kept = sum(present, ({ start, end }) => (metric === 'net_dollar_retention' ? end : Math.min(start, end)));
        return kept / sum(present, ({ start }) => start);
      });
      expect(values.slice(0, -1)).toEqual(expected.map((value) => expect.closeTo(value, 12)));
    }
  },
);

test('a trial converts if its account starts a first contract within 45 days', async () => {
  const converted = read('trials.csv').filter(({ account_id, started_at }) => {
    const start = customers[account_id - 1]?.history[0].effective_at;
    return start < '2027' && Date.parse(`${start}Z`) - Date.parse(`${started_at}Z`) <= 45 * 86_400_000;
  });
  const expected = ['2023', '2024', '2025', '2026'].map(
    (year) => converted.filter((it) => it.started_at.startsWith(year)).length,
  );
  expect(await totals(project, ['trials_converted'], { grain: 'year' })).toEqual({ trials_converted: expected });
});

test('every metric has the value that follows from the contracts of a small company', async () => {
  const small = write(saasProject(), {
    'seeds/customers.csv':
      'id,segment,channel\n1,smb,paid\n2,smb,paid\n3,smb,paid\n4,smb,paid\n5,smb,paid\n6,smb,paid\n7,smb,paid',
    'seeds/trials.csv':
      'account_id,started_at,segment,channel\n6,2024-02-01,smb,paid\n7,2024-02-01,smb,paid\n8,2024-02-29,smb,paid\n9,2024-02-29,smb,paid',
    'seeds/contract_changes.csv': `id,customer_id,agreed_at,effective_at,plan_type,monthly_amount
1,1,2023-02-01,2023-02-01,team,100
2,2,2023-02-01,2023-02-01,team,200
3,3,2023-02-01,2023-02-01,team,300
4,4,2023-02-01,2023-02-01,team,400
5,5,2023-03-01,2023-03-01,team,50
6,5,2023-04-01,2023-05-01,team,0
7,1,2024-02-02,2024-02-02,business,160
8,2,2024-01-03,2024-02-03,team,180
9,3,2024-01-04,2024-02-04,team,0
10,4,2024-02-01,2024-02-01,team,400
11,5,2024-02-06,2024-02-06,team,70
12,6,2024-02-07,2024-02-07,team,500
13,7,2024-02-08,2024-04-01,team,900
14,4,2024-02-29,2024-05-01,team,0`,
  });
  await small.build();
  const february = {
    new_rr: 500,
    expansion_rr: 60,
    contraction_rr: 20,
    churn_rr: 300,
    resurrected_rr: 70,
    retained_rr: 400,
    plan_joined_rr: 100,
    plan_left_rr: 100,
    plan_transfer_rr: 0,
    net_recurring_revenue: 240,
    total_rr: 1310,
    revenue_growth_rate: 0.31,
    revenue_cmgr: 1.31 ** (1 / 12) - 1,
    signed_rr: 1530,
    announced_rr: 400,
    pending_increase_rr: 900,
    pending_decrease_rr: 400,
    committed_rr: 1810,
    gross_revenue_churn: 320,
    gross_revenue_churn_rate: 0.32,
    net_revenue_churn: 260,
    net_revenue_churn_rate: 0.26,
    net_revenue_churn_with_resurrected: 190,
    net_revenue_churn_rate_with_resurrected: 0.19,
    quick_ratio: 560 / 320,
    quick_ratio_with_resurrected: 630 / 320,
    new_subs: 1,
    expansion_subs: 1,
    contraction_subs: 1,
    churn_subs: 1,
    resurrected_subs: 1,
    retained_subs: 1,
    plan_joined_subs: 1,
    plan_left_subs: 1,
    net_subs: 1,
    total_subs: 5,
    gross_subs_churn: 1,
    subscriber_growth_rate: 0.25,
    subscriber_cmgr: 1.25 ** (1 / 12) - 1,
    gross_dollar_retention: (100 + 180 + 0 + 400) / 1000,
    net_dollar_retention: (160 + 180 + 0 + 400) / 1000,
    logo_retention: 0.75,
    logo_churn_rate: 0.25,
    active_customers: 5,
    arpa: 262,
    trials_started: 4,
    trials_converted: 1,
    trial_conversion_rate: 0.25,
  };
  const names = (await small.metrics()).map(({ name }) => name);
  const expected = Object.entries(february).map(([name, value]) => [name, [expect.closeTo(value, 12)]]);
  // March is not over, so February's newcomers have no retention yet.
  expect(await totals(small, names, { from: '2024-02-01' })).toEqual({
    ...Object.fromEntries(expected),
    cohort_retention: [null],
  });
  const [first, second] = await small.cohorts({ metric: 'cohort_retention' });
  expect([first.values.slice(-2), second.values.slice(0, 3)]).toEqual([
    [1, 0.75],
    [1, 1, 0],
  ]);
});

test('every metric has a label, a format and a description', async () => {
  expect((await project.metrics()).filter((it) => !it.format || !it.description || it.label.includes('rr'))).toEqual(
    [],
  );
});

test('contract_stream numbers each activity of a customer and says when it was repeated', async () => {
  const { columns, rows } = await project.show('contract_stream');
  expect(columns.map(({ name }) => name).join()).toBe(
    'id,customer_id,timestamp,activity,revenue_impact,plan_type,activity_occurrence,activity_repeated_at',
  );
  const expected = rows.map(([id, customer, , activity]) => {
    const same = rows.filter((row) => row[1] === customer && row[3] === activity);
    const at = same.findIndex((row) => row[0] === id);
    return [at + 1, same[at + 1]?.[2] ?? null];
  });
  expect(rows.map((row) => row.slice(6))).toEqual(expected);
});

test('the seeds are what the generator writes', () => {
  const { directory } = projectWith();
  execFileSync(process.execPath, [join(ROOT, 'seeds/generate.mjs'), directory]);
  for (const name of ['customers.csv', 'contract_changes.csv', 'trials.csv']) {
    expect(readFileSync(join(directory, name), 'utf8')).toBe(readFileSync(join(ROOT, 'seeds', name), 'utf8'));
  }
});

test.each([
  ['new_rr', 0],
  ['net_recurring_revenue', 3],
  ['revenue_cmgr', 6],
  ['net_dollar_retention', 0],
  ['trial_conversion_rate', 1],
])('compile %s prints a query with %i full outer joins that gives its cube', async (metric, joins) => {
  const query = cli(project, 'compile', metric).stdout;
  expect(query.match(/FULL OUTER JOIN .* using \(date_grain, anchor_date, slice_id\)/g) ?? []).toHaveLength(joins);
  const builds = join(project.directory, 'target/metricube/builds');
  const models = join(project.directory, 'models.duckdb');
  copyFileSync(join(builds, readdirSync(builds)[0], 'metricube_models.duckdb'), models);
  const [counts] = await duckdb(
    `attach ${quoted(cubeFile(project))} as built (read_only);
    create temp table printed as ${query};
    select (select count(*) from printed) as printed, (select count(*) from built.cubes.${metric}) as built,
      (select count(*) from (from printed intersect from built.cubes.${metric})) as both`,
    models,
  );
  expect(Number(counts.built)).toBeGreaterThan(1000);
  expect(counts).toEqual({ printed: counts.built, built: counts.built, both: counts.built });
});
