import { findRelation } from '../catalog/relation-graph.js';
import { MetricubeError } from '../diagnostics/metricube-error.js';
import { suggest } from '../diagnostics/nearest-name.js';
import type { BuiltRelation } from '../store/manifest.js';
import { type PlainRows, readPlainRows } from '../warehouse/plain-rows.js';
import type { Budget } from './budget.js';
import type { OpenBuild } from './open-build.js';

export interface ModelRows extends PlainRows {
  /** Of the whole model. */
  readonly rowCount: number;
}

/** A view may read what lies outside the build, which only the project's files say how to reach. */
export type ReadView = (view: BuiltRelation, modelsPath: string, limit: number | undefined) => Promise<ModelRows>;

/** The rows of a seed, source or model as they were built. */
export async function showModel(
  build: OpenBuild,
  name: string,
  limit: number | undefined,
  readView: ReadView,
  budget: Budget,
): Promise<ModelRows> {
  const { relations } = build.manifest;
  const relation = findRelation(relations, name);
  if (!relation) {
    throw new MetricubeError(
      'UNKNOWN_MODEL',
      `The build has no model, seed or source "${name}".`,
      suggest(
        name,
        relations.map((it) => it.name),
      ),
    );
  }
  if (limit !== undefined && !(Number.isSafeInteger(limit) && limit >= 0)) {
    throw new MetricubeError('INVALID_ARGUMENT', `The limit must be a whole number, not ${limit}.`);
  }
  if (relation.rowCount === undefined) return readView(relation, build.modelsPath, limit);
  const rows = await budget.inTurn((turn) =>
    build.work(turn, 'rows', (session) => readPlainRows(session, build.schema.tables.model(relation), limit)),
  );
  return { ...rows, rowCount: relation.rowCount };
}
