import { MetricubeError } from '../diagnostics/metricube-error.js';
import { describePlace, type Located } from '../diagnostics/place.js';
import { Problems } from '../diagnostics/problems.js';
import type { ProjectOptions } from '../project/dbt/set-up.js';
import { readProjectFiles } from '../project/load-project.js';
import { Expressions } from './expressions.js';
import { type Finding, Findings } from './findings.js';
import { listUnused } from './list-unused.js';
import { translateMetrics } from './metrics/translate-metrics.js';
import { Workbench } from './metrics/workbench.js';
import { readManifest } from './read/read-manifest.js';
import { composeFiles } from './write/compose-files.js';
import { namesIn, type WrittenFile, writeFiles } from './write/folder.js';
import { outlineOf } from './write/outline.js';

export type { Finding, WrittenFile };

export interface ImportOptions extends ProjectOptions {
  /** Replace files that have other content. */
  readonly force?: boolean;
}

export interface ImportReport {
  readonly files: readonly WrittenFile[];
  /** The names of dbt's metrics that were carried over. */
  readonly metrics: readonly string[];
  /** How many dbt has. */
  readonly metricCount: number;
  readonly findings: readonly Finding[];
}

/**
 * Writes a dbt project's semantic models and metrics as facts and metrics.
 * After a ProjectError, nothing is written.
 */
export async function importMetricFlow(
  directory: string,
  { force = false, ...options }: ImportOptions,
): Promise<ImportReport> {
  const problems = new Problems();
  const {
    setUp,
    propertyFiles: documents,
    metricFiles,
    metricsFolder,
  } = readProjectFiles(directory, options, problems);
  const [findings, sql] = [new Findings(), [] as Located[]];
  const manifest = readManifest({ render: (text) => setUp.renderer.render(text), problems, findings, sql }, documents);
  problems.throwIfAny();
  if (manifest.models.length + manifest.metrics.length + findings.all.length === 0) {
    const hint = 'They are looked for in the YAML files of a dbt project.';
    throw new MetricubeError('INVALID_PROJECT', 'There are no semantic models or metrics to import.', hint);
  }

  for (const key of setUp.project.semanticSettings())
    findings.leftOut(
      key.placeOf(),
      `"${key.text}"`,
      'Settings in dbt_project.yml are not read, so what they disable is imported too.',
    );
  const models = manifest.models.filter(({ flaw }) => !flaw);
  const graph = { models, findings, expressions: await Expressions.parse(sql) };
  const carried = translateMetrics(new Workbench(graph, manifest), manifest, problems);
  const outline = outlineOf(carried, metricsFolder);
  listUnused(manifest, outline, findings);

  const existing = namesIn(metricFiles, [...outline.paths.values()]);
  for (const { metric } of carried) {
    const other = existing.metrics.find(({ text }) => text.toLowerCase() === metric.name.toLowerCase());
    if (!other) continue;
    const message = `The metric "${metric.name}" is already defined at ${describePlace(other.placeOf())}.`;
    problems.add(metric.place, message, 'Rename or remove one of them.');
  }
  const files = composeFiles(graph, outline, {
    facts: existing.facts.map(({ text }) => text),
    // The name of a metric that was left out must not come to mean something else.
    metrics: [...existing.metrics.map(({ text }) => text), ...manifest.metrics.map(({ name }) => name)],
  });
  return {
    files: writeFiles({ directory, folder: metricsFolder, problems }, files, force),
    metrics: carried.map(({ metric }) => metric.name),
    metricCount: manifest.metrics.length,
    findings: findings.all,
  };
}
