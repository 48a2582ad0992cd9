import { setTimeout as sleep } from 'node:timers/promises';
import { median } from '../measure-build.mjs';
import { build, serve, writeFiles } from './harness.mjs';

const [HEAP_MB, ENGINE_MB, CACHE_MB, MOST_MB] = [192, 256, 64, 600];
const TRIES = 7;

const FILES = {
  'models/events.sql': `select date '2015-01-01' + (i % 3650)::int as day, i % 4999 as shop, i % 97 as plan, hash(i) % 1000000 as buyer
    from range(1000000) t(i)`,
  'metrics/all.yml': {
    facts: [{ name: 'events', model: 'events', anchor_date: 'day', dimensions: { shop: 'shop', plan: 'plan' } }],
    metrics: [
      { name: 'events', fact: 'events', agg: 'count' },
      { name: 'twice', formula: 'events * 2' },
    ],
  },
  'metricube.yml': { limits: { engine_memory_mb: ENGINE_MB, cache_memory_mb: CACHE_MB } },
};

const many = (count, text) => Array.from({ length: count }, (_, index) => text(index)).join(' ');
const aliased = (count, field) => `{ ${many(count, (index) => `a${index}: ${field}`)} }`;
const nestedFilter = `${'{"dimension":"plan","or":'.repeat(20_000)}null${'}'.repeat(20_000)}`;

/** The words that the refusal must have, the query, and its variables as JSON. */
const REQUESTS = {
  'a body of 20 MB': ['body_kb', `{ __typename }${' '.repeat(2e7)}`],
  '300,000 tokens': ['tokens', `{ ${'a '.repeat(3e5)}}`],
  '6,000 fields': ['fields', aliased(6000, '__typename')],
  'one field 4,000 times': ['repeats', `{ ${'__typename '.repeat(4000)}}`],
  '200 levels': ['depth', `{ metrics { ${'inputs { '.repeat(200)} name ${'}'.repeat(200)} } }`],
  '20,000 levels': ['depth', `${'{a'.repeat(20_000)}${'}'.repeat(20_000)}`],
  'a filter 20,000 deep': [
    'too deeply',
    'query($w: [Filter!]) { cube(metrics: "events", where: $w) { totalCount } }',
    `{"w":${nestedFilter}}`,
  ],
  'fragments that double 18 times': [
    'fields',
    `{ metrics { ...f0 } } ${many(18, (n) => `fragment f${n} on Metric { a: inputs { ...f${n + 1} } b: inputs { ...f${n + 1} } }`)}`,
  ],
  'fragments without end': ['itself', '{ metrics { ...f } } fragment f on Metric { inputs { ...f } }'],
  'one answer of 18 million cells': ['cells', '{ timeSeries(metrics: "events", by: "shop", grain: DAY) { dates } }'],
  'the same from the fact rows': [
    'cells',
    '{ timeSeries(metrics: "events", by: ["shop", "plan"], grain: DAY) { dates } }',
  ],
  '500 aliases of 350,000 cells': [
    'cells',
    aliased(500, 'timeSeries(metrics: "events", by: "plan", grain: DAY) { dates }'),
  ],
  'a large variable in 500 fields': [
    'cells',
    `query($s: String) ${aliased(500, 'metrics(search: $s) { name }')}`,
    JSON.stringify({ s: 'x'.repeat(900_000) }),
  ],
};

function sendEndlessly(server) {
  const chunk = Buffer.alloc(65_536, ' ');
  return server.send({ method: 'POST', agent: false, headers: { 'content-type': 'application/json' } }, (request) => {
    let isAnswered = false;
    function write() {
      while (!isAnswered && request.write(chunk));
    }
    request.on('drain', write).on('response', (response) => {
      isAnswered = true;
      response.on('end', () => request.destroy());
    });
    write();
  });
}

export async function refusals({ folder, milliseconds: limit, check }) {
  writeFiles(folder, FILES);
  await build(folder);
  const server = await serve(folder, { nodeOptions: [`--max-old-space-size=${HEAP_MB}`] });
  const ordinary = aliased(
    100,
    'timeSeries(metrics: ["events", "twice"], by: "plan") { dates series { slice values } }',
  );
  const isOrdinaryAnswered = async () => JSON.parse((await server.ask(ordinary)).body).data?.a99.series.length === 194;
  check(await isOrdinaryAnswered(), 'a dashboard of 100 fields and 2.3 million cells is answered');

  let peak = 0;
  async function refused(name, words, prepare) {
    const [times, answers] = [[], new Set()];
    for (let count = 0; count < TRIES; count++) {
      const send = prepare(count);
      const begun = performance.now();
      const { body } = await send();
      times.push(performance.now() - begun);
      answers.add(JSON.parse(body).errors?.[0].message ?? 'It was answered.');
      peak = Math.max(peak, (await server.figure('process_resident_memory_bytes')) / 1e6);
      await sleep(50);
    }
    const isNamed = [...answers].every((message) => message.includes(words));
    const figures = `median ${median(times).toFixed(0).padStart(3)} ms, slowest ${Math.max(...times)
      .toFixed(0)
      .padStart(3)} ms`;
    check(isNamed && Math.max(...times) < limit, `${name.padEnd(32)} ${figures} ${isNamed ? '' : [...answers]}`);
  }
  for (const [name, [words, query, variables = '{}']] of Object.entries(REQUESTS)) {
    // Each try is a new text, so that none is answered from the cache of parsed queries.
    await refused(name, words, (count) => {
      const body = Buffer.from(`{"query":${JSON.stringify(`${query} #${count}`)},"variables":${variables}}`);
      return () => server.post(body);
    });
  }
  await refused('a body without end', 'body_kb', () => () => sendEndlessly(server));

  check(
    peak < MOST_MB,
    `at most ${Math.round(peak)} MB, with ${HEAP_MB} MB for Node's heap and ${ENGINE_MB} MB for DuckDB`,
  );
  check(await isOrdinaryAnswered(), 'the dashboard is still answered');
  const { code, log } = await server.stop();
  check(code === 0 && log === '', `the server stopped with ${code}, and logged ${log || 'no warning'}`);
}
