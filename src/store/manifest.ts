import { createRequire } from 'node:module';
import { join } from 'node:path';
import type { Calendar } from '../catalog/calendar.js';
import type { Fact, Metric } from '../catalog/catalog.js';
import type { FactRows, StoredTable } from '../compiler/rows/fact-rows.js';
import { MetricubeError } from '../diagnostics/metricube-error.js';
import type { Layout } from '../planner/layout.js';
import type { Rules } from '../policy/access.js';
import { identifier, raw, Sql, sql } from '../sql/sql.js';
import { Database, type DatabaseOptions } from '../warehouse/database.js';
import { SqlError } from '../warehouse/sql-error.js';

export const FORMAT_VERSION = 4;
export const VERSION: string = createRequire(import.meta.url)('../../package.json').version;
/** The schema of cube.duckdb that holds the tables behind the views. */
export const STORE = 'store';
export const MANIFEST = 'build manifest';

export function storeTable(name: string): Sql {
  return identifier(STORE, name);
}

export interface FactSpan {
  readonly fact: string;
  /** Null for a fact with no dated rows. */
  readonly firstDay: string | null;
  readonly lastDay: string | null;
  readonly rowCount: number;
  readonly undatedCount: number;
}

export interface BuiltRelation extends StoredTable {
  readonly name: string;
  readonly shortName: string;
  readonly resource: string;
  /** Undefined for a view, which has no rows of its own. */
  readonly rowCount?: number | undefined;
  readonly description?: string | undefined;
  readonly columnDescriptions?: ReadonlyMap<string, string> | undefined;
}

/** All that is needed to answer questions from a build, without the project's files. */
export interface Manifest {
  readonly format: number;
  /** The version of Metricube. This and `format` are in every format. */
  readonly writtenBy: string;
  readonly id: string;
  readonly builtAt: string;
  /** The DuckDB file in the build's folder that holds its relations. */
  readonly modelsFile: string;
  readonly facts: readonly Fact[];
  readonly metrics: readonly Metric[];
  readonly layout: Layout;
  readonly calendar: Calendar;
  readonly rows: readonly FactRows[];
  readonly spans: readonly FactSpan[];
  readonly relations: readonly BuiltRelation[];
  /** Set if the project had `access`. It is then never served without. */
  readonly rules?: Rules | undefined;
  /** The dimensions of the table of days for row filters, if there is one. */
  readonly daysBy?: readonly string[] | undefined;
}

/** The files in a build's folder that hold its rows, that of the models first. */
export function rowFilesOf({ modelsFile, relations }: Manifest, folder: string): [string, ...string[]] {
  return [join(folder, modelsFile), ...relations.flatMap(({ file }) => (file ? join(folder, file) : []))];
}

/** JSON has no maps and no SQL, so each is written as an object with one key that no name can be. */
export function printManifest(manifest: Manifest): string {
  return JSON.stringify(manifest, (_key, value) => {
    if (value instanceof Sql) return { $sql: value.text };
    return value instanceof Map ? { $map: [...value] } : value;
  });
}

/** Opens a cube's file for reading. */
export async function openCube(
  path: string,
  settings?: DatabaseOptions['settings'],
): Promise<{ database: Database; manifest: Manifest }> {
  let database: Database | undefined;
  try {
    database = await Database.open(path, { readOnly: true, ...(settings && { settings }) });
    return { database, manifest: await readManifest(database) };
  } catch (error) {
    await database?.close();
    if (!(error instanceof SqlError)) throw error;
    const cause = /lock on file/.test(error.message)
      ? 'Another program has the build open for writing. Open it read-only there.'
      : 'The build is damaged, or was not made by Metricube. Run "metricube build".';
    throw new MetricubeError('UNREADABLE_BUILD', cause);
  }
}

async function readManifest(cube: Database): Promise<Manifest> {
  const { manifest } = await cube.row<{ manifest: string }>(sql`select manifest from ${storeTable(MANIFEST)}`);
  const parsed: Manifest = JSON.parse(manifest, (_key, value) => {
    if (value?.$sql !== undefined) return raw(value.$sql);
    return value?.$map ? new Map(value.$map) : value;
  });
  if (parsed.format === FORMAT_VERSION) return parsed;
  const reads = `Metricube ${VERSION} reads format ${FORMAT_VERSION}.`;
  if (parsed.format < FORMAT_VERSION)
    throw new MetricubeError('UNREADABLE_BUILD', `The build has format ${parsed.format}. ${reads}`, 'Build again.');
  const message = `The build has the newer format ${parsed.format}, from Metricube ${parsed.writtenBy}. ${reads}`;
  throw new MetricubeError('UNREADABLE_BUILD', message, 'Upgrade Metricube, or run "metricube build".');
}
