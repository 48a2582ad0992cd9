import { mkdir, mkdtempDisposable, rename } from 'node:fs/promises';
import { dirname, extname, join } from 'node:path';
import { MetricubeError } from '../diagnostics/metricube-error.js';
import { plain } from '../sql/select.js';
import { raw, type Sql, sql } from '../sql/sql.js';
import type { OpenBuild } from './open-build.js';
import { keepAsTextInSql } from './spreadsheet-text.js';

const USERS_TEXT = plain('slice_value', 'metric_calculation');

const FORMATS = new Map<string, { columns: Sql; options: Sql }>([
  [
    '.csv',
    {
      columns: sql`* replace (${USERS_TEXT.map((it) => sql`${keepAsTextInSql(it)} as ${it}`)})`,
      options: sql`format csv, header`,
    },
  ],
  ['.parquet', { columns: raw('*'), options: sql`format parquet` }],
]);

/** Writes `metrics_cube` to a file, which appears whole or not at all. Resolves to the number of rows. */
export async function exportCube({ database }: OpenBuild, path: string): Promise<number> {
  const format = FORMATS.get(extname(path).toLowerCase());
  if (!format)
    throw new MetricubeError(
      'INVALID_ARGUMENT',
      `Cannot export to "${path}".`,
      'The name must end in .csv or .parquet.',
    );
  await mkdir(dirname(path), { recursive: true });
  await using folder = await mkdtempDisposable(join(dirname(path), '.metricube-'));
  const draft = join(folder.path, 'export');
  const rowCount = await database.run(
    sql`copy (select ${format.columns} from metrics_cube) to ${draft} (${format.options})`,
  );
  await rename(draft, path);
  return rowCount;
}
