// Writes the synthetic data in this folder. No figure is a real statistic. The same seed always gives the same files.
// usage: node generate.mjs [FOLDER]
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';

const DAY = 86_400_000;
const FIRST_YEAR = 2022;
// The last year is partial, as it mostly is in real data.
const MONTHS = 44;

const SECTIONS = { A: 'Farming, forests and fish', G: 'Trade' };
const DIVISIONS = [
  { section: 'A', code: '01', name: 'Farming' },
  { section: 'G', code: '45', name: 'Motor trade' },
  { section: 'G', code: '46', name: 'Wholesale' },
  { section: 'G', code: '47', name: 'Retail' },
];
// `sales` is a usual month in RM million at the start, and `growth` is by the month. Farming has no trade figures.
const GROUPS = [
  { code: '011', name: 'Seasonal crops' },
  { code: '451', name: 'Car dealers', sales: 7000, growth: 0.006 },
  { code: '452', name: 'Car workshops', sales: 2600, growth: 0.007 },
  { code: '463', name: 'Food and drink wholesalers', sales: 11000, growth: 0.004 },
  { code: '464', name: 'Home goods wholesalers', sales: 10000, growth: 0.003 },
  { code: '466', name: 'Fuel, metal and other wholesalers', sales: 21000, growth: 0.001, followsFuel: true },
  { code: '471', name: 'Supermarkets and general shops', sales: 18000, growth: 0.006 },
  { code: '473', name: 'Petrol stations', sales: 4500, growth: 0.002, followsFuel: true },
  { code: '474', name: 'Phone and computer shops', sales: 5200, growth: -0.001 },
];
const SEASON = [1, 0.95, 1.02, 1.05, 1, 0.99, 0.98, 1, 0.99, 1, 1.01, 1.07];

let state = 20220101;
/** The Park-Miller generator, since Math.random takes no seed. */
function random() {
  state = (state * 48271) % 2147483647;
  return state / 2147483647;
}

const between = (low, high) => low + Math.floor(random() * (high - low + 1));
const iso = (time) => new Date(time).toISOString().slice(0, 10);
const monthStart = (month) => Date.UTC(FIRST_YEAR, month, 1);
const tenths = (value) => Math.round(value * 10) / 10;
const sum = (list, amountOf) => list.reduce((total, it) => total + amountOf(it), 0);

// Prices are in sen, and are set on Thursdays. They run on past the trade figures, which are published later.
const weeks = [];
let prices = [198, 290, 210];
for (let time = Date.UTC(FIRST_YEAR - 1, 11, 30); time < monthStart(MONTHS + 1); time += 7 * DAY) {
  const market = between(-5, 6);
  // RON95 is capped throughout 2023, and a price that does not move has no correlation with anything.
  const isCapped = time > Date.UTC(2022, 11, 1) && time < Date.UTC(2024, 0, 1);
  const changes = [isCapped ? 0 : Math.trunc(market / 3), market, Math.trunc(market / 2) + between(-2, 2)];
  prices = prices.map((price, fuel) => price + changes[fuel]);
  weeks.push({ time, prices, changes });
}

const traded = GROUPS.filter((group) => group.sales).map((group) => {
  let trend = 1;
  const months = Array.from({ length: MONTHS }, (_, month) => {
    trend *= 1 + group.growth;
    const quantity = trend * SEASON[month % 12] * (0.98 + random() * 0.04);
    const diesel = weeks.findLast(({ time }) => time <= monthStart(month) + 14 * DAY).prices[2];
    const price = group.followsFuel ? diesel / weeks[0].prices[2] : 1 + month * 0.002;
    return { sales: tenths(group.sales * quantity * price), volume: tenths(100 * quantity) };
  });
  return { ...group, months };
});

// Sales add up. The national index weights each group's by its size at the start.
const national = Array.from({ length: MONTHS }, (_, month) => ({
  sales: tenths(sum(traded, (it) => it.months[month].sales)),
  volume: tenths(sum(traded, (it) => it.months[month].volume * it.sales) / sum(traded, (it) => it.sales)),
}));

/** The figures themselves, and then their growth in percent. */
function series(months, ...keys) {
  return Object.entries({ abs: 0, growth_yoy: 12, growth_mom: 1 }).flatMap(([name, lag]) =>
    months.slice(lag).map((now, before) => {
      const value = (column) => (lag ? tenths((now[column] / months[before][column] - 1) * 100) : now[column]);
      return [name, iso(monthStart(before + lag)), ...keys, value('sales').toFixed(1), value('volume').toFixed(1)];
    }),
  );
}

const folder = process.argv[2] ?? dirname(fileURLToPath(import.meta.url));
function write(path, header, rows) {
  const cell = (value) => (String(value).includes(',') ? `"${value}"` : value);
  mkdirSync(dirname(join(folder, path)), { recursive: true });
  writeFileSync(join(folder, path), `${[header, ...rows.map((row) => row.map(cell))].join('\n')}\n`);
}
const ringgit = (sen) => (sen / 100).toFixed(2);

write('data/iowrt.csv', 'series,ymd_date,sales,volume', series(national));
write(
  'data/iowrt_3d.csv',
  'series,ymd_date,group_code,sales,volume',
  traded.flatMap(({ months, code }) => series(months, code)),
);
write('data/fuelprice.csv', 'series_type,date,ron95,ron97,diesel', [
  ...weeks.map((week) => ['level', iso(week.time), ...week.prices.map(ringgit)]),
  ...weeks.slice(1).map((week) => ['change_weekly', iso(week.time), ...week.changes.map(ringgit)]),
]);
write('seeds/msic_lookup.csv', 'digits,section,division,group_code,desc_en', [
  ...Object.entries(SECTIONS).map(([section, name]) => [1, section, '-', '-', name]),
  ...DIVISIONS.flatMap(({ section, code, name }) => [
    [2, section, code, '-', name],
    ...GROUPS.filter((group) => group.code.startsWith(code)).map((group) => [3, section, code, group.code, group.name]),
  ]),
]);
