import type { Place } from '../../diagnostics/place.js';
import type { Problems } from '../../diagnostics/problems.js';
import type { Entry, YamlValue } from '../yaml-value.js';
import { type Setting, settingsOf } from './config.js';
import type { YamlRenderer } from './yaml-data.js';

/** Settings whose value is a map, which without a `+` look like a folder. */
const MAP_SETTINGS =
  /^(column_types|meta|docs|persist_docs|quoting|options|grants|contract|freshness|(pre|post)[-_]hook)$/;

/** The settings of dbt_project.yml for one kind of node, folder by folder. */
export class ConfigTree {
  readonly #place: Place | undefined;
  readonly #settings: readonly Setting[];
  readonly #children = new Map<string, ConfigTree>();
  #isUsed = false;

  constructor(entries: readonly Entry[], renderer: YamlRenderer, problems: Problems, place?: Place) {
    const isFolder = ({ key, value }: Entry): boolean => {
      const isSetting = key.text.startsWith('+') || (MAP_SETTINGS.test(key.text) && !hasMarkedSettings(value));
      return !isSetting && (value.isMap || !value.isGiven);
    };
    this.#place = entries.length > 0 ? place : undefined;
    this.#settings = settingsOf(
      entries.filter((entry) => !isFolder(entry)),
      renderer,
      problems,
    );
    for (const { key, value } of entries.filter(isFolder))
      this.#children.set(key.text, new ConfigTree(value.entries(), renderer, problems, key.placeOf()));
  }

  /** From the widest to the nearest. */
  settingsFor([first, ...rest]: readonly string[]): Setting[] {
    this.#isUsed = true;
    const child = first === undefined ? undefined : this.#children.get(first);
    return [...this.#settings, ...(child?.settingsFor(rest) ?? [])];
  }

  noteUnused(problems: Problems): void {
    for (const [name, child] of this.#children) {
      if (child.#isUsed) child.noteUnused(problems);
      else if (child.#place)
        problems.note(child.#place, `the settings under "${name}" apply to nothing in the project.`);
    }
  }
}

function hasMarkedSettings(value: YamlValue): boolean {
  return value.isMap && value.entries().some(({ key }) => key.text.startsWith('+') || key.text === 'materialized');
}
