// Writes the synthetic shop in this folder: its catalog and its access log. The same seed always gives the same data.
// usage: node generate.mjs [FOLDER]
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { gzipSync } from 'node:zlib';

const LINES = 50_000;
const DAMAGED_LINES = 36;
const VISITORS = 3200;
const HOUR = 3_600_000;
const DAY = 24 * HOUR;
const FIRST_DAY = Date.UTC(2025, 8, 1);
const DAYS = 122;
// The server is in New York, where clocks go back at this moment.
const CLOCKS_GO_BACK = Date.UTC(2025, 10, 2, 6);
const HOST = 'https://shop.example';

// Each category has its kinds of product, and the usual price of each in dollars.
const CATALOG = {
  Outdoors: {
    'Tents & Shelters': { 'Dome Tent': 190, Tarp: 45 },
    Backpacks: { Daypack: 70, 'Trekking Pack': 160 },
    'Camp Lighting': { Lantern: 35, Headlamp: 28 },
  },
  'Home & Kitchen': {
    'Café Corner': { 'Café Press': 32, 'Burr Grinder': 85 },
    Cookware: { 'Crêpe Pan': 42, Stockpot: 66 },
    Bedding: { '100% Linen Sheet': 95, Quilt: 130 },
  },
  Fitness: {
    'Yoga & Pilates': { Mat: 38, 'Cork Block': 14 },
    Weights: { Kettlebell: 55, 'Dumbbell Set': 140 },
  },
  Apparel: {
    "Men's Jackets": { 'Rain Shell': 120, Parka: 210 },
    "Women's Jackets": { Windbreaker: 90, 'Down Coat': 230 },
    Socks: { 'Wool Socks': 16, 'Running Socks': 11 },
  },
};
const RANGES = ['Brindlewick', 'Fennmoor', 'Quillhaven', 'Tarnlow'];

const WEEKDAYS = [13, 10, 9, 9, 9, 8, 12];
const HOURS = [3, 2, 1, 1, 1, 1, 2, 4, 5, 6, 7, 7, 9, 8, 7, 7, 7, 8, 9, 11, 12, 11, 8, 5];
const BROWSERS = [
  'Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 Chrome/140.0.0.0 Safari/537.36',
  'Mozilla/5.0 (iPhone; CPU iPhone OS 18_6 like Mac OS X) AppleWebKit/605.1.15 Mobile/15E148',
  'Mozilla/5.0 (X11; Linux x86_64; rv:142.0) Gecko/20100101 Firefox/142.0',
  'ShopApp/4.2 (Android 15; \\"Tablet\\")',
];

let state = 20250901;
/** The Park-Miller generator, since Math.random takes no seed. */
function random() {
  state = (state * 48271) % 2147483647;
  return state / 2147483647;
}

const between = (low, high) => low + Math.floor(random() * (high - low + 1));
const oneOf = (list) => list[between(0, list.length - 1)];
/** Like `oneOf`, but the start of the list is more popular. */
const favourite = (list) => list[Math.floor(random() * Math.sqrt(random()) * list.length)];

function weightedIndex(weights) {
  let left = random() * weights.reduce((sum, weight) => sum + weight);
  return weights.findIndex((weight) => {
    left -= weight;
    return left < 0;
  });
}

const departments = [];
const categories = [];
const products = [];
for (const [departmentName, shelves] of Object.entries(CATALOG)) {
  const department = { id: departments.length + 1, name: departmentName };
  departments.push(department);
  for (const [name, kinds] of Object.entries(shelves)) {
    const category = { id: categories.length + 1, name, department };
    categories.push(category);
    for (const [kind, dollars] of Object.entries(kinds)) {
      for (const range of RANGES) {
        const cents = Math.round((dollars * between(70, 140)) / 100) * 100 - 1;
        products.push({ id: products.length + 101, name: `${range} ${kind}`, category, cents, rank: random() });
      }
    }
  }
}
// The shop sells this one, but the catalog's export has missed it.
const unlisted = { id: 9001, name: 'Gift Card', category: categories[0], rank: 0.8 };
const byPopularity = [...products, unlisted].sort((a, b) => a.rank - b.rank);

// Addresses come from the ranges that are kept for private networks and for documentation.
const visitors = Array.from({ length: VISITORS }, (_, index) => ({
  address:
    random() < 0.15
      ? `2001:db8:${between(1, 65535).toString(16)}::${(index + 1).toString(16)}`
      : `10.${between(0, 255)}.${index >> 7}.${(index % 128) + 1}`,
  user: random() < 0.1 ? `member${index}` : '-',
  browser: favourite(BROWSERS),
}));

const hoursBehind = (time) => (time < CLOCKS_GO_BACK ? 4 : 5);

function stamp(time) {
  const [, day, month, year, clock] = new Date(time - hoursBehind(time) * HOUR).toUTCString().split(' ');
  return `${day}/${month}/${year}:${clock} -0${hoursBehind(time)}00`;
}

// Weekends are busier, and so is the time before Christmas.
const dayWeights = Array.from({ length: DAYS }, (_, day) => {
  const season = day >= 86 && day < 112 ? 1.6 : 1;
  return WEEKDAYS[new Date(FIRST_DAY + day * DAY).getUTCDay()] * season;
});

/** The lines of one visit, each with its time. */
function visit() {
  const { address, user, browser } = favourite(visitors);
  const local = FIRST_DAY + weightedIndex(dayWeights) * DAY + weightedIndex(HOURS) * HOUR + between(0, 3599) * 1000;
  let time = local + hoursBehind(local + 4 * HOUR) * HOUR;
  let referrer = oneOf(['-', '-', 'https://search.example/', 'https://news.example/product/7/gift-guide']);
  const lines = [];

  function log(request, status) {
    const bytes = status === 304 || status === 408 ? '-' : between(2, status === 200 ? 400 : 9) * 128;
    const text = `${address} - ${user} [${stamp(time)}] "${request}" ${status} ${bytes} "${referrer}" "${browser}"`;
    lines.push({ time, text });
  }

  function open(method, url) {
    time += between(4, 150) * 1000;
    const usual = method === 'GET' && random() < 0.08 ? 304 : 200;
    const status = random() < 0.025 ? oneOf([403, 404, 404, 500, 503]) : usual;
    log(`${method} ${url} HTTP/1.1`, status);
    if (method === 'GET') referrer = HOST + url;
    return status === usual;
  }

  if (random() < 0.06) log('GET /index.html HTTP/1.1', 301);
  open('GET', random() < 0.2 ? `/?utm_source=${oneOf(['newsletter', 'partner'])}&utm_medium=link` : '/');
  if (random() < 0.4) log(`GET ${oneOf(['/static/shop.css?v=12', '/static/shop.js', '/favicon.ico'])} HTTP/1.1`, 200);

  let hasCart = false;
  while (random() < 0.68) {
    const { id, name, category } = favourite(byPopularity);
    if (random() < 0.25) open('GET', `/department/${encodeURIComponent(category.department.name)}`);
    if (random() < 0.35) open('GET', `/category/${encodeURIComponent(category.name)}${oneOf(['', '?page=2'])}`);
    else if (random() < 0.2) open('GET', `/search?q=${encodeURIComponent(name).replaceAll('%20', '+')}`);
    // Some add straight from a list, without seeing the product's page.
    if (random() < 0.95) {
      if (!open('GET', `/product/${id}/${encodeURIComponent(name)}`)) continue;
      if (random() < 0.3) log(`GET /product/${id}/photo.jpg HTTP/1.1`, oneOf([200, 200, 304]));
    }
    if (random() < 0.2 && open('POST', `/add_to_cart/${id}`)) hasCart = true;
  }
  if (hasCart && random() < 0.7) {
    open('GET', '/cart?next=/checkout');
    if (random() < 0.15) time += between(30, 300) * 60_000;
    if (random() < 0.65) open('POST', '/checkout');
  }
  // Apache logs a connection that times out before its request like this.
  if (random() < 0.01) log('-', 408);
  return lines.filter((line) => line.time < FIRST_DAY + DAYS * DAY + 5 * HOUR);
}

const requests = [];
while (requests.length < LINES) requests.push(...visit());
const lines = requests
  .slice(0, LINES)
  .sort((a, b) => a.time - b.time)
  .map(({ text }) => text);

const DAMAGE = [
  (line) => line.slice(0, between(20, line.length - 30)).trimEnd(),
  (line) => line.replace(/\[\d+\/\w+/, '[31/Nov'),
  () => oneOf(['\\x16\\x03\\x01\\x02', 'logrotate: reopening log files', '-- MARK --']),
];
const stretch = Math.floor(LINES / DAMAGED_LINES);
for (let count = 0; count < DAMAGED_LINES; count++) {
  const at = count * stretch + between(0, stretch - 1);
  lines[at] = DAMAGE[count % DAMAGE.length](lines[at]);
}

const folder = process.argv[2] ?? dirname(fileURLToPath(import.meta.url));
function write(path, content) {
  mkdirSync(dirname(join(folder, path)), { recursive: true });
  writeFileSync(join(folder, path), content);
}
const writeSeed = (name, rows) => write(`seeds/${name}.json`, `${JSON.stringify(rows, null, 2)}\n`);

write('logs/access.log.gz', gzipSync(`${lines.join('\n')}\n`, { level: 9 }));
writeSeed(
  'departments',
  departments.map(({ id, name }) => ({ department_id: id, department_name: name })),
);
writeSeed(
  'categories',
  categories.map(({ id, name, department }) => ({
    category_id: id,
    category_name: name,
    department_id: department.id,
  })),
);
writeSeed(
  'products',
  products.map(({ id, name, category }) => ({ product_id: id, product_name: name, category_id: category.id })),
);
writeSeed(
  'product_prices',
  products.map(({ id, cents }) => ({ product_id: id, product_price: cents / 100 })),
);
