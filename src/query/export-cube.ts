import { mkdir, mkdtempDisposable, rename } from 'node:fs/promises';
import { dirname, extname, join } from 'node:path';
import { Catalog, type Slicing, TOTAL } from '../catalog/catalog.js';
import { compileCubeRows, NO_CUBE_ROWS } from '../compiler/cube-rows.js';
import { stepsInOrder } from '../compiler/cube-steps.js';
import { MetricubeError } from '../diagnostics/metricube-error.js';
import { planLayout } from '../planner/plan-layout.js';
import { nested, plain, unionAll } from '../sql/select.js';
import { identifier, raw, type Sql, sql } from '../sql/sql.js';
import type { Session } from '../warehouse/database.js';
import type { Budget } from './budget.js';
import { type BuildView, WHOLE } from './build-view.js';
import { createTables } from './run-job.js';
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

/** Writes `metrics_cube`, as the view has it, to a file, which appears whole or not at all. Resolves to the number of rows. */
export async function exportCube(view: BuildView, path: string, budget: Budget): Promise<number> {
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
  const isWhole = view.id === WHOLE;
  const rowCount = await budget.inTurn((turn) =>
    view.work(turn, isWhole ? 'cube' : 'rows', async (session) => {
      const rows = isWhole ? raw('metrics_cube') : await buildOwnCube(view, session);
      return session.run(sql`copy (select ${format.columns} from ${rows}) to ${draft} (${format.options})`);
    }),
  );
  await rename(draft, path);
  return rowCount;
}

/** The stored values are those of all rows, so a restricted caller's cube is built anew, in temporary tables. */
async function buildOwnCube({ catalog: own, schema: narrowed }: BuildView, session: Session): Promise<Sql> {
  const { metrics } = own;
  if (metrics.length === 0) return nested(NO_CUBE_ROWS);
  const slicingsOf = (fact: string): readonly Slicing[] =>
    metrics.find((it) => it.kind === 'base' && it.fact === fact)?.builtSlicings ?? [TOTAL];
  const facts = own.facts.map((fact) => ({ ...fact, builtSlicings: slicingsOf(fact.name) }));
  const catalog = new Catalog(facts, metrics, own.calendar);
  const schema = {
    ...narrowed,
    catalog,
    layout: planLayout(catalog),
    tables: { ...narrowed.tables, kept: identifier },
  };
  await createTables(session, stepsInOrder(schema, true));
  return nested(unionAll(metrics.map((metric) => compileCubeRows(schema, metric))));
}
