import { statSync } from 'node:fs';
import { basename, extname, resolve } from 'node:path';
import { suggest } from '../diagnostics/nearest-name.js';
import { type Place, startOfFile } from '../diagnostics/place.js';
import type { Problems } from '../diagnostics/problems.js';
import { parseTemplate, type Template } from './model-template.js';
import type { FileOptions, Properties, SourceTable } from './properties.js';
import { readSourceFile } from './source-files.js';

interface Named {
  /** `name` for a seed or model, `source.table` for a source. */
  readonly name: string;
  readonly source?: string;
  readonly table: string;
  readonly place: Place;
}

export interface DataFile extends Named {
  readonly kind: 'file';
  readonly path: string;
  readonly format: 'csv' | 'json' | 'parquet';
  readonly options: FileOptions;
}

export interface Model extends Named {
  readonly kind: 'model';
  readonly template: Template;
}

/** It keeps its name, so that what reads it is skipped without a second complaint. */
interface Broken extends Named {
  readonly kind: 'broken';
}

/** Anything that a model or a fact can read. */
export type Relation = DataFile | Model | Broken;

const FORMATS = new Map<string, DataFile['format']>([
  ['.csv', 'csv'],
  ['.tsv', 'csv'],
  ['.json', 'json'],
  ['.jsonl', 'json'],
  ['.ndjson', 'json'],
  ['.parquet', 'parquet'],
]);
const OTHER_DATA = /\.(xlsx?|ods|gz|zip|zst)$/i;
const READABLE = `Files can be ${[...FORMATS.keys()].join(', ')}.`;

function namedAfter(path: string): Named {
  // macOS may store an accent as a separate character, which would not equal the name typed in YAML.
  const name = basename(path, extname(path)).normalize();
  return { name, table: name, place: startOfFile(path) };
}

export function readModel(directory: string, path: string, problems: Problems): Relation {
  const file = readSourceFile(directory, path, problems);
  const template = file && parseTemplate(file, problems);
  return template ? { ...namedAfter(path), kind: 'model', template } : { ...namedAfter(path), kind: 'broken' };
}

export function readSeeds(paths: readonly string[], configured: Properties['seeds'], problems: Problems): Relation[] {
  const seeds = paths.flatMap((path): Relation[] => {
    const named = namedAfter(path);
    const format = FORMATS.get(extname(path).toLowerCase());
    const options = configured.find(({ name }) => name.text === named.name)?.options ?? {};
    if (format) return [{ ...named, kind: 'file', path, format, options }];
    if (!OTHER_DATA.test(path)) return [];
    problems.add(named.place, `${extname(path)} seeds are not supported yet.`, READABLE);
    return [{ ...named, kind: 'broken' }];
  });
  const names = seeds.map((seed) => seed.name);
  for (const { name } of configured) {
    if (!names.includes(name.text))
      problems.add(name.placeOf(), `Unknown seed "${name.text}".`, suggest(name.text, names));
  }
  return seeds;
}

export function locateSource(
  directory: string,
  table: SourceTable,
  seeds: readonly Relation[],
  problems: Problems,
): Relation {
  const { source, name, location, options } = table;
  const named: Named = { name: `${source}.${name.text}`, source, table: name.text, place: name.placeOf() };
  if (!location) {
    // dbt projects often declare their seeds as sources.
    const seed = seeds.find((candidate) => candidate.name === name.text);
    if (seed) return { ...seed, ...named };
    problems.add(named.place, `Source "${named.name}" needs an "external_location": the path of its file.`);
    return { ...named, kind: 'broken' };
  }
  const format = FORMATS.get(extname(location.text).toLowerCase());
  if (format && statSync(resolve(directory, location.text), { throwIfNoEntry: false })?.isFile()) {
    return { ...named, kind: 'file', path: location.text, format, options };
  }
  if (format && !/\*|:\/\//.test(location.text)) {
    problems.add(location.placeOf(), `There is no file "${location.text}".`, 'Paths start from the project folder.');
  } else {
    const message = `The location "${location.text}" is not supported yet: a source is one local file.`;
    problems.add(location.placeOf(), message, READABLE);
  }
  return { ...named, kind: 'broken' };
}
