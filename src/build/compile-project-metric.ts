import { compileMetric } from '../compiler/cube-steps.js';
import { EVERYTHING } from '../compiler/schema.js';
import { Problems } from '../diagnostics/problems.js';
import { planAlone } from '../planner/plan-layout.js';
import { loadProject } from '../project/load-project.js';
import { identifier } from '../sql/sql.js';
import { relationTable } from '../store/manifest.js';
import { prepareProject } from './prepare-project.js';
import { openWorkshop } from './workshop.js';

/** The SQL of a metric as the project's files stand. It depends on column types, so models are built in memory. */
export async function compileProjectMetric(directory: string, name: string): Promise<string> {
  const problems = new Problems();
  const project = loadProject(directory, problems);
  const workshop = await openWorkshop({ directory, folder: undefined, problems, onProgress: () => {} });
  try {
    const { catalog, rows } = await prepareProject(workshop, project);
    const metric = catalog.metric(name);
    const tables = { kept: identifier, scratch: identifier, model: relationTable };
    return compileMetric({ catalog, layout: planAlone(catalog, metric), rows, tables, scope: EVERYTHING }, metric).text;
  } finally {
    await workshop.database.close();
  }
}
