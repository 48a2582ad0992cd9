import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import type { Ignore } from 'ignore';
import type { Environment } from '../../dbt/host.js';
import { MacroLibrary } from '../../dbt/macros.js';
import { reported } from '../../dbt/reported.js';
import { MetricubeError } from '../../diagnostics/metricube-error.js';
import type { Located } from '../../diagnostics/place.js';
import { Problems } from '../../diagnostics/problems.js';
import { print } from '../../jinja/print.js';
import { Dict, type Value } from '../../jinja/values.js';
import { listFiles, readSourceFile } from '../source-files.js';
import { parseYaml } from '../yaml-value.js';
import { chooseProfile, type ProfileChoice } from './choose-profile.js';
import { DbtProject, type Folders } from './dbt-project.js';
import { type Profile, SECRET_NAME } from './profile.js';
import { installedPackages, macroFolders, readDocs, readMacros } from './read-macros.js';
import { dataOf, YamlRenderer } from './yaml-data.js';

export interface ProjectOptions extends ProfileChoice {
  /** Values for `var()`, which win over those of dbt_project.yml: an object, or its text in YAML. */
  readonly vars?: string | Readonly<Record<string, unknown>> | undefined;
  /** Builds incremental models from nothing. */
  readonly fullRefresh?: boolean | undefined;
}

/** All that is needed to read a project's seeds, sources, models and tests. */
export interface SetUp {
  readonly directory: string;
  readonly problems: Problems;
  readonly project: DbtProject;
  readonly profile: Profile;
  readonly timezone: Located | undefined;
  readonly folders: Folders;
  readonly environment: Environment;
  readonly renderer: YamlRenderer;
  /** The files below some folders, less those that .dbtignore lists. */
  filesIn(folders: readonly string[]): string[];
}

/** Each step can use what the steps before it have read: variables, then the profile, then macros. */
export function readSetUp(
  directory: string,
  options: ProjectOptions,
  ownZone: Located | undefined,
  problems: Problems,
): SetUp {
  const project = new DbtProject(directory, problems);
  project.noteOtherKeys();
  const bare: Environment = {
    macros: new MacroLibrary(project.name),
    target: new Dict(),
    vars: new Map([...project.vars(), ...givenVars(options.vars)]),
    docs: new Map(),
    fullRefresh: options.fullRefresh ?? false,
    timezone: 'UTC',
    startedAt: Date.now(),
    invocationId: randomUUID(),
    onEnvVar: (name, value) => (SECRET_NAME.test(name) ? problems.hide(value) : undefined),
  };
  const profile = chooseProfile(directory, project, options, new YamlRenderer(bare, problems), problems);
  const profileZone = profile.settings.find(({ name }) => name.text.toLowerCase() === 'timezone')?.value;
  if (ownZone && profileZone && ownZone.text !== profileZone.text)
    problems.note(profileZone.placeOf(), 'the timezone of metricube.yml is used instead.');
  const timezone = ownZone ?? profileZone;
  const withTarget = { ...bare, target: targetOf(profile), timezone: timezone?.text ?? 'UTC' };

  const early = new YamlRenderer(withTarget, problems);
  const folders = project.folders(early);
  const ignored = readIgnored(directory, problems);
  const filesIn = (paths: readonly string[]): string[] =>
    [...new Set(paths.flatMap((folder) => listFiles(directory, folder)))].filter(
      (path) => path.startsWith('..') || !ignored?.ignores(path),
    );
  const own = readMacros(directory, filesIn(macroFolders(folders)), problems, true);
  const packages = installedPackages(directory, folders, early, problems).set(project.name, () => own);
  const macros = new MacroLibrary(project.name, packages, project.searchOrders(early));
  const environment = { ...withTarget, macros, docs: readDocs(directory, filesIn(folders.docs), problems) };
  return {
    directory,
    problems,
    project,
    profile,
    timezone,
    folders,
    environment,
    renderer: new YamlRenderer(environment, problems),
    filesIn,
  };
}

function givenVars(given: ProjectOptions['vars']): [string, Value][] {
  if (given === undefined) return [];
  const problems = new Problems();
  const root = parseYaml({ path: 'vars', text: typeof given === 'string' ? given : JSON.stringify(given) }, problems);
  const data = root && reported(problems, root.place, () => dataOf(root));
  if (data instanceof Dict) return data.entries().map(([name, value]) => [print(name), value]);
  throw new MetricubeError(
    'INVALID_ARGUMENT',
    'Variables must be a map in YAML, as in "{start: 2024-01-01}".',
    problems.first?.message,
  );
}

/** Only what describes the target. Its secrets are not for templates. */
function targetOf({ name, target, database, schema, file, threads, externalRoot }: Profile): Dict {
  const names = {
    name: target,
    target_name: target,
    profile_name: name ?? null,
    type: 'duckdb',
    schema,
    database: database ?? null,
  };
  return new Dict(
    Object.entries({
      ...names,
      path: file?.text ?? ':memory:',
      threads: BigInt(threads ?? 1),
      external_root: externalRoot ?? '.',
    }),
  );
}

function readIgnored(directory: string, problems: Problems): Ignore | undefined {
  const file = existsSync(join(directory, '.dbtignore')) && readSourceFile(directory, '.dbtignore', problems);
  return file ? createRequire(import.meta.url)('ignore')().add(file.text) : undefined;
}
