import { hash } from 'node:crypto';
import { restrictCatalog } from '../catalog/restrict-catalog.js';
import { compileFilterDays, FILTER_DAYS } from '../compiler/access/filter-days.js';
import { compileFactDays, type FactDays, narrowSchema } from '../compiler/access/narrow-schema.js';
import { withholdColumns } from '../compiler/access/withhold-columns.js';
import { compileConditions } from '../compiler/rows/conditions.js';
import { dimensionColumn } from '../compiler/rows/select-rows.js';
import type { Condition } from '../planner/conditions.js';
import type { Grant } from '../policy/access.js';
import { nested } from '../sql/select.js';
import { BuildView, WHOLE } from './build-view.js';
import type { Sized } from './cache.js';
import type { OpenBuild } from './open-build.js';
import type { Turn } from './queue.js';

/** The copy of a metric in a view's catalog, counted in cells. */
const CELLS_PER_METRIC = 30;

/** Undefined for a grant that keeps nothing back. Ids have one length, so none is the start of another. */
export function viewIdOf(grant: Grant): string | undefined {
  const isWhole = grant.rows.length + grant.hiddenMetrics.length + grant.hiddenDimensions.length === 0;
  return isWhole ? undefined : `[${hash('sha256', JSON.stringify(grant), 'base64url')}]`;
}

export function wholeView(build: OpenBuild): Promise<BuildView> {
  return BuildView.of(build, { id: WHOLE, schema: build.schema, spans: build.manifest.spans }, build.database);
}

/** The one place where access is enforced: everything that a caller is not granted is left out of their view. */
export function grantedView(build: OpenBuild, grant: Grant, id: string, turn: Turn): Promise<Sized<BuildView>> {
  const { manifest } = build;
  const catalog = restrictCatalog(build.schema.catalog, grant);
  const filtered = grant.rows.map(({ dimension }) => dimension);
  const conditions = grant.rows.map(
    ({ dimension, values }): Condition => [{ dimension, tests: [{ kind: 'in', values }] }],
  );
  // Filters that were changed after the build have no stored days.
  const isStored = manifest.daysBy?.toSorted().join() === filtered.toSorted().join();
  const fromRows = filtered.length === 0 || isStored ? undefined : compileFilterDays(build.schema, filtered);
  const allDays = isStored ? build.schema.tables.kept(FILTER_DAYS) : fromRows && nested(fromRows);

  return build.work(turn, fromRows ? 'rows' : 'view', async (session) => {
    const found = allDays
      ? await session.rows<FactDays>(compileFactDays(allDays, compileConditions(conditions, dimensionColumn)))
      : [];
    const inUse = new Set(catalog.factsInUse.map(({ name }) => name));
    const days = found.filter(({ fact }) => inUse.has(fact));
    const listed = { ...build.schema, catalog };
    const narrowed = filtered.length > 0 ? narrowSchema(listed, conditions, days) : listed;
    const schema = { ...narrowed, rows: withholdColumns(narrowed.rows, grant) };
    const view = await BuildView.of(build, { id, schema, spans: filtered.length > 0 ? days : manifest.spans }, session);
    const text = JSON.stringify([days, grant]).length * (1 + schema.rows.length);
    return { value: view, cells: catalog.metrics.length * CELLS_PER_METRIC + text / 10 };
  });
}
