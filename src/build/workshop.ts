import { join } from 'node:path';
import type { Problems } from '../diagnostics/problems.js';
import { identifier, sql } from '../sql/sql.js';
import { MODELS_FILE } from '../store/paths.js';
import { Database } from '../warehouse/database.js';

export interface ProgressEvent {
  readonly stage: 'seed' | 'source' | 'model' | 'fact' | 'cube';
  readonly name: string;
  readonly state: 'started' | 'done' | 'failed';
  /** Rows loaded, built or read, once done. */
  readonly rowCount?: number | undefined;
  readonly milliseconds?: number;
}

export type OnProgress = (event: ProgressEvent) => void;

/** What every stage of a build works with. */
export interface Workshop {
  /** The project's folder. */
  readonly directory: string;
  /** The new build's folder. Undefined where nothing is to be kept. */
  readonly folder: string | undefined;
  /** Holds the seeds, sources and models, and has a scratch database attached. */
  readonly database: Database;
  readonly problems: Problems;
  readonly onProgress: OnProgress;
}

export const SCRATCH = 'metricube_scratch';

export async function openWorkshop(parts: Omit<Workshop, 'database'>): Promise<Workshop> {
  const { directory, folder } = parts;
  const database = await Database.open(folder ? join(folder, MODELS_FILE) : ':memory:');
  // A draft that is cut short is thrown away, so its files are flushed only once, on publishing.
  await database.run(sql`
    set global fsync_mode = 'none';
    set global file_search_path = ${directory};
    set global parquet_metadata_cache = true;
    attach ':memory:' as ${identifier(SCRATCH)}`);
  return { ...parts, database };
}

/** Runs one piece of work and reports it. A result of undefined means that it failed. */
export async function withProgress<Result extends { readonly rowCount?: number } | undefined>(
  { onProgress }: Workshop,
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
    onProgress({ stage, name, state: result ? 'done' : 'failed', rowCount: result?.rowCount, milliseconds });
  }
}
