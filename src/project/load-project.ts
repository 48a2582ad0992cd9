import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { MetricubeError } from '../diagnostics/metricube-error.js';
import { startOfFile } from '../diagnostics/place.js';
import type { Problems } from '../diagnostics/problems.js';
import { type Definitions, readDefinitions } from './definitions.js';
import { readProperties } from './properties.js';
import { locateSource, type Relation, readModel, readSeeds } from './relations.js';
import { readSettings, type Settings } from './settings.js';
import { listFiles, readSourceFile } from './source-files.js';
import { parseYaml, type YamlValue } from './yaml-value.js';

export interface Project extends Definitions {
  readonly directory: string;
  readonly settings: Settings;
  readonly relations: readonly Relation[];
  /** False where a YAML file could not be parsed. A name that seems unknown may then be defined in it. */
  readonly isComplete: boolean;
}

const YAML = /\.ya?ml$/i;

export function loadProject(directory: string, problems: Problems): Project {
  const seedFiles = listFiles(directory, 'seeds');
  const modelFiles = listFiles(directory, 'models');
  const metricFiles = listFiles(directory, 'metrics');
  if (seedFiles.length + modelFiles.length + metricFiles.length === 0) {
    const hint = 'A project is a folder with files in seeds/, models/ or metrics/.';
    throw new MetricubeError('INVALID_PROJECT', `There is no project in ${directory}.`, hint);
  }

  let isComplete = true;
  const readYaml = (paths: readonly string[]): YamlValue[] =>
    paths
      .filter((path) => YAML.test(path))
      .flatMap((path) => {
        const file = readSourceFile(directory, path, problems);
        const root = file && parseYaml(file, problems);
        if (!root) isComplete = false;
        return root ?? [];
      });

  const settingsFiles = ['metricube.yml', 'metricube.yaml'].filter((path) => existsSync(join(directory, path)));
  const [settings = {}] = readYaml(settingsFiles).map(readSettings);
  if (settingsFiles.length > 1) {
    problems.add(startOfFile('metricube.yaml'), 'The project also has a metricube.yml.', 'Keep only one of them.');
  }
  if (existsSync(join(directory, 'dbt_project.yml'))) {
    problems.notes.push('dbt_project.yml is not supported yet: its paths, vars and configs were not applied.');
  }

  const properties = readYaml([...seedFiles, ...modelFiles]).map((root) => readProperties(root, problems));
  const seeds = readSeeds(
    seedFiles,
    properties.flatMap((file) => file.seeds),
    problems,
  );
  const sources = properties.flatMap((file) => file.sources).map((it) => locateSource(directory, it, seeds, problems));
  const models = modelFiles.filter((path) => /\.sql$/i.test(path)).map((path) => readModel(directory, path, problems));
  const definitions = readYaml(metricFiles).map(readDefinitions);
  return {
    directory,
    settings,
    relations: [...seeds, ...sources, ...models],
    facts: definitions.flatMap((file) => file.facts),
    metrics: definitions.flatMap((file) => file.metrics),
    isComplete,
  };
}
