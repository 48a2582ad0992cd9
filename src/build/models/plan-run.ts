import type { RelationGraph } from '../../catalog/relation-graph.js';
import { selectNodes } from '../../catalog/select-nodes.js';
import { storesNoRows } from '../../project/dbt/materialization.js';
import type { Project } from '../../project/load-project.js';
import type { DataTest, Node, Relation } from '../../project/relations.js';
import type { Workshop } from '../workshop.js';
import type { Inventory } from './inventory.js';

export interface Selection {
  /** dbt's selectors, such as `+orders`, `tag:daily` or `models/marts`. By default everything. */
  readonly select?: readonly string[] | undefined;
  readonly exclude?: readonly string[] | undefined;
}

/** What one run does with the project's tables. */
export interface RunPlan {
  /** Each after those that it reads. */
  readonly toBuild: readonly Relation[];
  /** Left as the last build made them. */
  readonly kept: ReadonlySet<Relation>;
  /** Those that facts read. Answers must not change with what a view reads, so these are stored. */
  readonly asTables: ReadonlySet<Relation>;
  readonly tests: readonly DataTest[];
}

export function isPartial({ select, exclude }: Selection): boolean {
  return Boolean(select?.length || exclude?.length);
}

export function selected(
  graph: RelationGraph,
  { select, exclude = [] }: Selection,
): { isChosen(node: Node): boolean; excluded: ReadonlySet<Node> } {
  const [chosen, excluded] = [select?.length ? selectNodes(graph, select) : undefined, selectNodes(graph, exclude)];
  return { excluded, isChosen: (node) => (chosen?.has(node) ?? true) && !excluded.has(node) };
}

export function factTables(project: Project, graph: RelationGraph): Set<Relation> {
  const names = project.facts.flatMap((fact) => [fact, ...fact.joins].flatMap(({ model }) => model ?? []));
  return new Set(names.flatMap((name) => graph.resolve(name) ?? []));
}

/** Builds just what some relations and tests need, all from the files as they stand. */
export function planFor(
  graph: RelationGraph,
  needed: Iterable<Relation>,
  tests: readonly DataTest[] = [],
  asTables: ReadonlySet<Relation> = new Set(),
): RunPlan {
  const all = graph.upstream([...needed, ...asTables, ...tests.flatMap((test) => graph.inputsOf(test))]);
  return { toBuild: graph.ordered.filter((relation) => all.has(relation)), kept: new Set(), asTables, tests };
}

/**
 * Builds what is selected.
 * Of what that and the facts read, tables come from the last build if it has them; views and sources are read afresh.
 */
export function planBuild({ project, graph, problems }: Workshop, selection: Selection, inventory: Inventory): RunPlan {
  const { isChosen, excluded } = selected(graph, selection);
  // dbt does not touch a source that nothing reads.
  const isIdle = (relation: Relation): boolean =>
    relation.resource === 'source' && project.setUp.project.exists && !selection.select?.length;
  const wanted = graph.ordered.filter((relation) => isChosen(relation) && !isIdle(relation));
  const asTables = factTables(project, graph);
  if (!isPartial(selection)) return planFor(graph, wanted, graph.tests, asTables);

  const isFresh = (relation: Relation): boolean =>
    relation.resource === 'source' || (relation.kind === 'model' && storesNoRows(relation.materialization));
  const isReused = (relation: Relation): boolean => !isFresh(relation) && inventory.stateOf(relation) === 'table';
  const needs = (relations: readonly Relation[]): Set<Relation> =>
    graph.upstream(
      relations.filter((it) => !isReused(it)),
      isReused,
    );
  // A copy of a Parquet file lies in the folder of its own build, and goes with it.
  const copies = graph.ordered.filter((it) => it.kind === 'file' && it.isPlain && inventory.stateOf(it) === 'view');
  const chosenTests = graph.tests.filter((test) => isChosen(test) && !graph.inputsOf(test).some(isChosen));
  const read = [...asTables, ...copies, ...[...wanted, ...chosenTests].flatMap((node) => graph.inputsOf(node))];
  const building = new Set([...wanted, ...needs(read)]);

  const tests = graph.tests.filter((test) => {
    const inputs = graph.inputsOf(test);
    if (excluded.has(test) || !(isChosen(test) || inputs.some((input) => building.has(input)))) return false;
    const missing = [...needs(inputs)].find((it) => !building.has(it) && !isFresh(it));
    if (missing)
      problems.note(test.place, `the test "${test.name}" was not run, since "${missing.name}" is not built.`);
    return !missing;
  });
  for (const relation of needs(tests.flatMap((test) => graph.inputsOf(test)))) building.add(relation);
  const kept = new Set(graph.ordered.filter((relation) => !building.has(relation) && inventory.stateOf(relation)));
  return { toBuild: graph.ordered.filter((relation) => building.has(relation)), kept, asTables, tests };
}
