import { join } from 'node:path';

/** Always the last good build. */
export function cubePath(project: string): string {
  return join(project, 'target', 'cube.duckdb');
}

/** Everything else that a build writes is under here, clear of what dbt keeps in target/. */
export function workPath(project: string): string {
  return join(project, 'target', 'metricube');
}

export function buildsPath(project: string): string {
  return join(workPath(project), 'builds');
}

/** All of one build: its cube, and the models and seeds behind it. */
export function buildPath(project: string, id: string): string {
  return join(buildsPath(project), id);
}

/** No database's name has a dot, so no file of models has this name. */
export function cubeIn(folder: string): string {
  return join(folder, 'cube.built.duckdb');
}

/**
 * A DuckDB file is known in SQL by its name.
 * Unless dbt has named the database, it must be unlike any user's schema.
 */
export function modelsFileOf(database: string | undefined): string {
  return `${database ?? 'metricube_models'}.duckdb`;
}

/** The models of a target's last good build, where none of them keeps history. */
export function lastModelsPath(project: string, target: string): string {
  return join(workPath(project), 'targets', `${encodeURIComponent(target)}.duckdb`);
}

/** The same where some do. It is outside target/, which people and "dbt clean" delete. */
export function historyPath(project: string, target: string): string {
  return join(project, '.metricube', 'history', `${encodeURIComponent(target)}.duckdb`);
}
