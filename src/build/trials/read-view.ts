import { existsSync } from 'node:fs';
import { MetricubeError } from '../../diagnostics/metricube-error.js';
import { qualified, sql } from '../../sql/sql.js';
import type { BuiltRelation } from '../../store/manifest.js';
import { type PlainRows, readPlainRows } from '../../warehouse/plain-rows.js';
import { type RunOptions, readProject } from '../prepare-project.js';
import { inWorkshop } from '../workshop.js';

/** The rows that a view of a published build gives now. */
export function readView(
  directory: string,
  options: RunOptions,
  view: BuiltRelation,
  path: string,
  limit?: number,
): Promise<PlainRows & { rowCount: number }> {
  if (!existsSync(path)) throw new MetricubeError('NO_BUILD', "The build's models are gone.", 'Run "metricube build".');
  return inWorkshop(
    { ...readProject(directory, options), folder: '' },
    { path, readOnly: true },
    async ({ database, connections }) => {
      await connections.attachDbtsFile().catch(() => {});
      return connections.retrying(async () => {
        const found = await readPlainRows(database, qualified(view), limit);
        const isAll = limit === undefined || found.rows.length < limit;
        return {
          ...found,
          rowCount: isAll ? found.rows.length : await database.count(sql`select count(*) from ${qualified(view)}`),
        };
      });
    },
  );
}
