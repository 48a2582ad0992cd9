import { existsSync } from 'node:fs';
import { isAbsolute, join, posix, relative } from 'node:path';
import { reported } from '../../dbt/reported.js';
import type { Located } from '../../diagnostics/place.js';
import type { Problems } from '../../diagnostics/problems.js';
import { Dict, type Value } from '../../jinja/values.js';
import { readYamlFile } from '../source-files.js';
import type { YamlValue } from '../yaml-value.js';
import { Config, settingsOf } from './config.js';
import { ConfigTree } from './config-tree.js';
import { dataOf, type YamlRenderer } from './yaml-data.js';

export const DBT_PROJECT = 'dbt_project.yml';

export type Folders = Readonly<
  Record<'models' | 'seeds' | 'tests' | 'macros' | 'snapshots' | 'docs' | 'packages', readonly string[]>
>;

/** What dbt_project.yml says, or the defaults where there is none. */
export class DbtProject {
  readonly #root: YamlValue | undefined;
  readonly #directory: string;
  readonly #problems: Problems;

  constructor(directory: string, problems: Problems, path = DBT_PROJECT) {
    this.#directory = directory;
    this.#problems = problems;
    if (!existsSync(join(directory, path))) return;
    this.#root = readYamlFile(directory, path, problems, true);
    // Without its paths, nothing else can be checked.
    if (!this.#root) problems.throwIfAny();
  }

  get exists(): boolean {
    return this.#root !== undefined;
  }

  get name(): string {
    return this.#root?.get('name').required('A dbt project')?.text ?? 'project';
  }

  profile(renderer: YamlRenderer): Located | undefined {
    return this.#root && renderer.text(this.#root.get('profile'));
  }

  /** Those under the project's own name win over the others. */
  vars(): Map<string, Value> {
    const written = this.#root?.get('vars');
    const all = written?.isMap && reported(this.#problems, written.place, () => dataOf(written));
    if (!(all instanceof Dict)) return new Map();
    const own = all.get(this.name);
    return new Map(
      [...all.entries(), ...(own instanceof Dict ? own.entries() : [])].map(([key, value]) => [String(key), value]),
    );
  }

  folders(renderer: YamlRenderer): Folders {
    const read = (fallback: readonly string[], ...keys: string[]): readonly string[] => {
      const given = keys.map((key) => this.#root?.get(key)).find((value) => value?.isGiven);
      const paths = given
        ? renderer.texts(given).map(({ text }) => (isAbsolute(text) ? relative(this.#directory, text) : text))
        : fallback;
      return paths.map((path) => posix.join(path.replaceAll('\\', '/'), '.'));
    };
    const folders = {
      models: read(['models'], 'model-paths', 'source-paths'),
      seeds: read(['seeds'], 'seed-paths', 'data-paths'),
      tests: read(['tests'], 'test-paths'),
      macros: read(['macros'], 'macro-paths'),
      snapshots: read(['snapshots'], 'snapshot-paths'),
    };
    const docs = read([...Object.values(folders).flat(), ...read(['analyses'], 'analysis-paths')], 'docs-paths');
    return { ...folders, docs, packages: read(['dbt_packages'], 'packages-install-path') };
  }

  configTree(renderer: YamlRenderer, ...keys: string[]): ConfigTree {
    return new ConfigTree(
      keys.flatMap((key) => this.#root?.get(key).entries() ?? []),
      renderer,
      this.#problems,
    );
  }

  hooks(key: 'on-run-start' | 'on-run-end', renderer: YamlRenderer): Located[] {
    const entries = (this.#root?.entries() ?? []).filter((entry) => entry.key.text === key);
    const asHooks = entries.map((entry) => ({ ...entry, key: { ...entry.key, text: 'pre_hook' } }));
    return new Config(settingsOf(asHooks, renderer, this.#problems), this.#problems).texts('pre_hook');
  }

  searchOrders(renderer: YamlRenderer): Map<string, string[]> {
    const rules = this.#root?.get('dispatch').list() ?? [];
    return new Map(
      rules.map((rule) => [
        rule.get('macro_namespace').text()?.text ?? '',
        renderer.texts(rule.get('search_order')).map(({ text }) => text),
      ]),
    );
  }

  /** The keys that hold settings for dbt's own metrics. */
  semanticSettings(): Located[] {
    return (this.#root?.entries() ?? []).flatMap(({ key, value }) =>
      /^(metrics|semantic-models)$/.test(key.text) && value.isGiven ? key : [],
    );
  }

  noteOtherKeys(): void {
    this.#root?.known(READ, HARMLESS);
  }
}

const READ =
  `name profile vars models seeds sources snapshots tests data_tests dispatch on-run-start on-run-end model-paths source-paths
  seed-paths data-paths test-paths macro-paths snapshot-paths analysis-paths docs-paths packages-install-path`.split(
    /\s+/,
  );
/** They steer dbt's own program, and no model. */
const HARMLESS =
  `version config-version require-dbt-version target-path log-path clean-targets asset-paths dbt-cloud query-comment
  quoting flags restrict-access saved-queries exposures`.split(/\s+/);
