import type { Catalog } from '../catalog/catalog.js';
import { RelationGraph } from '../catalog/relation-graph.js';
import type { FactRows } from '../compiler/rows/fact-rows.js';
import { Problems } from '../diagnostics/problems.js';
import type { ProjectOptions } from '../project/dbt/set-up.js';
import { loadProject } from '../project/load-project.js';
import { qualified, sql } from '../sql/sql.js';
import { bindConversion } from './facts/bind-conversion.js';
import { type BoundFact, bindFact } from './facts/bind-fact.js';
import type { TableFinder } from './facts/bind-joins.js';
import type { RunResult } from './models/build-relations.js';
import type { OnProgress, Workshop, WorkshopParts } from './workshop.js';

export interface RunOptions extends ProjectOptions {
  readonly onProgress?: OnProgress | undefined;
}

/** Reads a project for some work. Its mistakes are collected, and not thrown yet. */
export function readProject(directory: string, options: RunOptions): Omit<WorkshopParts, 'folder'> {
  const problems = new Problems();
  const project = loadProject(directory, options, problems);
  return {
    directory,
    project,
    graph: new RelationGraph(project, problems),
    problems,
    onProgress: options.onProgress ?? (() => {}),
  };
}

/** Facts without mistakes, ready to scan. */
export interface PreparedFacts {
  readonly facts: readonly BoundFact[];
  /** Each fact's, and the converted rows of each conversion. */
  readonly rows: readonly FactRows[];
}

/** Checks everything that can be checked, and then throws all the project's problems together. */
export async function prepareFacts(
  workshop: Workshop,
  catalog: Catalog,
  built: RunResult['relations'],
): Promise<PreparedFacts> {
  const { database, problems, project, graph } = workshop;
  const findTable: TableFinder = async (name) => {
    const relation = graph.resolve(name);
    const made = relation && built.get(relation);
    if (!made) return undefined;
    const stored = { ...relation.stored, file: made.file };
    const columns = await database.describe(sql`from ${qualified(stored)}`);
    return { alias: made.shortName, stored, rowCount: made.rowCount ?? 0, columns };
  };

  const facts: BoundFact[] = [];
  for (const definition of project.facts) {
    const metrics = project.metrics.filter(({ fact }) => fact?.text === definition.name.text);
    const fact = await bindFact(workshop, catalog, definition, metrics, findTable);
    if (fact) facts.push(fact);
  }
  problems.throwIfAny();

  const rows = facts.map((fact) => fact.rows);
  for (const definition of project.metrics) {
    const metric = catalog.metric(definition.name.text);
    if (metric.kind !== 'base' || metric.selection?.kind !== 'conversion') continue;
    const converted = await bindConversion(workshop, catalog.calendar, facts, definition, metric.selection);
    if (converted) rows.push(converted);
  }
  problems.throwIfAny();
  return { facts, rows };
}
