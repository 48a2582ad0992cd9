import type { Findings } from './findings.js';
import type { Manifest } from './read/manifest.js';
import type { Outline } from './write/outline.js';

/** Lists the semantic models and measures that left no trace in what is written. */
export function listUnused({ models, measures }: Manifest, outline: Outline, findings: Findings): void {
  const usedModels = new Set(
    outline.facts.flatMap(({ model, reach }) => [model, ...reach.joins.map((it) => it.model)]),
  );
  for (const model of models.filter((it) => !usedModels.has(it))) {
    const why = model.flaw ?? 'No metric that was carried over reads or joins it.';
    findings.leftOut(model.place, `semantic model "${model.name}"`, why);
  }
  const inputs = outline.metrics.flatMap((it) => ('metric' in it ? (it.metric.calculation?.inputs ?? []) : []));
  const read = new Set(inputs.flatMap(({ of, name }) => (of === 'metric' ? [] : name.text.toLowerCase())));
  for (const { name, place, flaw } of measures.filter((it) => it.flaw || it.model.flaw || !read.has(it.name))) {
    findings.leftOut(place, `measure "${name}"`, flaw ?? 'No metric that was carried over reads it.');
  }
}
