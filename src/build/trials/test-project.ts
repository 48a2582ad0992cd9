import { resolveCatalog } from '../../catalog/resolve-catalog.js';
import { resolveMetricTests } from '../../catalog/resolve-metric-tests.js';
import { cubeIn } from '../../store/paths.js';
import { inNewWorkshop } from '../last-models.js';
import { buildRelations } from '../models/build-relations.js';
import { factTables, planFor, type Selection, selected } from '../models/plan-run.js';
import { type RunOptions, readProject } from '../prepare-project.js';
import type { TestResult } from '../tests/data-tests.js';
import { runMetricTests, type WithDraft } from '../tests/metric-tests.js';
import { writeCube } from '../write-cube.js';
import { inTrialFolder } from './trial.js';

export interface TestSummary {
  readonly tests: readonly TestResult[];
  readonly notes: readonly string[];
}

/**
 * Tests the files as they stand.
 * The last good build would tell nothing, since it has passed. Throws if a test fails.
 */
export function testProject(
  directory: string,
  options: RunOptions & Selection,
  withDraft: WithDraft,
): Promise<TestSummary> {
  return inTrialFolder(readProject(directory, options), async (parts) => {
    const { project, graph, problems } = parts;
    const catalog = resolveCatalog(project, problems);
    const all = resolveMetricTests(project.metricTests, catalog, problems);
    const names = all.map(({ definition }) => definition.name.text);
    const [select, exclude] = [options.select, options.exclude].map((it) =>
      it?.filter((selector) => !names.includes(selector)),
    );
    const isListed = (list: Selection['select'], name: string): boolean => list?.includes(name) ?? false;
    const metricTests = all.filter(
      ({ definition: { name } }) =>
        (!options.select?.length || isListed(options.select, name.text)) && !isListed(options.exclude, name.text),
    );
    const dataTests =
      options.select?.length && !select?.length
        ? []
        : graph.tests.filter(selected(graph, { select, exclude }).isChosen);

    const tests = await inNewWorkshop(parts, false, async (workshop, inventory) => {
      const result = await buildRelations(
        workshop,
        planFor(graph, [], dataTests, metricTests.length > 0 ? factTables(project, graph) : undefined),
        inventory,
      );
      if (metricTests.length > 0) await writeCube(workshop, catalog, result.relations);
      return [...result.tests];
    });
    if (metricTests.length > 0)
      tests.push(...(await withDraft(cubeIn(parts.folder), (ask) => runMetricTests(parts, metricTests, ask))));
    problems.throwIfAny();
    return { tests, notes: problems.notes };
  });
}
