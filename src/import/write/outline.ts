import type { Draft, Fact, Reference } from '../metrics/terms.js';
import type { Carried } from '../metrics/translate-metrics.js';
import type { SemanticModel } from '../read/manifest.js';

/** A metric that dbt does not name, but that one of its metrics needs. */
export interface Helper extends Reference {
  readonly neededBy: Carried;
}

/** Everything to write, and where. */
export interface Outline {
  readonly facts: readonly Fact[];
  /** Each helper comes just before the first metric that needs it. */
  readonly metrics: readonly (Carried | Helper)[];
  /** One for each semantic model that has a fact. */
  readonly paths: ReadonlyMap<SemanticModel, string>;
}

const LONGEST_NAME = 100;

/** Hands out names that are safe as those of metrics and of files, and that differ in more than letter case. */
export function namer(taken: Iterable<string>): (wanted: string) => string {
  const used = new Set([...taken].map((name) => name.toLowerCase()));
  return (wanted) => {
    const stem = wanted
      .replace(/\W+/g, '_')
      .replace(/^_+/, '')
      .replace(/^(?=\d|$)/, '_')
      .slice(0, LONGEST_NAME);
    let name = stem;
    for (let count = 2; used.has(name.toLowerCase()); count++) name = `${stem}_${count}`;
    used.add(name.toLowerCase());
    return name;
  };
}

export function outlineOf(carried: readonly Carried[], folder: string): Outline {
  const seen = new Set(carried.map(({ draft }) => draft));
  const facts = new Set<Fact>();
  const metrics: (Carried | Helper)[] = [];
  function visit(draft: Draft, neededBy: Carried): void {
    if ('base' in draft) {
      facts.add(draft.base.fact);
      if (draft.base.conversion) facts.add(draft.base.conversion.step.fact);
      return;
    }
    for (const part of draft.formula) {
      if (typeof part === 'string' || seen.has(part.draft)) continue;
      seen.add(part.draft);
      visit(part.draft, neededBy);
      metrics.push({ ...part, neededBy });
    }
  }
  for (const metric of carried) {
    visit(metric.draft, metric);
    metrics.push(metric);
  }
  const fileName = namer([]);
  const models = new Set([...facts].map(({ model }) => model));
  const paths = new Map([...models].map((model) => [model, `${folder}/${fileName(model.name)}.yml`]));
  return { facts: [...facts], metrics, paths };
}

/** A formula is filed with the first metric that it reads. */
export function homeOf(draft: Draft): SemanticModel {
  if ('base' in draft) return draft.base.fact.model;
  return homeOf((draft.formula.find((part) => typeof part !== 'string') as Reference).draft);
}
