import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { findRelation } from '../catalog/relation-graph.js';
import { MetricubeError } from '../diagnostics/metricube-error.js';
import { suggest } from '../diagnostics/nearest-name.js';
import type { Column } from '../sql/column-type.js';
import { select } from '../sql/select.js';
import { identifier, raw, sql } from '../sql/sql.js';
import { relationTable } from '../store/manifest.js';
import { buildPath, MODELS_FILE } from '../store/paths.js';
import { Database } from '../warehouse/database.js';
import { readParquet } from '../warehouse/file-readers.js';
import type { PublishedCube } from './published-cube.js';

export interface ModelRows {
  readonly columns: readonly Column[];
  /** A number that a double would change, such as a 19-digit id, is given as its exact text. */
  readonly rows: readonly (readonly unknown[])[];
  /** Of the whole model. */
  readonly rowCount: number;
}

/** The rows of a seed, source or model as they were built. */
export async function showModel(
  directory: string,
  { manifest }: PublishedCube,
  name: string,
  limit?: number,
): Promise<ModelRows> {
  const relation = findRelation(manifest.relations, name);
  if (!relation) {
    const hint = suggest(
      name,
      manifest.relations.map((it) => it.name),
    );
    throw new MetricubeError('UNKNOWN_MODEL', `The build has no model, seed or source "${name}".`, hint);
  }
  if (limit !== undefined && !(Number.isSafeInteger(limit) && limit >= 0)) {
    throw new MetricubeError('INVALID_ARGUMENT', `The limit must be a whole number, not ${limit}.`);
  }
  const folder = buildPath(directory, manifest.id);
  if (!existsSync(folder))
    throw new MetricubeError('NO_BUILD', 'The models of this build are gone.', 'Run "metricube build".');
  const database = await Database.open(join(folder, MODELS_FILE), { readOnly: true });
  try {
    const from = relation.file ? readParquet(join(folder, relation.file)) : relationTable(relation);
    const columns = await database.describe(sql`from ${from}`);
    const values = columns.map(({ name: column, type }, index) => {
      const value = identifier(column);
      // The driver would print an instant in the machine's zone.
      return sql`${type.family === 'instant' ? sql`cast(${value} as varchar)` : value} as ${raw(`c${index}`)}`;
    });
    const found = await database.rows<Record<string, unknown>>(select({ columns: values, from, limit }));
    const rows = found.map((row) =>
      Object.values(row).map((it, at) => (columns[at]?.type.family === 'exact' ? numberIfExact(it) : it)),
    );
    return { columns, rows, rowCount: relation.rowCount };
  } finally {
    await database.close();
  }
}

function numberIfExact(value: unknown): unknown {
  if (typeof value !== 'string') return value;
  const digits = value.replace(/(\.\d*?)0+$/, '$1').replace(/^[-0.]+|\./g, '');
  return digits.length <= 15 || String(Number(value)) === value ? Number(value) : value;
}
