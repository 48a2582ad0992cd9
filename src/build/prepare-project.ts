import type { Catalog } from '../catalog/catalog.js';
import { RelationGraph } from '../catalog/relation-graph.js';
import { resolveCatalog } from '../catalog/resolve-catalog.js';
import type { FactRows } from '../compiler/rows/fact-rows.js';
import { suggest } from '../diagnostics/nearest-name.js';
import type { Located } from '../diagnostics/place.js';
import type { Project } from '../project/load-project.js';
import { sql } from '../sql/sql.js';
import { type BuiltRelation, relationTable } from '../store/manifest.js';
import { buildRelations } from './build-relations.js';
import { bindConversion } from './facts/bind-conversion.js';
import { type BoundFact, bindFact } from './facts/bind-fact.js';
import type { TableFinder } from './facts/bind-joins.js';
import type { Workshop } from './workshop.js';

/** A project without mistakes, whose models are built and whose facts are ready to scan. */
export interface PreparedProject {
  readonly catalog: Catalog;
  readonly relations: readonly BuiltRelation[];
  readonly facts: readonly BoundFact[];
  /** Each fact's, and the converted rows of each conversion. */
  readonly rows: readonly FactRows[];
}

/** Checks everything that can be checked, and then throws all the problems together. */
export async function prepareProject(workshop: Workshop, project: Project): Promise<PreparedProject> {
  const { database, problems } = workshop;
  const catalog = resolveCatalog(project, problems);
  await useTimezone(workshop, project.settings.timezone);
  const graph = new RelationGraph(project, problems);
  const built = await buildRelations(workshop, graph);
  const findTable: TableFinder = async (name) => {
    const relation = graph.resolve(name);
    const stored = relation && built.get(relation);
    if (!stored) return undefined;
    const columns = await database.describe(sql`from ${relationTable(stored)}`);
    return { alias: stored.table, stored, rowCount: stored.rowCount, columns };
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
  return { catalog, relations: [...built.values()], facts, rows };
}

/** Abbreviations are refused because they are ambiguous: the engine takes BST for Bangladesh. */
async function useTimezone({ database, problems }: Workshop, written: Located | undefined): Promise<void> {
  if (!written || written.text === 'UTC') return;
  const zones = await database.rows<{ name: string }>(
    sql`select name from pg_timezone_names() where contains(name, '/') or name = 'UTC'`,
  );
  const names = zones.map(({ name }) => name);
  if (names.some((name) => name.toLowerCase() === written.text.toLowerCase()))
    return database.useTimezone(written.text);
  const byCity = names.find((name) =>
    name.toLowerCase().endsWith(`/${written.text.toLowerCase().replaceAll(' ', '_')}`),
  );
  const hint =
    written.text.includes('/') || byCity
      ? suggest(byCity ?? written.text, names)
      : 'Write an IANA name, such as America/New_York.';
  problems.add(written.placeOf(), `Unknown timezone "${written.text}".`, hint);
}
