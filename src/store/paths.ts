import { join } from 'node:path';

/** Always the last good build. */
export function cubePath(project: string): string {
  return join(project, 'target', 'cube.duckdb');
}

/** Everything else that a build writes is under here, clear of what dbt keeps in target/. */
export function workPath(project: string): string {
  return join(project, 'target', 'metricube');
}

/** The models and seeds behind one build. */
export function buildPath(project: string, id: string): string {
  return join(workPath(project), 'builds', id);
}

/** A DuckDB file is known in SQL by its name, so this one must be unlike any user's schema. */
export const MODELS_FILE = 'metricube_models.duckdb';
