import { describePlace } from '../../diagnostics/place.js';
import type { Problems } from '../../diagnostics/problems.js';
import type { YamlValue } from '../../project/yaml-value.js';
import type { Manifest, Named } from './manifest.js';
import { readMetric } from './metrics.js';
import { readModelEntry } from './model-entries.js';
import { Reader, type Reading } from './reader.js';
import { readSemanticModel } from './semantic-models.js';

/** dbt passes over these without a word. */
const LOOKALIKE = /^(semantic.?models?|metrics?|measures?|saved.?quer(y|ies))$/i;

export function readManifest(reading: Reading, documents: readonly YamlValue[]): Manifest {
  const manifest: Manifest = { models: [], measures: [], metrics: [], impliedMetrics: [] };
  const { findings, problems } = reading;
  const readers = new Map<string, (item: YamlValue) => unknown>([
    ['semantic_models', (item) => readSemanticModel(reading, item, manifest)],
    ['metrics', (item) => manifest.metrics.push(readMetric(reading, item))],
    ['models', (item) => readModelEntry(reading, item, manifest)],
    [
      'saved_queries',
      (item) => {
        const { what } = new Reader(reading, 'saved query', item);
        findings.leftOut(item.place, what, 'Questions are not saved here. Ask them with "metricube query" or GraphQL.');
      },
    ],
  ]);
  for (const { key, value } of documents.flatMap((root) => root.entries())) {
    const read = readers.get(key.text);
    if (read) for (const item of value.list()) read(item);
    else if (LOOKALIKE.test(key.text)) {
      findings.leftOut(key.placeOf(), `"${key.text}"`, 'dbt reads "semantic_models" and "metrics", and not this key.');
    }
  }

  const written = new Set(manifest.metrics.flatMap(({ name, flaw }) => (flaw ? [] : name.toLowerCase())));
  manifest.metrics.unshift(...manifest.impliedMetrics.filter(({ name }) => !written.has(name.toLowerCase())));
  refuseRepeats(manifest.models, 'semantic model', problems);
  refuseRepeats(
    manifest.measures.filter(({ model }) => !model.flaw),
    'measure',
    problems,
  );
  refuseRepeats(manifest.metrics, 'metric', problems);
  for (const model of manifest.models) refuseRepeats([...model.entities, ...model.dimensions], 'name', problems);
  return manifest;
}

/** As in dbt, a disabled definition may share its name with the one that replaces it. */
function refuseRepeats(definitions: readonly Named[], kind: string, problems: Problems): void {
  const seen = new Map<string, Named>();
  for (const definition of definitions.filter(({ name, flaw }) => name && !flaw)) {
    const { name, place } = definition;
    const earlier = seen.get(name.toLowerCase());
    if (earlier) problems.add(place, `The ${kind} "${name}" is already defined at ${describePlace(earlier.place)}.`);
    else seen.set(name.toLowerCase(), definition);
  }
}
