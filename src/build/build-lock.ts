import { realpathSync } from 'node:fs';
import { mkdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { MetricubeError } from '../diagnostics/metricube-error.js';
import { workPath } from '../store/paths.js';
import { Database } from '../warehouse/database.js';

/** The system's file locks do not tell apart two holders in one process. */
const heldHere = new Set<string>();

/** Runs one build at a time in a project. DuckDB locks a file that it opens, and that lock dies with its process. */
export async function withBuildLock<Result>(directory: string, work: () => Promise<Result>): Promise<Result> {
  await mkdir(workPath(directory), { recursive: true });
  const path = join(realpathSync(workPath(directory)), 'lock.duckdb');
  const busy = new MetricubeError(
    'BUILD_RUNNING',
    'Another build of this project is running.',
    'Try again when it ends.',
  );
  if (heldHere.has(path)) throw busy;
  heldHere.add(path);
  try {
    const take = (): Promise<Database> => Database.open(path, { settings: { threads: '1' } });
    const lock = await take().catch(async (error: Error) => {
      if (/set lock on file|being used by another process|already open/i.test(error.message)) throw busy;
      // A build that was killed while it made the file left half of one.
      await rm(path, { force: true });
      return take();
    });
    return await work().finally(() => lock.close());
  } finally {
    heldHere.delete(path);
  }
}
