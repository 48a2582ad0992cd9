import type { Fact, Metric } from '../catalog/catalog.js';
import type { Precision, Tables } from '../compiler/schema.js';
import { MetricubeError } from '../diagnostics/metricube-error.js';
import type { Layout } from '../planner/plan-layout.js';
import { identifier, type Sql, sql } from '../sql/sql.js';
import type { Database } from '../warehouse/database.js';

export const FORMAT_VERSION = 1;
/** The schema of cube.duckdb that holds the tables behind the views. */
export const STORE = 'store';
export const MANIFEST = 'build manifest';

const stored = (name: string): Sql => identifier(STORE, name);
export const PUBLISHED_TABLES: Tables = { kept: stored, scratch: identifier };

export interface FactSpan {
  readonly fact: string;
  /** Null for a fact with no dated rows. */
  readonly firstDay: string | null;
  readonly lastDay: string | null;
  readonly rowCount: number;
  readonly undatedCount: number;
}

export interface BuiltRelation {
  readonly name: string;
  readonly source?: string | undefined;
  readonly table: string;
  /** A Parquet file in the build's folder, where it is not a table of the models file. */
  readonly file?: string | undefined;
  readonly rowCount: number;
}

/** All that is needed to answer questions from a build, without the project's files. */
export interface Manifest {
  readonly format: number;
  readonly id: string;
  readonly builtAt: string;
  readonly facts: readonly Fact[];
  readonly metrics: readonly Metric[];
  readonly layout: Layout;
  readonly precisions: readonly (readonly [metric: string, Precision])[];
  readonly spans: readonly FactSpan[];
  readonly relations: readonly BuiltRelation[];
}

export function relationTable({ source, table }: Pick<BuiltRelation, 'source' | 'table'>): Sql {
  // With its schema, a model cannot be shadowed by a common table expression of the same name.
  return identifier(source ?? 'main', table);
}

export async function readManifest(cube: Database): Promise<Manifest> {
  const { manifest } = await cube.row<{ manifest: string }>(sql`select manifest from ${stored(MANIFEST)}`);
  const parsed: Manifest = JSON.parse(manifest);
  if (parsed.format === FORMAT_VERSION) return parsed;
  const message = `The build has format ${parsed.format}, and this version of Metricube reads format ${FORMAT_VERSION}.`;
  throw new MetricubeError('UNREADABLE_BUILD', message, 'Upgrade Metricube, or run "metricube build".');
}
