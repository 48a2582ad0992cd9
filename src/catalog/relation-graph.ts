import { fitsPattern } from '../dbt/host.js';
import { suggest } from '../diagnostics/nearest-name.js';
import type { Located } from '../diagnostics/place.js';
import type { Problems } from '../diagnostics/problems.js';
import type { Project } from '../project/load-project.js';
import type { DataTest, Node, Read, Relation } from '../project/relations.js';
import { dependencyOrder } from './dependency-order.js';

/** Finds a seed, model or source by name in any letter case. A source's table name is enough if it is unique. */
export function findRelation<Named extends Pick<Relation, 'name' | 'shortName'>>(
  relations: readonly Named[],
  name: string,
): Named | undefined {
  const wanted = name.normalize().toLowerCase();
  const exact = relations.find((relation) => relation.name.toLowerCase() === wanted);
  const tables = exact ? [exact] : relations.filter((relation) => relation.shortName.toLowerCase() === wanted);
  return tables.length === 1 ? tables[0] : undefined;
}

/** The project's seeds, sources, models and data tests, and what reads what. */
export class RelationGraph {
  /** Those that are enabled, each after those that it reads. */
  readonly ordered: readonly Relation[];
  readonly tests: readonly DataTest[];
  readonly #byName = new Map<string, Relation>();
  readonly #inputs = new Map<Node, readonly Relation[]>();
  readonly #project: Project;
  readonly #problems: Problems;

  constructor(project: Project, problems: Problems) {
    this.#project = project;
    this.#problems = problems;
    const enabled = this.#index(project.relations);
    this.ordered = dependencyOrder(
      enabled,
      (relation) => this.inputsOf(relation),
      (cycle) => {
        const place = cycle[0].reads.find((read) => this.named(read) === cycle[1])?.placeOf() ?? cycle[0].place;
        problems.add(place, `Models depend on each other: ${cycle.map(({ name }) => name).join(' -> ')}.`);
      },
    );
    this.tests = project.dataTests.filter((test) => {
      // dbt passes over a test of something that is not there, and its projects rely on that.
      const absent = test.reads.find(
        (read) => (this.named(read)?.kind ?? (project.setUp.project.exists && 'disabled')) === 'disabled',
      );
      if (absent)
        problems.note(
          absent.placeOf(),
          `the test "${test.name}" was not run, since "${absent.text}" is disabled or unknown.`,
        );
      return !absent;
    });
  }

  /** What a `ref()` or a `source()` names. */
  named(read: Pick<Read, 'text' | 'kind'>): Relation | undefined {
    const found = this.#byName.get(read.text.normalize().toLowerCase());
    return (found?.resource === 'source') === (read.kind === 'source') ? found : undefined;
  }

  /** A name that matches nothing becomes one of the node's mistakes. */
  inputsOf(node: Node): readonly Relation[] {
    let inputs = this.#inputs.get(node);
    if (inputs) return inputs;
    inputs = [...new Set(node.reads.flatMap((read) => this.check(read, this.named(read), node.mistakes) ?? []))];
    this.#inputs.set(node, inputs);
    if (!node.patterns?.length) return inputs;
    // dbt finds whatever happens to be built. Here a pattern waits for all that it fits, unless they wait for it.
    const fitting = [...this.#byName.values()].filter(
      (it) => it.kind !== 'disabled' && node.patterns?.some((pattern) => fitsPattern(pattern, it.stored)),
    );
    inputs = [...new Set([...inputs, ...fitting.filter((it) => !this.needs(it, node))])];
    this.#inputs.set(node, inputs);
    return inputs;
  }

  /** Whether a node is the other, or reads it, directly or not. */
  needs(node: Node, other: Node): boolean {
    return node === other || [...this.upstream(this.inputsOf(node))].some((it) => it === other);
  }

  /** The nodes, and all that they read, directly or not. `isCut` marks what is neither listed nor followed. */
  upstream(relations: Iterable<Relation>, isCut: (input: Relation) => boolean = () => false): Set<Relation> {
    const all = new Set(relations);
    for (const relation of all) for (const input of this.inputsOf(relation)) if (!isCut(input)) all.add(input);
    return all;
  }

  /** What a fact names. Reports a name that matches nothing. */
  resolve(name: Located): Relation | undefined {
    return this.check(
      name,
      this.#byName.get(name.text.toLowerCase()) ?? findRelation([...this.#byName.values()], name.text),
      this.#problems,
    );
  }

  check(name: Located, found: Relation | undefined, problems: Problems): Relation | undefined {
    if (found?.kind === 'disabled')
      return problems.add(name.placeOf(), `The ${found.resource} "${found.name}" is disabled.`);
    if (found || !this.#project.isComplete) return found;
    const names = [...this.#byName.values()].map((relation) => relation.name);
    return problems.add(name.placeOf(), `Unknown model, seed or source "${name.text}".`, suggest(name.text, names));
  }

  #index(relations: readonly Relation[]): Relation[] {
    const byTable = new Map<string, Relation>();
    for (const relation of relations.filter(({ kind }) => kind !== 'disabled')) {
      const [name, table] = [
        relation.name.toLowerCase(),
        `${relation.stored.schema}.${relation.stored.table}`.toLowerCase(),
      ];
      const [namesake, twin] = [this.#byName.get(name), byTable.get(table)];
      if (namesake)
        this.#problems.add(relation.place, `"${relation.name}" is already defined by ${namesake.place.file.path}.`);
      else if (twin)
        this.#problems.add(relation.place, `"${relation.name}" and "${twin.name}" would both be the table ${table}.`);
      else {
        this.#byName.set(name, relation);
        byTable.set(table, relation);
      }
    }
    for (const relation of relations)
      if (relation.kind === 'disabled' && !this.#byName.has(relation.name.toLowerCase()))
        this.#byName.set(relation.name.toLowerCase(), relation);
    return [...byTable.values()];
  }
}
