import { randomBytes } from 'node:crypto';
import { mkdir, rm, stat } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { EVERYTHING, type Tables } from '../compiler/schema.js';
import { Problems } from '../diagnostics/problems.js';
import { planLayout } from '../planner/plan-layout.js';
import { loadProject, type Project } from '../project/load-project.js';
import { identifier, sql } from '../sql/sql.js';
import {
  type FactSpan,
  FORMAT_VERSION,
  MANIFEST,
  type Manifest,
  printManifest,
  relationTable,
  STORE,
} from '../store/manifest.js';
import { buildPath, cubePath, workPath } from '../store/paths.js';
import { buildCube } from './build-cube.js';
import { withBuildLock } from './build-lock.js';
import { storedForm } from './facts/stored-form.js';
import { prepareProject } from './prepare-project.js';
import { flush, publish, removeOlderBuilds } from './publish.js';
import { type OnProgress, openWorkshop, SCRATCH, type Workshop } from './workshop.js';
import { writeViews } from './write-views.js';

export interface BuildOptions {
  readonly onProgress?: OnProgress;
}

export interface BuildSummary {
  readonly id: string;
  /** The published cube.duckdb. */
  readonly path: string;
  readonly bytes: number;
  readonly milliseconds: number;
  readonly relationCount: number;
  readonly metricCount: number;
  readonly facts: readonly FactSpan[];
  /** Things worth knowing that did not stop the build. */
  readonly notes: readonly string[];
}

const CUBE = 'metricube_cube';
const TABLES: Tables = {
  kept: (name) => identifier(CUBE, STORE, name),
  scratch: (name) => identifier(SCRATCH, 'main', name),
  model: relationTable,
};

/** Builds in a new folder, and publishes only when all of it has succeeded. */
export async function buildProject(
  directory: string,
  { onProgress = () => {} }: BuildOptions = {},
): Promise<BuildSummary> {
  const start = performance.now();
  const problems = new Problems();
  const project = loadProject(directory, problems);
  await mkdir(workPath(directory), { recursive: true });
  return withBuildLock(workPath(directory), async () => {
    const id = `${new Date().toISOString().replace(/\W|\d{3}(?=Z)/g, '')}-${randomBytes(3).toString('hex')}`;
    const folder = buildPath(directory, id);
    const [draft, path] = [join(folder, 'cube.duckdb'), cubePath(directory)];
    let manifest: Manifest;
    try {
      await mkdir(folder, { recursive: true });
      const workshop = await openWorkshop({ directory, folder, problems, onProgress });
      manifest = await writeBuild(workshop, project, id, draft).finally(() => workshop.database.close());
      await publish(draft, path);
    } catch (error) {
      await rm(folder, { recursive: true, force: true });
      throw error;
    }
    await removeOlderBuilds(folder);
    return {
      id,
      path,
      bytes: (await stat(path)).size,
      milliseconds: performance.now() - start,
      relationCount: manifest.relations.length,
      metricCount: manifest.metrics.length,
      facts: manifest.spans,
      notes: problems.notes,
    };
  });
}

async function writeBuild(workshop: Workshop, project: Project, id: string, path: string): Promise<Manifest> {
  const { database } = workshop;
  const { catalog, facts, rows, relations } = await prepareProject(workshop, project);
  await database.run(sql`
    attach ${path} as ${identifier(CUBE)} (storage_version 'v1.0.0', recovery_mode 'no_wal_writes');
    create schema ${identifier(CUBE, STORE)}`);
  const schema = { catalog, layout: planLayout(catalog), rows, tables: TABLES, scope: EVERYTHING };
  // Large copies go to the disk while the cube is computed, so that publishing need not wait for them.
  const copies = relations.flatMap(({ file }) => (file ? join(dirname(path), file) : []));
  const [spans] = await Promise.all([buildCube(workshop, schema, facts), flush(copies)]);
  await writeViews(database, CUBE, schema);
  const manifest: Manifest = {
    format: FORMAT_VERSION,
    id,
    builtAt: new Date().toISOString(),
    facts: catalog.facts,
    metrics: catalog.metrics,
    layout: schema.layout,
    calendar: catalog.calendar,
    rows: rows.map(storedForm),
    spans,
    relations,
  };
  // Closing would also write everything out, but would say nothing if the disk were full.
  await database.run(sql`
    create table ${TABLES.kept(MANIFEST)} as select ${printManifest(manifest)} as manifest;
    checkpoint ${identifier(CUBE)};
    checkpoint`);
  return manifest;
}
