import { suggest } from '../diagnostics/nearest-name.js';
import type { Located } from '../diagnostics/place.js';
import type { Problems } from '../diagnostics/problems.js';
import type { Project } from '../project/load-project.js';
import type { Relation } from '../project/relations.js';
import { dependencyOrder } from './dependency-order.js';

/** Finds a seed, model or source by name in any letter case. A source's table name is enough if it is unique. */
export function findRelation<Named extends Pick<Relation, 'name' | 'table'>>(
  relations: readonly Named[],
  name: string,
): Named | undefined {
  const wanted = name.normalize().toLowerCase();
  const exact = relations.find((relation) => relation.name.toLowerCase() === wanted);
  const tables = exact ? [exact] : relations.filter((relation) => relation.table.toLowerCase() === wanted);
  return tables.length === 1 ? tables[0] : undefined;
}

/** The project's seeds, sources and models, and what reads what. */
export class RelationGraph {
  /** Each comes after those that it reads. */
  readonly ordered: readonly Relation[];
  readonly #byName = new Map<string, Relation>();
  readonly #project: Project;
  readonly #problems: Problems;

  constructor(project: Project, problems: Problems) {
    this.#project = project;
    this.#problems = problems;
    for (const relation of project.relations) {
      const earlier = this.#byName.get(relation.name.toLowerCase());
      if (earlier) problems.add(relation.place, `"${relation.name}" is already defined by ${earlier.place.file.path}.`);
      else this.#byName.set(relation.name.toLowerCase(), relation);
    }
    const readsOf = (relation: Relation): Located[] =>
      relation.kind === 'model' ? relation.template.tags.flatMap((tag) => tag.reads ?? []) : [];
    this.ordered = dependencyOrder(
      this.#byName.values(),
      (relation) => [...new Set(readsOf(relation).flatMap((name) => this.resolve(name) ?? []))],
      (cycle) => {
        const place =
          readsOf(cycle[0])
            .find((name) => this.resolve(name) === cycle[1])
            ?.placeOf() ?? cycle[0].place;
        problems.add(place, `Models depend on each other: ${cycle.map(({ name }) => name).join(' -> ')}.`);
      },
    );
  }

  /** Reports a name that matches nothing. */
  resolve(name: Located): Relation | undefined {
    const found = this.#byName.get(name.text.toLowerCase()) ?? findRelation([...this.#byName.values()], name.text);
    if (found || !this.#project.isComplete) return found;
    const hint = suggest(
      name.text,
      [...this.#byName.values()].map((relation) => relation.name),
    );
    return this.#problems.add(name.placeOf(), `Unknown model, seed or source "${name.text}".`, hint);
  }
}
