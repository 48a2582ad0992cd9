import { randomBytes } from 'node:crypto';
import { mkdir, rm, stat } from 'node:fs/promises';
import { resolveCatalog } from '../catalog/resolve-catalog.js';
import { resolveMetricTests } from '../catalog/resolve-metric-tests.js';
import type { FactSpan, Manifest } from '../store/manifest.js';
import { buildPath, cubeIn, cubePath } from '../store/paths.js';
import { withBuildLock } from './build-lock.js';
import { Exports } from './exports.js';
import { inNewWorkshop, keepModels, modelsPathIn } from './last-models.js';
import { buildRelations } from './models/build-relations.js';
import { isPartial, planBuild, type Selection } from './models/plan-run.js';
import { runHooks } from './models/render-node.js';
import { type RunOptions, readProject } from './prepare-project.js';
import { keepBuild, publish, removeOtherBuilds } from './publish.js';
import type { TestResult } from './tests/data-tests.js';
import { runMetricTests, type WithDraft } from './tests/metric-tests.js';
import type { WorkshopParts } from './workshop.js';
import { writeCube } from './write-cube.js';

export interface BuildOptions extends RunOptions, Selection {}

export interface BuildSummary {
  readonly id: string;
  /** The published cube.duckdb. */
  readonly path: string;
  readonly bytes: number;
  readonly milliseconds: number;
  /** Each seed, source, model and snapshot, and whether it was kept from the build before. */
  readonly relations: readonly { readonly name: string; readonly resource: string; readonly isKept: boolean }[];
  readonly metricCount: number;
  readonly facts: readonly FactSpan[];
  readonly tests: readonly TestResult[];
  /** The files and folders of external models. */
  readonly exported: readonly string[];
  /** Things worth knowing that did not stop the build. */
  readonly notes: readonly string[];
}

/** Builds in a new folder, and publishes only when all of it has succeeded. */
export async function buildProject(
  directory: string,
  options: BuildOptions,
  withDraft: WithDraft,
): Promise<BuildSummary> {
  const start = performance.now();
  const read = readProject(directory, options);
  return withBuildLock(directory, async () => {
    // Builds that were killed must not fill the disk.
    await removeOtherBuilds(directory);
    const id = `${new Date().toISOString().replace(/\W|\d{3}(?=Z)/g, '')}-${randomBytes(3).toString('hex')}`;
    const parts = { ...read, folder: buildPath(directory, id) };
    const [exports, path] = [new Exports(directory), cubePath(directory)];
    let draft: Draft;
    try {
      await mkdir(parts.folder, { recursive: true });
      draft = await writeDraft(parts, options, exports, withDraft);
      const { target } = read.project.setUp.profile;
      const kept = { id, builtAt: draft.manifest.builtAt, target, hasHistory: draft.hasHistory };
      await keepBuild(directory, kept);
      // History goes first: a build that is cut short here has only read some rows early.
      await keepModels(directory, kept, modelsPathIn(parts));
      await publish(directory, id);
    } catch (error) {
      await Promise.all([rm(parts.folder, { recursive: true, force: true }), exports.discard()]);
      throw error;
    }
    await removeOtherBuilds(directory, read.project.settings.keepBuilds);
    return {
      id,
      path,
      exported: await exports.commit(),
      bytes: (await stat(path)).size,
      milliseconds: performance.now() - start,
      relations: draft.relations,
      metricCount: draft.manifest.metrics.length,
      facts: draft.manifest.spans,
      tests: draft.tests,
      notes: read.problems.notes,
    };
  });
}

interface Draft extends Pick<BuildSummary, 'relations' | 'tests'> {
  readonly manifest: Manifest;
  readonly hasHistory: boolean;
}

async function writeDraft(
  parts: WorkshopParts,
  selection: Selection,
  exports: Exports,
  withDraft: WithDraft,
): Promise<Draft> {
  const { project, problems, graph } = parts;
  const catalog = resolveCatalog(project, problems);
  const metricTests = resolveMetricTests(project.metricTests, catalog, problems);
  // Hooks may keep tables of their own, such as a log.
  const hasHooks =
    project.hooks.start.length + project.hooks.end.length > 0 ||
    graph.ordered.some(({ config }) => config.setting('pre_hook') ?? config.setting('post_hook'));
  const draft = await inNewWorkshop(parts, isPartial(selection) || hasHooks, async (workshop, inventory) => {
    const plan = planBuild(workshop, selection, inventory);
    const { relations, tests } = await buildRelations(workshop, plan, inventory);
    for (const relation of problems.count === 0 ? plan.toBuild : []) await exports.write(workshop, relation);
    if (problems.count === 0)
      await workshop.database.session((session) => runHooks(workshop, { session }, project.hooks.end));
    await workshop.database.run(inventory.saving());
    return {
      manifest: await writeCube(workshop, catalog, relations),
      relations: [...relations.keys()].map((it) => ({
        name: it.name,
        resource: it.resource,
        isKept: plan.kept.has(it),
      })),
      hasHistory: inventory.hasHistory,
      tests,
    };
  });
  if (metricTests.length === 0) return draft;
  const results = await withDraft(cubeIn(parts.folder), (ask) => runMetricTests(parts, metricTests, ask));
  problems.throwIfAny();
  return { ...draft, tests: [...draft.tests, ...results] };
}
