import { randomBytes } from 'node:crypto';
import { mkdir, readdir, rename, rm, stat } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { Tables } from '../compiler/schema.js';
import { Problems } from '../diagnostics/problems.js';
import { planLayout } from '../planner/plan-layout.js';
import { loadProject, type Project } from '../project/load-project.js';
import { identifier, sql } from '../sql/sql.js';
import { type FactSpan, FORMAT_VERSION, MANIFEST, type Manifest, STORE } from '../store/manifest.js';
import { buildPath, cubePath, workPath } from '../store/paths.js';
import { buildCube } from './build-cube.js';
import { withBuildLock } from './build-lock.js';
import { prepareProject } from './prepare-project.js';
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
const TABLES: Tables = { kept: (name) => identifier(CUBE, STORE, name), scratch: (name) => identifier(SCRATCH, name) };

/** Builds in a new folder and publishes with one rename, so readers see the old build or the new and nothing between. */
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
      await rename(draft, path);
    } catch (error) {
      await rm(folder, { recursive: true, force: true });
      throw error;
    }
    await removeOtherBuilds(dirname(folder), id);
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
  const { catalog, facts, precisions, relations } = await prepareProject(workshop, project);
  await database.run(sql`
    attach ${path} as ${identifier(CUBE)} (storage_version 'v1.0.0');
    create schema ${identifier(CUBE, STORE)}`);
  const schema = { catalog, layout: planLayout(catalog), precisions, tables: TABLES };
  const spans = await buildCube(workshop, schema, facts);
  await writeViews(database, CUBE, schema);
  const manifest: Manifest = {
    format: FORMAT_VERSION,
    id,
    builtAt: new Date().toISOString(),
    facts: catalog.facts,
    metrics: catalog.metrics,
    layout: schema.layout,
    precisions: [...precisions],
    spans,
    relations,
  };
  // Closing would also write everything out, but would say nothing if the disk were full.
  await database.run(sql`
    create table ${TABLES.kept(MANIFEST)} as select ${JSON.stringify(manifest)} as manifest;
    checkpoint ${identifier(CUBE)};
    checkpoint`);
  return manifest;
}

/** Earlier and abandoned builds. One that cannot be removed now is tried again by the next build. */
async function removeOtherBuilds(builds: string, id: string): Promise<void> {
  const others = (await readdir(builds)).filter((name) => name !== id);
  await Promise.allSettled(others.map((name) => rm(join(builds, name), { recursive: true, force: true })));
}
