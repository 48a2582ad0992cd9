import type { SourceFile } from '../../diagnostics/place.js';
import { type Item, yamlText } from '../../project/yaml-text.js';
import { DIFFERENCES } from '../differences.js';
import { nameDimensions } from '../facts/dimension-names.js';
import type { Graph } from '../facts/joins.js';
import type { Draft, Fact, Reference } from '../metrics/terms.js';
import { factItem } from './fact-item.js';
import { homeOf, namer, type Outline } from './outline.js';

/** Names that must not be made up for anything else. */
export interface Taken {
  readonly facts: Iterable<string>;
  readonly metrics: Iterable<string>;
}

const NULL_IDIOM = '"+ 0 / x" makes a value null where x is 0.';

export function composeFiles({ models, findings }: Graph, outline: Outline, taken: Taken): SourceFile[] {
  const factNames = nameFacts(outline.facts, namer(taken.facts));
  const helperName = namer(taken.metrics);
  const entries = outline.metrics.map((it) => ({ ...it, name: 'metric' in it ? it.metric.name : helperName(it.name) }));
  const bases = entries.flatMap(({ draft }) => ('base' in draft ? draft.base : []));
  const readers = bases.flatMap((base) => (base.conversion ? [base, base.conversion.step] : [base]));
  const dimensions = nameDimensions(
    outline.facts.filter((fact) => bases.some((it) => it.fact === fact)),
    models,
  );

  // Two metrics can be equal, and a formula then reads the one that dbt named.
  const drafts = new Map(entries.map(({ name, draft }) => [name, draft]));
  const firstNames = new Map(entries.toReversed().map(({ name, draft }) => [draft, name]));
  const nameOf = ({ name, draft }: Reference): string | undefined =>
    drafts.get(name) === draft ? name : firstNames.get(draft);

  function keysOf(draft: Draft): Item['keys'] {
    if ('formula' in draft)
      return { formula: draft.formula.map((it) => (typeof it === 'string' ? it : nameOf(it))).join('') };
    const { fact, joins: _, conversion, ...keys } = draft.base;
    if (!conversion) return { fact: factNames.get(fact), ...keys };
    const { entity, within, step } = conversion;
    const steps = [{ fact: factNames.get(step.fact), entity: step.entity, where: step.where }];
    return { fact: factNames.get(fact), ...keys, conversion: { entity, within, steps } };
  }

  function metricItem(entry: (typeof entries)[number]): Item {
    const { name, draft } = entry;
    const keys = keysOf(draft);
    const notes = String(keys.formula).includes(' + 0 / ') ? [NULL_IDIOM] : [];
    if (!('metric' in entry)) {
      return {
        keys: { name, description: `A part of ${entry.neededBy.metric.name}.`, ...keys },
        comments: notes,
      };
    }
    const { label, description } = entry.metric;
    const comments = entry.differences.filter((why) => why !== DIFFERENCES.empty).map((why) => `Differs: ${why}`);
    return { keys: { name, label, description, ...keys }, comments: [...notes, ...comments] };
  }

  return [...outline.paths].map(([model, path]) => {
    const facts = outline.facts
      .filter((fact) => fact.model === model)
      .map((fact) => ({
        fact,
        name: factNames.get(fact) as string,
        dimensions: dimensions.get(fact) ?? new Map(),
        filtered: readers.flatMap((it) => (it.fact === fact ? it.joins : [])),
      }));
    const metrics = entries.filter(({ draft }) => homeOf(draft) === model);
    const hasEmpties = metrics.some((it) => 'metric' in it && it.differences.includes(DIFFERENCES.empty));
    const heading = [`Imported from the semantic model "${model.name}" in ${model.place.file.path}.`];
    if (hasEmpties) heading.push(DIFFERENCES.empty);
    const lists = { facts: facts.map((fact) => factItem(fact, findings)), metrics: metrics.map(metricItem) };
    return { path, text: yamlText(heading, lists) };
  });
}

function nameFacts(facts: readonly Fact[], name: (wanted: string) => string): Map<Fact, string> {
  return new Map(
    facts.map((fact) => {
      const { model, time, purpose } = fact;
      const isUsual = time.element.name === model.defaultTime?.text.toLowerCase();
      const suffix = purpose ? `_for_${purpose}` : isUsual ? '' : `_by_${time.element.name}`;
      return [fact, name(model.name + suffix)];
    }),
  );
}
