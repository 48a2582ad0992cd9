import { cpSync, globSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { zstdCompressSync, zstdDecompressSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { openProject } from '../src/index.js';
import { FORMAT_VERSION } from '../src/store/manifest.js';
import { copyOf, cubeFile, duckdb, ROOT, totals, write } from './support/projects.js';
import { served, tokenOf } from './support/servers.js';

// Each folder has a project, and in written.zst what a build of it wrote. Every later release must open that, so
// it is never written again. For a new format: STORE=1 npx vitest run stored-builds
const STORED = join(ROOT, 'test/stored');
const formats = readdirSync(STORED);
const SOURCES = ['metricube.yml', 'seeds', 'models', 'metrics'];

if (process.env.STORE) {
  const [from, to] = [formats.at(-1), `format-${FORMAT_VERSION}`].map((name) => join(STORED, name));
  if (from !== to) for (const part of SOURCES) cpSync(join(from, part), join(to, part), { recursive: true });
  const { directory } = copyOf(to, SOURCES);
  await openProject(directory).build();
  const paths = globSync(['target/**/*.{duckdb,json}', '.metricube/history/*.duckdb'], { cwd: directory });
  const files = paths.map((path) => [path, readFileSync(join(directory, path), 'base64')]);
  writeFileSync(join(to, 'written.zst'), zstdCompressSync(JSON.stringify(files)), { flag: 'wx' });
}

function unpacked(format) {
  const project = copyOf(join(STORED, format), SOURCES);
  const files = JSON.parse(String(zstdDecompressSync(readFileSync(join(STORED, format, 'written.zst')))));
  return write(project, Object.fromEntries(files.map(([path, content]) => [path, Buffer.from(content, 'base64')])));
}

test('a build in the current format is stored', () => {
  expect(formats).toContain(`format-${FORMAT_VERSION}`);
});

// The five rows of inbox.csv give these. In Berlin, the visit late on 31 January is in February.
const WHOLE = {
  revenue: [10.1, 25.2],
  buyers: [1, 2],
  last_amount: [10.1, 5],
  so_far: [10.1, 35.3],
  converted: [1, 1],
};

describe.each(formats)('a build in %s', (format) => {
  test('answers from its cube and from its rows', async () => {
    const project = unpacked(format);
    const names = Object.keys(WHOLE);
    const everyRow = ['region', 'kind'].map((dimension) => ({ dimension, notIn: ['none'] }));
    expect([await totals(project, names), await totals(project, names, { where: everyRow })]).toEqual([WHOLE, WHOLE]);
    expect((await project.cohorts({ metric: 'returning' })).map(({ size }) => size)).toEqual([1, 1]);
    expect((await project.factRows({ metric: 'revenue', date: '2024-02-01' }))[0].totalCount).toBe(3);
    const [{ sum }] = await duckdb(
      `select sum(metric_value) as sum from cubes.so_far where slice_value = 'Total'`,
      cubeFile(project),
    );
    expect(sum).toBeCloseTo(45.4);
  });

  test('is served under its access rules', async () => {
    const server = await served(unpacked(format));
    const query = '{ timeSeries(metrics: ["so_far", "converted"]) { series { values } } }';
    expect((await server.post(query, tokenOf({ regions: 'north' }))).body.data.timeSeries.series).toEqual([
      { values: [0, 20.2] },
      { values: [0, 1] },
    ]);
  });

  test('has a history that goes on, and can be rolled back to', async () => {
    const project = write(unpacked(format), {
      'seeds/inbox.csv': 'seen_at,shop,buyer,kind,amount\n2024-02-25T10:00:00Z,1,cy,order,100.00',
    });
    await project.build();
    expect(await totals(project, ['revenue'])).toEqual({ revenue: [10.1, 125.2] });
    await project.rollback();
    expect(await totals(project, ['revenue'])).toEqual({ revenue: WHOLE.revenue });
  });
});
