import { execFileSync } from 'node:child_process';
import { copyFileSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { parse } from 'csv-parse/sync';
import * as fc from 'fast-check';
import { beforeAll, describe, expect, test } from 'vitest';
import {
  cli,
  copyOf,
  duckdb,
  isClose,
  problemsIn,
  projectWith,
  quoted,
  ROOT,
  rowsOf,
  totals,
  write,
} from './support/projects.js';

// Every expected value is worked out here from the raw files, without the projects' models.
const DAY = 86_400_000;
const folderOf = (name) => join(ROOT, 'examples', name);
const textOf = (folder, path) => String((path.endsWith('.gz') ? gunzipSync : String)(readFileSync(join(folder, path))));
const iso = (time) => new Date(time).toISOString().slice(0, 10);
const sum = (list, amountOf) => list.reduce((total, it) => total + amountOf(it), 0);
const ratio = (a, b) => (b === 0 ? null : a / b);
const mean = (list, amountOf) => ratio(sum(list, amountOf), list.length);
const distinct = (list, keyOf) => new Set(list.map(keyOf)).size;

/** Without target/, which is there if someone has built the example in place. */
const example = (name) =>
  copyOf(
    folderOf(name),
    readdirSync(folderOf(name)).filter((part) => part !== 'target'),
  );

function build(project) {
  const { status, stdout, stderr } = cli(project, 'build');
  expect(status, stderr).toBe(0);
  return stdout + stderr;
}

const periodOf = {
  day: (day) => day,
  month: (day) => `${day.slice(0, 7)}-01`,
  quarter: (day) => iso(Date.UTC(day.slice(0, 4), Math.floor((day.slice(5, 7) - 1) / 3) * 3)),
  year: (day) => `${day.slice(0, 4)}-01-01`,
  all: () => 'all',
};

/** Asks for each of `definitions`, and compares every cell with what its function makes of that cell's rows. */
async function expectCells(project, rows, definitions, question) {
  const { grain, by = [], from = '0', to = '9' } = question;
  const keyOf = (period, slice) => JSON.stringify([period, ...by.map((name) => slice[name] ?? null)]);
  const cells = new Map();
  for (const row of rows.filter(({ day }) => day >= from && day <= to)) {
    const key = keyOf(periodOf[grain](row.day), row);
    if (!cells.has(key)) cells.set(key, []);
    cells.get(key).push(row);
  }

  const { dates, series } = await project.query({ metrics: Object.keys(definitions), ...question });
  const answered = series.flatMap(({ metric, slice, values }) =>
    values.map((got, at) => {
      const key = keyOf(periodOf[grain](dates[at]), slice);
      return { metric, key, got, wanted: definitions[metric](cells.get(key) ?? []) };
    }),
  );
  expect(answered.filter(({ got, wanted }) => !isClose(got, wanted)).slice(0, 5)).toEqual([]);
  const keys = new Set(answered.map(({ key }) => key));
  expect([...cells.keys()].filter((key) => !keys.has(key))).toEqual([]);
}

/** The same for one query of DuckDB alone, which gives a row for each period, with a column for each metric. */
async function expectAsInSql(project, name, grain, query) {
  const rows = await duckdb(`set file_search_path = ${quoted(folderOf(name))}; ${query}`);
  const metrics = Object.keys(rows[0]);
  const got = await totals(project, metrics, { grain });
  for (const metric of metrics)
    expect(got[metric], metric).toEqual(
      rows.map((row) => (row[metric] === null ? null : expect.closeTo(Number(row[metric]), 6))),
    );
}

const expectAllDefined = async (project, ...definitions) =>
  expect((await project.metrics()).map(({ name }) => name).sort()).toEqual(definitions.flatMap(Object.keys).sort());

test.each([
  ['ecommerce', 5],
  ['retail', 4],
])('the data of %s is what its generator writes', (name, files) => {
  const { directory } = projectWith();
  execFileSync(process.execPath, [join(folderOf(name), 'generate.mjs'), directory]);
  const paths = readdirSync(directory, { recursive: true }).filter((path) => path.includes('.'));
  expect(paths).toHaveLength(files);
  expect(paths.filter((path) => textOf(directory, path) !== textOf(folderOf(name), path))).toEqual([]);
});

describe('ecommerce', () => {
  const project = example('ecommerce');
  let output;
  beforeAll(() => {
    output = build(project);
  });

  const [products, categories, departments, prices] = ['products', 'categories', 'departments', 'product_prices'].map(
    (name) => JSON.parse(textOf(project.directory, `seeds/${name}.json`)),
  );
  const MONTHS = 'Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec'.split(' ');
  const ACTIONS = { product: 'view_product', add_to_cart: 'add_to_cart', checkout: 'checkout' };

  /** By splitting, where the model matches a pattern. Undefined for a damaged line. */
  function readLine(line) {
    const parts = line.replaceAll('\\"', '').split('"');
    if (parts.length !== 7) return;
    const [address, , , stamp, offset] = parts[0].split(' ');
    const [date, month, year, ...clock] = stamp.slice(1).split(/[/:]/);
    // The server is in the project's zone, so the day is the one that is written.
    const day = `${year}-${String(MONTHS.indexOf(month) + 1).padStart(2, '0')}-${date}`;
    if (iso(Date.parse(day)) !== day) return;
    const time = Date.parse(`${day}T${clock.join(':')}${offset.slice(0, 3)}:${offset.slice(3, 5)}`);
    return { address, day, time, url: parts[1].split(' ')[1], status: Number.parseInt(parts[2], 10) };
  }

  function labelled(request) {
    const [, page, key] = request.url.split('?')[0].split('/').map(decodeURIComponent);
    const id = page === 'product' || page === 'add_to_cart' ? Number(key) : null;
    const product = products.find((it) => it.product_id === id);
    const category = categories.find((it) =>
      page === 'category' ? it.category_name === key : it.category_id === product?.category_id,
    );
    const department = departments.find((it) =>
      page === 'department' ? it.department_name === key : it.department_id === category?.department_id,
    );
    return {
      ...request,
      action: ACTIONS[page] ?? 'browse',
      product: product?.product_name,
      category: category?.category_name,
      department: department?.department_name,
      price: prices.find((it) => it.product_id === id)?.product_price,
    };
  }

  const lines = textOf(project.directory, 'logs/access.log.gz').split('\n').slice(0, -1);
  const parsed = lines.map(readLine);
  const requests = parsed
    .filter((it) => [200, 304].includes(it?.status) && !it.url.split('?')[0].includes('.'))
    .map(labelled);

  // The log is in order of time. A step goes to the visitor's latest view that has reached the step before.
  const [lastViewed, lastAdded] = [new Map(), new Map()];
  for (const request of requests) {
    const view = (request.action === 'checkout' ? lastAdded : lastViewed).get(request.address);
    if (request.action === 'view_product') lastViewed.set(request.address, request);
    else if (request.action !== 'browse' && request.time - view?.time <= 2 * 3_600_000) {
      view[request.action] = true;
      lastAdded.set(request.address, view);
    }
  }

  const count = (action) => (rows) => rows.filter((it) => it.action === action).length;
  const visitorsWho = (passes) => (rows) => distinct(rows.filter(passes), (it) => it.address);
  const traffic = {
    page_requests: (rows) => rows.length,
    visitors: visitorsWho(() => true),
    product_views: count('view_product'),
    checkouts: count('checkout'),
    viewers: visitorsWho((it) => it.action === 'view_product'),
    viewers_who_added: visitorsWho((it) => it.add_to_cart),
    viewers_who_checked_out: visitorsWho((it) => it.checkout),
    view_to_cart_rate: (rows) => ratio(traffic.viewers_who_added(rows), traffic.viewers(rows)),
    view_to_checkout_rate: (rows) => ratio(traffic.viewers_who_checked_out(rows), traffic.viewers(rows)),
  };
  const priced = (rows) => rows.filter((it) => it.price !== undefined);
  const carts = {
    items_added: (rows) => rows.length,
    unpriced_items: (rows) => rows.length - priced(rows).length,
    potential_revenue: (rows) => sum(priced(rows), (it) => it.price),
    average_item_price: (rows) => mean(priced(rows), (it) => it.price),
  };
  const added = requests.filter((it) => it.action === 'add_to_cart');

  test('every metric is checked here', () => expectAllDefined(project, traffic, carts));

  test.each([
    { grain: 'day' },
    { grain: 'month' },
    { grain: 'month', by: ['department'] },
    { grain: 'quarter', by: ['category'] },
    { grain: 'all' },
    { grain: 'all', by: ['department', 'product'], from: '2025-10-10', to: '2025-11-20' },
  ])('the metrics follow from the log: %j', async (question) => {
    await expectCells(project, requests, traffic, question);
    await expectCells(project, added, carts, question);
  });

  test('its monthly numbers are those of SQL over the raw files', () =>
    expectAsInSql(
      project,
      'ecommerce',
      'month',
      `
      set TimeZone = 'America/New_York';
      with log as (
        select split_part(line, ' ', 1) as address, try_strptime(split_part(split_part(line, '[', 2), ']', 1), '%d/%b/%Y:%H:%M:%S %z') as time,
          split_part(split_part(line, ' ', 7), '?', 1) as path, split_part(line, ' ', 9) as status
        from read_csv('logs/access.log.gz', columns = {line: 'varchar'}, delim = '', quote = '', header = false, auto_detect = false)
        where line like '% "% /% HTTP/%" % "%" "%"' and line not like '% HTTP/% HTTP/%'),
      hits as (
        select *, path like '/add_to_cart/%' as is_added from log
        where time is not null and (status like '2__' or status = '304')
          and not regexp_matches(path, '[.](css|js|ico|png|jpg|svg|webp|woff2|txt|xml)$'))
      select count(distinct address) as visitors, count_if(path like '/product/%') as product_views,
        count_if(is_added) as items_added, sum(product_price) as potential_revenue
      from hits left join 'seeds/product_prices.json' on is_added and split_part(path, '/', 3) = product_id::varchar
      group by date_trunc('month', time) order by date_trunc('month', time)`,
    ));

  test('the damaged lines and the unpriced items are counted and shown', async () => {
    const damaged = lines.flatMap((line, at) => (parsed[at] ? [] : [[at + 1, line]]));
    expect([lines.length, damaged.length]).toEqual([50_000, 36]);
    expect((await rowsOf(project, 'unparsable_lines')).map(([, number, , line]) => [number, line])).toEqual(damaged);
    expect(output).toContain('"log_lines_are_parsable" found 36 failures');
    expect(output).toContain(damaged[0][1].slice(0, 30));
    expect(output).toMatch(new RegExp(`unpriced_items\\s+9001 +${carts.unpriced_items(added)}\\s`));
  });

  test('a plain log from another zone, and a price list that does not match the products, can be dropped in', async () => {
    const line = (time, url) => `192.0.2.1 - - [${time}] "GET ${url} HTTP/2.0" 200 5 "-" "-"`;
    const own = write(example('ecommerce'), {
      'logs/access.log': [
        line('01/Feb/2025:13:59:59 +0900', '/add_to_cart/101'),
        line('01/Feb/2025:14:00:00 +0900', '/add_to_cart/7?from=list'),
        line('01/Feb/2025:06:00:00 +0000', '/add_to_cart/102'),
        line('01/Feb/2025:06:00:01 +0000', '/category/caf%E9'),
        line('01/Feb/2025:06:00:02 +0000', '/product/99999999999999999999'),
      ].join('\r\n'),
      'seeds/product_prices.json': JSON.stringify(
        [101, 7, 7].map((id) => ({ product_id: id, product_price: id + 0.5 })),
      ),
    });
    rmSync(join(own.directory, 'logs/access.log.gz'));
    await own.build();
    expect(await totals(own, ['page_requests', 'potential_revenue', 'unpriced_items'])).toEqual({
      page_requests: [1, 4],
      potential_revenue: [101.5, 7.5],
      unpriced_items: [0, 1],
    });
  });
});

describe('retail', () => {
  const project = example('retail');
  beforeAll(() => build(project));

  const FUELS = ['ron95', 'ron97', 'diesel'];
  const read = (path) => parse(textOf(project.directory, path), { columns: true });
  const monthEnd = (day) => iso(Date.UTC(day.slice(0, 4), day.slice(5, 7), 0));
  const absolute = (path) =>
    read(path)
      .filter(({ series }) => series === 'abs')
      .map((it) => ({ ...it, day: monthEnd(it.ymd_date), sales: Number(it.sales), volume: Number(it.volume) }));

  const lookup = read('seeds/msic_lookup.csv');
  const groupMonths = absolute('data/iowrt_3d.csv').map((row, _, all) => ({
    ...row,
    division: lookup.find((it) => it.digits === '2' && row.group_code.startsWith(it.division)).desc_en,
    msic_group: `${row.group_code} ${lookup.find((it) => it.group_code === row.group_code).desc_en}`,
    before: all.find(
      (it) => it.group_code === row.group_code && it.ymd_date === row.ymd_date.replace(/\d+/, (year) => year - 1),
    ),
  }));

  const weeks = read('data/fuelprice.csv').filter(({ series_type }) => series_type === 'level');
  const days = weeks.flatMap((week) =>
    Array.from({ length: 7 }, (_, at) => ({ ...week, day: iso(Date.parse(week.date) + at * DAY) })),
  );
  // In whole sen, so that equal prices have equal means.
  const meanPrice = (rows, fuel) =>
    ratio(
      sum(rows, (it) => Math.round(it[fuel] * 100)),
      rows.length * 100,
    );
  const nationalMonths = absolute('data/iowrt.csv').map((row) => {
    const own = days.filter(({ day }) => monthEnd(day) === row.day);
    return { ...row, ...Object.fromEntries(FUELS.map((fuel) => [fuel, meanPrice(own, fuel)])) };
  });

  function pearson(rows, fuel) {
    if (['sales', fuel].some((name) => distinct(rows, (it) => it[name]) < 2)) return null;
    const [x, y] = ['sales', fuel].map((name) => rows.map((row) => row[name] - mean(rows, (it) => it[name])));
    const dot = (a, b) => sum([...a.keys()], (at) => a[at] * b[at]);
    return dot(x, y) / Math.sqrt(dot(x, x) * dot(y, y));
  }

  const comparable = (rows) => rows.filter((it) => it.before);
  const byGroup = {
    sales: (rows) => sum(rows, (it) => it.sales),
    comparable_sales: (rows) => byGroup.sales(comparable(rows)),
    sales_year_before: (rows) => sum(comparable(rows), (it) => it.before.sales),
    sales_growth_yoy: (rows) =>
      ratio(byGroup.comparable_sales(rows) - byGroup.sales_year_before(rows), byGroup.sales_year_before(rows)),
    groups: (rows) => distinct(rows, (it) => it.group_code),
    unweighted_volume_index: (rows) => mean(rows, (it) => it.volume),
    group_volume_index: (rows) => (byGroup.groups(rows) === 1 ? mean(rows, (it) => it.volume) : null),
  };
  const national = {
    national_sales: byGroup.sales,
    volume_index: (rows) => mean(rows, (it) => it.volume),
    ...Object.fromEntries(FUELS.map((fuel) => [`sales_${fuel}_correlation`, (rows) => pearson(rows, fuel)])),
  };
  const prices = Object.fromEntries(FUELS.map((fuel) => [`${fuel}_price`, (rows) => meanPrice(rows, fuel)]));

  test('every metric is checked here, the sums of pairs through their correlations', async () => {
    const sums = (await project.metrics()).filter(({ name }) => name.startsWith('pair_'));
    await expectAllDefined(project, byGroup, national, prices, Object.fromEntries(sums.map(({ name }) => [name])));
  });

  test.each([
    { grain: 'month' },
    { grain: 'quarter' },
    { grain: 'year' },
    { grain: 'all' },
    { grain: 'all', from: '2022-08-01', to: '2024-02-29' },
  ])('the metrics follow from the files: %j', async (question) => {
    for (const by of [[], ['division'], ['msic_group']])
      await expectCells(project, groupMonths, byGroup, { ...question, by });
    await expectCells(project, nationalMonths, national, question);
    await expectCells(project, days, prices, question);
  });

  test('its yearly numbers are those of SQL over the raw files', () =>
    expectAsInSql(
      project,
      'retail',
      'year',
      `
      with groups as (select ymd_date, sum(sales) as sales from 'data/iowrt_3d.csv' where series = 'abs' group by 1),
      fuel as (
        select date_trunc('month', day) as month, avg(ron97) as price
        from range(date '2022-01-01', date '2030-01-01', interval 1 day) as days(day)
        asof join (from 'data/fuelprice.csv' where series_type = 'level') on day >= date group by 1)
      select sum(groups.sales) as sales, avg(nation.volume) as volume_index,
        sum(groups.sales) / sum(before.sales) - 1 as sales_growth_yoy, corr(nation.sales, price) as sales_ron97_correlation
      from 'data/iowrt.csv' as nation join groups using (ymd_date) join fuel on month = nation.ymd_date
      left join groups as before on before.ymd_date = nation.ymd_date - interval 1 year
      where series = 'abs' group by year(nation.ymd_date) order by year(nation.ymd_date)`,
    ));

  test('a rolling correlation is that of its months, and is null while the price is capped', async () => {
    const formulas = [{ name: 'r', formula: "rolling(sales_ron95_correlation, '6 months')" }];
    const expected = nationalMonths.map((_, at) => pearson(nationalMonths.slice(Math.max(0, at - 5), at + 1), 'ron95'));
    expect(expected.slice(1)).toContain(null);
    expect(await totals(project, [], { formulas })).toEqual({ r: expected.map((it) => it && expect.closeTo(it, 10)) });
  });

  test('the sales fact is written by year and month', async () => {
    // From inside the folder, because the path of the test's project is itself a pattern with a partition in it.
    const files = await duckdb(`
      set file_search_path = '${project.directory.replaceAll("'", "''")}';
      select regexp_extract(filename, 'monthly.(year=\\d+.month=\\d+)', 1) as folder, sum(sales)::double as sales
      from read_parquet('target/external/fct_retail_sales_monthly/*/*/*.parquet', hive_partitioning = false)
      group by all order by min(month_start)`);
    expect(files).toEqual(
      nationalMonths.map(({ day, sales }) => ({
        folder: join(`year=${day.slice(0, 4)}`, `month=${Number(day.slice(5, 7))}`),
        sales,
      })),
    );
  });

  test('uneven weeks, sales that barely move and a lookup of all levels can be dropped in', async () => {
    const own = write(example('retail'), {
      'seeds/msic_lookup.csv': `digits,section,division,group_code,class,desc_en
        2,A,01,-,-,Farming\n3,A,01,011,-,Crops\n4,A,01,011,0111,Grain`,
      'data/iowrt_3d.csv': 'series,ymd_date,group_code,sales,volume\nabs,2024-01-01,011,5,100',
      'data/iowrt.csv': `series,ymd_date,sales,volume
        abs,2024-01-01,987654.001,100\nabs,2024-02-01,987654.003,100\nabs,2024-03-01,987654.002,100\nabs,2024-04-01,5,100`,
      'data/fuelprice.csv': `series_type,date,ron95,ron97,diesel,other
        level,2024-01-01,2.05,3,9.01,\nlevel,2024-01-31,2.05,6.1,9.01,\nlevel,2024-03-01,2.05,4,9.02,\nlevel,2024-04-01,2.05,4,1,`,
    });
    await own.build();
    expect(await rowsOf(own, 'dim_msic_lookup')).toEqual([['011', 'Crops', '01', 'Farming', 'A']]);
    expect(await totals(own, ['ron97_price'])).toEqual({
      ron97_price: [3.1, 6.1, 4, 4].map((it) => expect.closeTo(it, 12)),
    });
    // April has prices for only a week, so it is no pair.
    const pairs = [3.1, 6.1, 4].map((ron97, at) => ({ ron97, sales: [1, 3, 2][at] }));
    expect(await totals(own, Object.keys(national).slice(2), { grain: 'year' })).toEqual({
      sales_ron95_correlation: [null],
      sales_ron97_correlation: [expect.closeTo(pearson(pairs, 'ron97'), 12)],
      sales_diesel_correlation: [0],
    });
  });
});

describe('the documented model of subscription periods', async () => {
  const section = textOf(ROOT, 'docs/saas.md').split('## From subscription periods')[1];
  const [model, fact, check] = [...section.matchAll(/```\w+\n(.*?)```/gs)].map(([, text]) => text);

  function projectOf(periods) {
    const rows = periods.map((it, id) => [id, it.customer, it.start, it.end, (it.cents / 100).toFixed(2)]);
    const project = projectWith({
      'seeds/subscription_periods.csv': [
        'subscription_id,customer_id,start_date,end_date,monthly_amount',
        ...rows,
      ].join('\n'),
      'seeds/seeds.yml': check,
      'models/contract_stream.sql': model,
      'metrics/contracts.yml': fact,
    });
    for (const [name] of section.match(/^Copy .*/m)[0].matchAll(/\w+\.yml/g))
      copyFileSync(join(ROOT, 'metrics', name), join(project.directory, 'metrics', name));
    return project;
  }

  // Few dates and amounts, so that periods often touch, overlap, repeat a price or have no length.
  const dayAt = (step) => iso(Date.UTC(2024, step >> 1, step % 2 ? 15 : 1));
  const drawn = await fc.sample(
    fc.record({
      customer: fc.nat(59),
      step: fc.nat(23),
      steps: fc.option(fc.nat(6), { freq: 12 }),
      cents: fc.constantFrom(0, 1010, 1010, 2020, 9999),
    }),
    { seed: 5, numRuns: 400, unbiased: true },
  );
  const periods = drawn.map(({ step, steps, ...rest }) => ({
    ...rest,
    start: dayAt(step),
    end: steps === null ? '' : dayAt(step + steps),
  }));
  const liveOn = (day) => periods.filter(({ start, end, cents }) => cents > 0 && start <= day && (!end || day < end));

  test('has the periods in force as its total, and names each change', async () => {
    const project = projectOf(periods);
    await project.build();
    const { dates } = await project.query({ metrics: ['total_rr'] });
    const live = dates.map((date) => liveOn(iso(Date.UTC(date.slice(0, 4), date.slice(5, 7), 0))));
    expect(await totals(project, ['total_rr', 'total_subs'])).toEqual({
      total_rr: live.map((all) => sum(all, (it) => it.cents) / 100),
      total_subs: live.map((all) => distinct(all, (it) => it.customer)),
    });

    const expected = { new_rr: 0, resurrected_rr: 0, expansion_rr: 0, contraction_rr: 0, churn_rr: 0, retained_rr: 0 };
    for (let customer = 0; customer < 60; customer++) {
      let [before, isKnown] = [0, false];
      for (let step = 0; step < 30; step++) {
        const own = liveOn(dayAt(step)).filter((it) => it.customer === customer);
        const now = sum(own, (it) => it.cents);
        if (before === 0) expected[isKnown ? 'resurrected_rr' : 'new_rr'] += now;
        else if (now === 0) expected.churn_rr += before;
        else if (now !== before) expected[now > before ? 'expansion_rr' : 'contraction_rr'] += Math.abs(now - before);
        else if (own.some((it) => it.start === dayAt(step))) expected.retained_rr += now;
        [before, isKnown] = [now, isKnown || now > 0];
      }
    }
    expect(Object.values(expected)).not.toContain(0);
    expect(await totals(project, Object.keys(expected), { grain: 'all' })).toEqual(
      Object.fromEntries(Object.entries(expected).map(([name, cents]) => [name, [cents / 100]])),
    );
  });

  test('takes periods that are all open', async () => {
    const project = projectOf([{ customer: 1, start: '2024-01-05', end: '', cents: 950 }]);
    await project.build();
    expect(await totals(project, ['total_rr'])).toEqual({ total_rr: [9.5] });
  });

  test('refuses a period that ends before it starts, or has a negative amount or no start', async () => {
    const period = { customer: 1, start: '2024-02-01', end: '2024-03-01', cents: 500 };
    const wrong = [{ end: '2024-01-01' }, { cents: -500 }, { start: '' }].map((it) => ({ ...period, ...it }));
    expect(await problemsIn(projectOf([period, ...wrong]).build())).toEqual([expect.stringContaining('3 failures')]);
  });
});
