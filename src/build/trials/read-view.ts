import { existsSync } from 'node:fs';
import { dirname } from 'node:path';
import { MetricubeError } from '../../diagnostics/metricube-error.js';
import { qualified, sql } from '../../sql/sql.js';
import type { BuiltRelation } from '../../store/manifest.js';
import type { Database } from '../../warehouse/database.js';
import { type PlainRows, readPlainRows } from '../../warehouse/plain-rows.js';
import { asSqlError } from '../../warehouse/sql-error.js';
import { type RunOptions, readProject } from '../prepare-project.js';
import { inWorkshop } from '../workshop.js';

type ViewRows = PlainRows & { readonly rowCount: number };

/** The rows that a view of a published build gives now. */
export function readView(
  directory: string,
  options: RunOptions,
  view: BuiltRelation,
  path: string,
  limit?: number,
): Promise<ViewRows> {
  if (!existsSync(path)) throw new MetricubeError('NO_BUILD', "The build's models are gone.", 'Run "metricube build".');
  const parts = { ...readProject(directory, options), folder: dirname(path) };
  return inWorkshop(parts, { path, readOnly: true }, ({ database, connections }) =>
    connections
      .retrying(() => read(database, view, limit))
      .catch((error) => {
        throw new MetricubeError(
          'UNREADABLE_BUILD',
          `The view "${view.name}" cannot be read.`,
          parts.problems.redact(asSqlError(error).parts.join(' ')),
        );
      }),
  );
}

async function read(database: Database, view: BuiltRelation, limit: number | undefined): Promise<ViewRows> {
  const found = await readPlainRows(database, qualified(view), limit);
  const isAll = limit === undefined || found.rows.length < limit;
  return {
    ...found,
    rowCount: isAll ? found.rows.length : await database.count(sql`select count(*) from ${qualified(view)}`),
  };
}
