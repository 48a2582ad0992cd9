import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { MetricubeError } from '../diagnostics/metricube-error.js';
import type { Located } from '../diagnostics/place.js';
import type { Problems } from '../diagnostics/problems.js';
import { DBT_PROJECT } from './dbt/dbt-project.js';
import { SEMANTIC } from './dbt/properties.js';
import { readNodes } from './dbt/read-nodes.js';
import { type ProjectOptions, readSetUp, type SetUp } from './dbt/set-up.js';
import { type Definitions, readDefinitions } from './definitions.js';
import type { DataTest, Relation } from './relations.js';
import { readSettings, type Settings } from './settings.js';
import { listFiles, readYamlFile } from './source-files.js';
import type { YamlValue } from './yaml-value.js';

/** A project's files, before its templates are read. */
export interface ProjectFiles {
  readonly setUp: SetUp;
  readonly settings: Settings;
  /** Where facts and metrics are defined. */
  readonly metricsFolder: string;
  readonly propertyFiles: readonly YamlValue[];
  readonly metricFiles: readonly YamlValue[];
  /** False where a YAML file could not be parsed. A name that seems unknown may then be defined in it. */
  readonly isComplete: boolean;
}

export interface Project extends ProjectFiles, Definitions {
  readonly relations: readonly Relation[];
  readonly dataTests: readonly DataTest[];
  readonly hooks: { readonly start: readonly Located[]; readonly end: readonly Located[] };
}

const YAML = /\.ya?ml$/i;

export function readProjectFiles(directory: string, options: ProjectOptions, problems: Problems): ProjectFiles {
  if (
    !existsSync(join(directory, DBT_PROJECT)) &&
    ['seeds', 'models', 'metrics'].every((it) => listFiles(directory, it).length === 0)
  ) {
    const hint = `A project is a folder with a ${DBT_PROJECT}, or with files in seeds/, models/ or metrics/.`;
    throw new MetricubeError('INVALID_PROJECT', `There is no project in ${directory}.`, hint);
  }
  let isComplete = true;
  const readYaml = (paths: readonly string[], isDbts = false): YamlValue[] =>
    paths
      .filter((path) => YAML.test(path))
      .flatMap((path) => {
        const root = readYamlFile(directory, path, problems, isDbts);
        if (!root) isComplete = false;
        return root ?? [];
      });

  const own = readSettings(directory, problems);
  const setUp = readSetUp(directory, options, own.timezone, problems);

  const { models, seeds, snapshots, tests, macros } = setUp.folders;
  const dbtsFolders = [...models, ...seeds, ...snapshots, ...tests, ...macros];
  // dbt would take our definitions for its own, and fail on them.
  const metricsFolder = dbtsFolders.includes('metrics') ? 'metricube' : 'metrics';
  const propertyFiles = readYaml(setUp.filesIn(dbtsFolders), setUp.project.exists);
  const metricFiles = readYaml(listFiles(directory, metricsFolder));
  return {
    setUp,
    settings: { ...own, timezone: setUp.timezone },
    metricsFolder,
    propertyFiles,
    metricFiles,
    isComplete,
  };
}

export function loadProject(directory: string, options: ProjectOptions, problems: Problems): Project {
  const files = readProjectFiles(directory, options, problems);
  const { setUp, propertyFiles, metricFiles, metricsFolder } = files;
  const { relations, tests } = readNodes(setUp, propertyFiles);
  const definitions = metricFiles.map(readDefinitions);
  const semantic = propertyFiles.flatMap((root) => SEMANTIC.map((key) => root.get(key))).find((it) => it.isGiven);
  if (semantic)
    problems.note(
      semantic.place,
      `dbt's semantic models and metrics are not read. "metricube import" writes them to ${metricsFolder}/.`,
    );
  return {
    ...files,
    relations,
    dataTests: tests,
    hooks: {
      start: setUp.project.hooks('on-run-start', setUp.renderer),
      end: setUp.project.hooks('on-run-end', setUp.renderer),
    },
    facts: definitions.flatMap((file) => file.facts),
    metrics: definitions.flatMap((file) => file.metrics),
    metricTests: definitions.flatMap((file) => file.metricTests),
  };
}
