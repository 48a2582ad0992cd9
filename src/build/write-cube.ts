import { basename, join } from 'node:path';
import type { Catalog } from '../catalog/catalog.js';
import { compileFilterDays, FILTER_DAYS } from '../compiler/access/filter-days.js';
import { EVERYTHING, type Tables } from '../compiler/schema.js';
import { planLayout } from '../planner/plan-layout.js';
import { identifier, qualified, sql } from '../sql/sql.js';
import { FORMAT_VERSION, MANIFEST, type Manifest, printManifest, STORE, VERSION } from '../store/manifest.js';
import { cubeIn, modelsFileOf } from '../store/paths.js';
import { flush } from '../store/replace-file.js';
import { buildCube } from './build-cube.js';
import { storedForm } from './facts/stored-form.js';
import type { RunResult } from './models/build-relations.js';
import { prepareFacts } from './prepare-project.js';
import { SCRATCH, type Workshop } from './workshop.js';
import { writeViews } from './write-views.js';

const CUBE = 'metricube_cube';
const TABLES: Tables = {
  kept: (name) => identifier(CUBE, STORE, name),
  scratch: (name) => identifier(SCRATCH, 'main', name),
  model: qualified,
};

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
    attach ${cubeIn(folder)} as ${identifier(CUBE)} (storage_version 'v1.0.0', recovery_mode 'no_wal_writes');
    create schema ${identifier(CUBE, STORE)}`);
  const schema = { catalog, layout: planLayout(catalog), rows, tables: TABLES, scope: EVERYTHING };
  const relations = [...built.values()];
  // Large copies go to the disk while the cube is computed, so that publishing need not wait for them.
  const copies = relations.flatMap(({ file }) => (file ? join(folder, file) : []));
  const [spans] = await Promise.all([buildCube(workshop, schema, facts), flush(copies)]);
  await writeViews(database, CUBE, schema);
  const rules = project.settings.access?.rules;
  const daysBy = [...(rules?.rowFilters.keys() ?? [])];
  const days = daysBy.length > 0 ? compileFilterDays(schema, daysBy) : undefined;
  if (days) await database.run(sql`create table ${TABLES.kept(FILTER_DAYS)} as ${days}`);
  const manifest: Manifest = {
    format: FORMAT_VERSION,
    writtenBy: VERSION,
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
    rules,
    daysBy: days && daysBy,
  };
  // Closing would also write everything out, but would say nothing if the disk were full.
  await database.run(sql`
    create table ${TABLES.kept(MANIFEST)} as select ${printManifest(manifest)} as manifest;
    checkpoint ${identifier(CUBE)};
    checkpoint`);
  return manifest;
}
