import { suggest } from '../../diagnostics/nearest-name.js';
import type { Located } from '../../diagnostics/place.js';
import { type Field, type Reach, reachOf } from '../facts/fields.js';
import type { Graph } from '../facts/joins.js';
import { LeftOut } from '../findings.js';
import type { Manifest, Measure, Metric, Named, SemanticModel } from '../read/manifest.js';
import type { Draft, Fact, Term } from './terms.js';

/** Looks definitions up, and makes each fact and draft once. Lookups throw LeftOut for what is not there. */
export class Workbench {
  readonly graph: Graph;
  readonly #measures: Map<string, Measure>;
  readonly #metrics: Map<string, Metric>;
  readonly #reaches = new Map<SemanticModel, Reach>();
  readonly #made = new Map<string, unknown>();
  readonly #ids = new Map<unknown, number>();

  constructor(graph: Graph, { measures, metrics }: Manifest) {
    this.graph = graph;
    this.#measures = byName(measures, (it) => it.flaw ?? it.model.flaw);
    this.#metrics = byName(metrics, (it) => it.flaw);
  }

  measure(name: Located): Measure {
    return find(this.#measures, 'measure', name);
  }

  metric(name: Located): Metric {
    return find(this.#metrics, 'metric', name);
  }

  reach(model: SemanticModel): Reach {
    const reach = this.#reaches.get(model) ?? reachOf(this.graph, model);
    this.#reaches.set(model, reach);
    return reach;
  }

  /** One of a model's own dimensions or entities. */
  own(model: SemanticModel, name: Located): Field {
    const elements = byName([...model.entities, ...model.dimensions], (it) => it.flaw);
    const element = find(elements, `dimension or entity of "${model.name}" named`, name);
    if (element.flaw) throw new LeftOut(`It reads "${element.name}", which is left out.`);
    return { path: [], element, join: undefined, sql: this.graph.expressions.onRow(element.expr), isDetour: false };
  }

  fact(model: SemanticModel, time: Field, purpose?: string, where?: string): Fact {
    const key = ['fact', model.name, time.element.name, where, !where && purpose];
    return this.once(key, () => ({ model, reach: this.reach(model), time, where, purpose }));
  }

  /** A term that reads `draft` as a metric of its own, and stands to MetricFlow as `like` does. */
  refer(draft: Draft, name: string, like: Term): Term {
    const key =
      'base' in draft ? draft.base : draft.formula.map((part) => (typeof part === 'string' ? part : part.draft));
    return { ...like, parts: [{ draft: this.once(key, () => draft), name }], binding: 2 };
  }

  /** What was made before for an equal key. Within a key, things made here count by their identity. */
  once<Made>(key: unknown, make: () => Made): Made {
    const text = JSON.stringify(key, (_, value) => (this.#ids.has(value) ? { id: this.#ids.get(value) } : value));
    if (!this.#made.has(text)) {
      const made = make();
      this.#made.set(text, made);
      if (!this.#ids.has(made)) this.#ids.set(made, this.#ids.size);
    }
    return this.#made.get(text) as Made;
  }
}

/** Of two with one name, the sound one counts. */
function byName<Item extends Named>(items: readonly Item[], flawOf: (item: Item) => unknown): Map<string, Item> {
  return new Map(
    [...items.filter(flawOf), ...items.filter((it) => !flawOf(it))].map((it) => [it.name.toLowerCase(), it]),
  );
}

/** Not a mistake in the project, since a package can define what it reads. */
function find<Item>(items: ReadonlyMap<string, Item>, kind: string, name: Located): Item {
  const item = items.get(name.text.toLowerCase());
  if (item) return item;
  throw new LeftOut(
    `There is no ${kind} "${name.text}". ${suggest(name.text, items.keys()) ?? ''}`.trim(),
    name.placeOf(),
  );
}
