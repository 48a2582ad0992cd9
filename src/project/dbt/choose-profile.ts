import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { MetricubeError } from '../../diagnostics/metricube-error.js';
import { suggest } from '../../diagnostics/nearest-name.js';
import { startOfFile } from '../../diagnostics/place.js';
import type { Problems } from '../../diagnostics/problems.js';
import { readYamlFile } from '../source-files.js';
import type { Entry } from '../yaml-value.js';
import { DBT_PROJECT, type DbtProject } from './dbt-project.js';
import { type Profile, readOutput } from './profile.js';
import type { YamlRenderer } from './yaml-data.js';

export interface ProfileChoice {
  readonly target?: string | undefined;
  readonly profilesDir?: string | undefined;
}

/** Finds profiles.yml, and in it the project's profile and target. */
export function chooseProfile(
  directory: string,
  project: DbtProject,
  choice: ProfileChoice,
  renderer: YamlRenderer,
  problems: Problems,
): Profile {
  const wanted = choice.target ?? process.env.DBT_TARGET;
  const defaults = {
    target: wanted ?? 'dev',
    database: project.exists ? 'memory' : undefined,
    schema: 'main',
    attachments: [],
    extensions: [],
    settings: [],
    secrets: [],
  };
  const found = findProfile(directory, project, choice.profilesDir ?? process.env.DBT_PROFILES_DIR, renderer, problems);
  if (!found) return defaults;
  const [name, profile] = [found.key.text, found.value];

  const target = wanted ?? renderer.text(profile.get('target'))?.text ?? 'default';
  const outputs = profile.get('outputs');
  const output = outputs.get(target);
  if (!output.isGiven) {
    problems.add(
      outputs.place,
      `The profile has no target "${target}".`,
      suggest(
        target,
        outputs.entries().map(({ key }) => key.text),
      ),
    );
    problems.throwIfAny();
  }
  const type = renderer.text(output.get('type'));
  if (type?.text === 'duckdb') return { name, target, ...readOutput(output, renderer, problems) };
  problems.note(
    type?.placeOf() ?? output.place,
    `target "${target}" is not of type duckdb, so only its name is used. Models run on DuckDB.`,
  );
  return { ...defaults, name, target };
}

function findProfile(
  directory: string,
  project: DbtProject,
  folder: string | undefined,
  renderer: YamlRenderer,
  problems: Problems,
): Entry | undefined {
  const places = folder
    ? [resolve(folder, 'profiles.yml')]
    : ['profiles.yml', ...(project.exists ? [join(homedir(), '.dbt', 'profiles.yml')] : [])];
  const path = places.find((it) => existsSync(resolve(directory, it)));
  if (folder && !path) throw new MetricubeError('INVALID_ARGUMENT', `There is no profiles.yml in ${folder}.`);
  const root = path === undefined ? undefined : readYamlFile(directory, path, problems, true);
  if (path && !root) problems.throwIfAny();
  const profiles = root?.entries().filter(({ key }) => key.text !== 'config') ?? [];
  const name = project.profile(renderer);
  const found = profiles.find(({ key }) => (name ? key.text === name.text : profiles.length === 1));
  if (found || (!root && !project.exists)) return found;
  // Another project's profiles in the home folder are no mistake.
  if (root && path === places[0]) {
    const hint = name
      ? suggest(
          name.text,
          profiles.map(({ key }) => key.text),
        )
      : `Name one with "profile" in ${DBT_PROJECT}.`;
    return problems.add(
      name?.placeOf() ?? root.place,
      name ? `${path} has no profile "${name.text}".` : 'Expected one profile.',
      hint,
    );
  }
  return problems.note(
    name?.placeOf() ?? startOfFile(DBT_PROJECT),
    'no profile was found, so sources can only be seeds and files.',
  );
}
