import { basename, join } from 'node:path';
import type { Catalog } from '../catalog/catalog.js';
import { EVERYTHING, type Tables } from '../compiler/schema.js';
import { planLayout } from '../planner/plan-layout.js';
import { identifier, qualified, sql } from '../sql/sql.js';
import { FORMAT_VERSION, MANIFEST, type Manifest, printManifest, STORE } from '../store/manifest.js';
import { modelsFileOf } from '../store/paths.js';
import { buildCube } from './build-cube.js';
import { storedForm } from './facts/stored-form.js';
import type { RunResult } from './models/build-relations.js';
import { prepareFacts } from './prepare-project.js';
import { flush } from './publish.js';
import { SCRATCH, type Workshop } from './workshop.js';
import { writeViews } from './write-views.js';

const CUBE = 'metricube_cube';
const TABLES: Tables = {
  kept: (name) => identifier(CUBE, STORE, name),
  scratch: (name) => identifier(SCRATCH, 'main', name),
  model: qualified,
};

/** No database's name has a dot, so no file of models has this name. */
export function draftCubeIn(folder: string): string {
  return join(folder, 'cube.draft.duckdb');
}

/**
 * Writes the cube of built models into the workshop's folder, whose name is the build's id.
 * Throws the project's problems.
 */
export async function writeCube(
  workshop: Workshop,
  catalog: Catalog,
  built: RunResult['relations'],
): Promise<Manifest> {
  const { database, folder, project } = workshop;
  const { facts, rows } = await prepareFacts(workshop, catalog, built);
  await database.run(sql`
    attach ${draftCubeIn(folder)} as ${identifier(CUBE)} (storage_version 'v1.0.0', recovery_mode 'no_wal_writes');
    create schema ${identifier(CUBE, STORE)}`);
  const schema = { catalog, layout: planLayout(catalog), rows, tables: TABLES, scope: EVERYTHING };
  const relations = [...built.values()];
  // Large copies go to the disk while the cube is computed, so that publishing need not wait for them.
  const copies = relations.flatMap(({ file }) => (file ? join(folder, file) : []));
  const [spans] = await Promise.all([buildCube(workshop, schema, facts), flush(copies)]);
  await writeViews(database, CUBE, schema);
  const manifest: Manifest = {
    format: FORMAT_VERSION,
    id: basename(folder),
    builtAt: new Date().toISOString(),
    modelsFile: modelsFileOf(project.setUp.profile.database),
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
