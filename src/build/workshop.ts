import { realpathSync } from 'node:fs';
import type { RelationGraph } from '../catalog/relation-graph.js';
import { suggest } from '../diagnostics/nearest-name.js';
import type { Located } from '../diagnostics/place.js';
import type { Problems } from '../diagnostics/problems.js';
import { keepsHistory } from '../project/dbt/materialization.js';
import type { Project } from '../project/load-project.js';
import type { Node } from '../project/relations.js';
import { identifier, sql } from '../sql/sql.js';
import type { BuiltRelation } from '../store/manifest.js';
import { Database } from '../warehouse/database.js';
import { Connections } from './connections.js';

export interface ProgressEvent {
  readonly stage: Node['resource'] | 'fact' | 'cube';
  readonly name: string;
  readonly state: 'started' | 'done' | 'warned' | 'failed';
  /** Rows loaded, built or read, once done. A view has none. */
  readonly rowCount?: number | undefined;
  readonly milliseconds?: number;
}

export type OnProgress = (event: ProgressEvent) => void;

/** What building a relation adds to what is known of it. */
export type Made = Pick<BuiltRelation, 'rowCount' | 'file'>;

/** What every stage of a build works with. */
export interface Workshop {
  readonly project: Project;
  readonly graph: RelationGraph;
  /** The project's folder. */
  readonly directory: string;
  /** The new build's folder. */
  readonly folder: string;
  /** Holds the seeds, sources and models, and has a scratch database attached. */
  readonly database: Database;
  readonly connections: Connections;
  /** The query of each model that was built as a view. */
  readonly views: Map<Node, Located>;
  readonly problems: Problems;
  readonly onProgress: OnProgress;
}

export const SCRATCH = 'metricube_scratch';
/** The schema of the tables that a build makes for its own facts. */
export const KEPT = 'metricube kept';

export type WorkshopParts = Omit<Workshop, 'database' | 'connections' | 'views'>;

/** Opens a file of models for some work, and closes it after. */
export async function inWorkshop<Result>(
  parts: WorkshopParts,
  models: { readonly path: string; readonly readOnly?: boolean },
  work: (workshop: Workshop) => Promise<Result>,
): Promise<Result> {
  const { directory, project, problems } = parts;
  const database = await Database.open(models.path, models);
  try {
    // A draft that is cut short is thrown away, so its files are flushed only once, on publishing.
    // Models that were written for DuckDB 1 have its lambdas, and take a bare null for an integer.
    await database.run(sql`
      set global fsync_mode = 'none';
      set global file_search_path = ${isWorkingDirectory(directory) ? '' : directory};
      set global parquet_metadata_cache = true;
      set global autoload_known_extensions = false;
      set global lambda_syntax = 'enable_single_arrow';
      set global legacy_disable_null_type = true;
      attach ':memory:' as ${identifier(SCRATCH)} (read_write)`);
    // Merging the uneven row groups of a large file would write it all again. Only history gathers deleted rows.
    if (!project.relations.some((it) => it.kind === 'model' && keepsHistory(it.materialization)))
      await database.run(sql`set global max_vacuum_tasks = 0`);
    await useTimezone(database, project.settings.timezone, problems);
    const connections = await Connections.open(database, project, problems);
    return await work({ ...parts, database, connections, views: new Map() });
  } finally {
    await database.close();
  }
}

/** Relative paths can then stay as they were written, which shows in a `filename` column. */
export function isWorkingDirectory(directory: string): boolean {
  return realpathSync(directory) === process.cwd();
}

/** Abbreviations are refused because they are ambiguous: the engine takes BST for Bangladesh. */
async function useTimezone(database: Database, written: Located | undefined, problems: Problems): Promise<void> {
  if (!written || written.text === 'UTC') return;
  const zones = await database.rows<{ name: string }>(
    sql`select name from pg_timezone_names() where contains(name, '/') or name = 'UTC'`,
  );
  const names = zones.map(({ name }) => name);
  if (names.some((name) => name.toLowerCase() === written.text.toLowerCase()))
    return database.useTimezone(written.text);
  const byCity = names.find((name) =>
    name.toLowerCase().endsWith(`/${written.text.toLowerCase().replaceAll(' ', '_')}`),
  );
  const hint =
    written.text.includes('/') || byCity
      ? suggest(byCity ?? written.text, names)
      : 'Write an IANA name, such as America/New_York.';
  problems.add(written.placeOf(), `Unknown timezone "${written.text}".`, hint);
}

/** Runs one piece of work and reports it. A result of undefined means that it failed. */
export async function withProgress<Result extends Partial<Pick<ProgressEvent, 'rowCount' | 'state'>> | undefined>(
  { onProgress }: Pick<Workshop, 'onProgress'>,
  stage: ProgressEvent['stage'],
  name: string,
  work: () => Promise<Result>,
): Promise<Result> {
  const start = performance.now();
  onProgress({ stage, name, state: 'started' });
  let result: Result | undefined;
  try {
    result = await work();
    return result;
  } finally {
    const milliseconds = performance.now() - start;
    onProgress({
      stage,
      name,
      state: result ? (result.state ?? 'done') : 'failed',
      rowCount: result?.rowCount,
      milliseconds,
    });
  }
}
