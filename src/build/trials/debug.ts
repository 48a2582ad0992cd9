import { existsSync } from 'node:fs';
import { join, relative } from 'node:path';
import { resolveCatalog } from '../../catalog/resolve-catalog.js';
import { resolveMetricTests } from '../../catalog/resolve-metric-tests.js';
import { describePlace } from '../../diagnostics/place.js';
import { ProjectError } from '../../diagnostics/problems.js';
import { readYamlFile } from '../../project/source-files.js';
import { sql } from '../../sql/sql.js';
import { cubePath, historyPath } from '../../store/paths.js';
import { asSqlError } from '../../warehouse/sql-error.js';
import { findFiles } from '../files/reading/file-set.js';
import { checkSyntax, openSource } from '../models/build-relations.js';
import type { Inventory } from '../models/inventory.js';
import { factTables } from '../models/plan-run.js';
import { type RunOptions, readProject } from '../prepare-project.js';
import type { Workshop } from '../workshop.js';
import { inTrial } from './trial.js';

export interface Diagnosis {
  /** What was found, as a label and a line of text. */
  readonly findings: readonly (readonly [string, string])[];
  readonly notes: readonly string[];
  /** Undefined where all is well. */
  readonly error: ProjectError | undefined;
}

/** Checks all that can be checked without building: files, templates, names, and that each source can be reached. */
export async function debugProject(directory: string, options: RunOptions): Promise<Diagnosis> {
  const findings: [string, string][] = [
    ['Node', process.version],
    ['Project', directory],
  ];
  try {
    const read = readProject(directory, options);
    await inTrial(read, async (workshop, inventory) => {
      await reachSources(workshop, inventory);
      findings.push(...(await describe(workshop)));
    });
    return { findings, notes: read.problems.notes, error: undefined };
  } catch (error) {
    if (error instanceof ProjectError) return { findings, notes: [], error };
    throw error;
  }
}

async function reachSources(workshop: Workshop, inventory: Inventory): Promise<void> {
  const { project, graph, problems, database, connections } = workshop;
  resolveMetricTests(project.metricTests, resolveCatalog(project, problems), problems);
  factTables(project, graph);
  const sources = graph.ordered.filter(({ resource }) => resource === 'source');
  await inventory.clear(new Set(), sources);
  await inventory.mirrorDbtsFile();
  for (const node of [...graph.ordered, ...graph.tests]) {
    graph.inputsOf(node);
    problems.include(node.mistakes);
    if ('kind' in node && node.mistakes.count === 0) await checkSyntax(workshop, node);
  }
  for (const it of project.setUp.profile.attachments)
    await connections.attach(it).catch((error) => problems.add(it.place, ...asSqlError(error).parts));
  for (const source of sources) {
    if (source.kind === 'outside' && source.reads.length === 0) await openSource(workshop, database, source, false);
    if (source.kind === 'file')
      await findFiles(workshop, database, source).catch((error) =>
        problems.add(source.path.placeOf(), ...asSqlError(error).parts),
      );
  }
}

async function describe({ project, graph, database, directory, problems }: Workshop): Promise<[string, string][]> {
  const { profile, environment, project: dbt } = project.setUp;
  const engine = await database.row<{ version: string; installed: string[] }>(
    sql`select version() as version, list(extension_name) as installed from duckdb_extensions() where installed`,
  );
  const count = (resource: string): string =>
    `${[...graph.ordered, ...graph.tests].filter((it) => it.resource === resource).length} ${resource}s`;
  const present = (path: string): string => (existsSync(path) ? relative(directory, path) : 'none');
  const packages = ['packages.yml', 'dependencies.yml']
    .flatMap(
      (path) =>
        (existsSync(join(directory, path)) && readYamlFile(directory, path, problems, true)?.get('packages').list()) ||
        [],
    )
    .flatMap((it) => it.entries()[0]?.value.text()?.text ?? []);
  const listed = (label: string, items: readonly string[]): [string, string][] =>
    items.length > 0 ? [[label, items.join(', ')]] : [];
  return [
    ['DuckDB', engine.version],
    ['dbt project', dbt.exists ? dbt.name : 'none'],
    ['Profile', profile.place ? `${profile.name}, at ${describePlace(profile.place)}` : 'none'],
    ['Target', `${profile.target}, in schema ${profile.schema} and time zone ${environment.timezone}`],
    ...listed("dbt's file", profile.file ? [`${profile.file.text} (only read)`] : []),
    ...listed(
      'Attached',
      profile.attachments.map(({ alias }) => alias),
    ),
    ...listed(
      'Extensions',
      profile.extensions.map(
        ({ name }) => `${name} (${engine.installed.includes(name) ? 'installed' : 'installed when first needed'})`,
      ),
    ),
    ...listed(
      'Packages',
      packages.map(
        (it) =>
          `${it} (${environment.macros.hasPackage(it.replace(/^.*\/|\.git$/g, '').replaceAll('-', '_')) ? 'available' : 'not installed'})`,
      ),
    ),
    [
      'Contents',
      `${['seed', 'source', 'model', 'snapshot', 'test'].map(count).join(', ')}, ${project.metrics.length} metrics`,
    ],
    ['Last build', present(cubePath(directory))],
    ['History', present(historyPath(directory, profile.target))],
  ];
}
