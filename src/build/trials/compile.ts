import { resolveCatalog } from '../../catalog/resolve-catalog.js';
import { compileMetric } from '../../compiler/cube-steps.js';
import { EVERYTHING } from '../../compiler/schema.js';
import { MetricubeError } from '../../diagnostics/metricube-error.js';
import { suggest } from '../../diagnostics/nearest-name.js';
import { planAlone } from '../../planner/plan-layout.js';
import type { DataTest, Relation } from '../../project/relations.js';
import { identifier, qualified } from '../../sql/sql.js';
import { buildRelations } from '../models/build-relations.js';
import type { Inventory } from '../models/inventory.js';
import { factTables, planFor } from '../models/plan-run.js';
import { renderNode } from '../models/render-node.js';
import { prepareFacts, type RunOptions, readProject } from '../prepare-project.js';
import type { Workshop } from '../workshop.js';
import { inTrial } from './trial.js';

/**
 * The SQL of a metric, model or data test, as the project's files stand.
 * `metric:` or `model:` before a name says which.
 */
export function compile(directory: string, written: string, options: RunOptions): Promise<string> {
  const read = readProject(directory, options);
  const [, kind, name = ''] = /^(?:(metric|model):)?(.*)$/s.exec(written.normalize()) ?? [];
  const nodes =
    kind === 'metric'
      ? []
      : [
          ...read.graph.ordered.filter(({ resource }) => resource === 'model' || resource === 'snapshot'),
          ...read.graph.tests,
        ];
  const metrics = kind === 'model' ? [] : read.project.metrics.map((metric) => metric.name.text);
  const node = nodes.find((it) => it.name === name);
  if (node && metrics.includes(name))
    throw new MetricubeError(
      'INVALID_ARGUMENT',
      `"${name}" is both a metric and a model.`,
      `Write metric:${name} or model:${name}.`,
    );
  if (node) return inTrial(read, (workshop, inventory) => compileNode(workshop, inventory, node));
  if (metrics.includes(name))
    return inTrial(read, (workshop, inventory) => compileProjectMetric(workshop, inventory, name));
  read.problems.throwIfAny();
  throw new MetricubeError(
    'UNKNOWN_METRIC',
    `Unknown metric or model "${name}".`,
    suggest(name, [...metrics, ...nodes.map((it) => it.name)]),
  );
}

/** It depends on column types, so the models of the facts are built. */
async function compileProjectMetric(workshop: Workshop, inventory: Inventory, name: string): Promise<string> {
  const { project, graph, problems } = workshop;
  const catalog = resolveCatalog(project, problems);
  const { relations } = await buildRelations(workshop, planFor(graph, [], [], factTables(project, graph)), inventory);
  const { rows } = await prepareFacts(workshop, catalog, relations);
  const metric = catalog.metric(name);
  const tables = { kept: identifier, scratch: identifier, model: qualified };
  return compileMetric({ catalog, layout: planAlone(catalog, metric), rows, tables, scope: EVERYTHING }, metric).text;
}

/** What it reads is built only if its template asks the database. */
async function compileNode(workshop: Workshop, inventory: Inventory, node: Relation | DataTest): Promise<string> {
  const { graph, problems, database } = workshop;
  const plan = planFor(graph, graph.inputsOf(node));
  problems.include(node.mistakes);
  if (!('render' in node) || node.mistakes.count > 0) return '';
  const model = 'materialization' in node ? node : undefined;
  await inventory.clear(new Set(), model ? [model] : []);
  const isIncremental = model?.materialization.kind === 'incremental' && (await inventory.resume(model));
  let inputs: Promise<unknown> | undefined;
  async function beforeQuery(): Promise<void> {
    inputs ??= buildRelations(workshop, plan, inventory);
    await inputs;
    problems.throwIfAny();
  }
  const rendered = await database.session((session) =>
    renderNode(workshop, { session, node, isIncremental, beforeQuery }, node.place, node.render),
  );
  return rendered?.text.trim() ?? '';
}
