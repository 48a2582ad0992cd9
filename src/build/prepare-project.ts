import type { Catalog } from '../catalog/catalog.js';
import { RelationGraph } from '../catalog/relation-graph.js';
import { resolveCatalog } from '../catalog/resolve-catalog.js';
import type { Precision } from '../compiler/schema.js';
import type { Project } from '../project/load-project.js';
import { sql } from '../sql/sql.js';
import { type BuiltRelation, relationTable } from '../store/manifest.js';
import { buildRelations } from './build-relations.js';
import { type BoundFact, bindFact } from './facts/bind-fact.js';
import type { TableFinder } from './facts/bind-joins.js';
import type { Workshop } from './workshop.js';

/** A project without mistakes, whose models are built and whose facts are ready to scan. */
export interface PreparedProject {
  readonly catalog: Catalog;
  readonly relations: readonly BuiltRelation[];
  readonly facts: readonly BoundFact[];
  readonly precisions: ReadonlyMap<string, Precision>;
}

/** Checks everything that can be checked, and then throws all the problems together. */
export async function prepareProject(workshop: Workshop, project: Project): Promise<PreparedProject> {
  const { database, problems } = workshop;
  const catalog = resolveCatalog(project, problems);
  const graph = new RelationGraph(project, problems);
  const built = await buildRelations(workshop, graph);
  const findTable: TableFinder = async (name) => {
    const relation = graph.resolve(name);
    const found = relation && built.get(relation);
    if (!found) return undefined;
    const rows = relationTable(found);
    return { alias: found.table, rows, rowCount: found.rowCount, columns: await database.describe(sql`from ${rows}`) };
  };

  const facts: BoundFact[] = [];
  for (const definition of project.facts) {
    const metrics = project.metrics.filter(({ fact }) => fact?.text === definition.name.text);
    const fact = await bindFact(workshop, definition, metrics, findTable);
    if (fact) facts.push(fact);
  }
  problems.throwIfAny();

  const precisions = new Map<string, Precision>();
  for (const [name, { value }] of facts.flatMap((fact) => [...fact.measures])) {
    precisions.set(name, value?.type.family === 'float' ? 'float' : (value?.type.scale ?? 0));
  }
  return { catalog, relations: [...built.values()], facts, precisions };
}
