import { reported } from '../../dbt/reported.js';
import { suggest } from '../../diagnostics/nearest-name.js';
import { type Located, locatedAt, type Place } from '../../diagnostics/place.js';
import type { Problems } from '../../diagnostics/problems.js';
import { print } from '../../jinja/print.js';
import { copyOf, Dict, isThing, itemsOf, kindOf, Undefined, type Value } from '../../jinja/values.js';
import { type Entry, notApplied, type YamlValue } from '../yaml-value.js';
import { dataOf, type YamlRenderer } from './yaml-data.js';

export interface Setting {
  readonly name: string;
  readonly value: Value;
  readonly place: Place;
  readonly yaml?: YamlValue;
  /** True of what stands under `meta`, where any name is allowed. */
  readonly isFree?: boolean;
}

/** Stands for a value whose mistake has been reported. */
const UNREADABLE = new Undefined();
const HOOKS = ['pre_hook', 'post_hook'];
const ADDED_UP = ['tags', ...HOOKS];
const MERGED = ['meta', 'column_types', 'freshness'];
/** They change no row and no number. */
const HARMLESS =
  'enabled tags meta docs persist_docs group access quoting quote_columns static_analysis event_time'.split(' ');

export function settingName(written: string): string {
  return written.replace(/^\+\s*/, '').replace(/^(pre|post)-hook$/, '$1_hook');
}

/** A hook is rendered only when it runs. */
export function settingsOf(entries: readonly Entry[], renderer: YamlRenderer, problems: Problems): Setting[] {
  return entries.map(({ key, value: yaml }) => {
    const name = settingName(key.text);
    const isLate = [...HOOKS, 'loaded_at_query', 'sql_header'].includes(name);
    const value = isLate ? reported(problems, yaml.place, () => dataOf(yaml)) : renderer.data(yaml);
    const place = yaml.isMap || yaml.isList ? key.placeOf() : (yaml.text() ?? key).placeOf();
    return { name, value: value === undefined ? UNREADABLE : value, place, yaml };
  });
}

/**
 * A node's settings from all the places that give them.
 * A later one wins. Asking for the wrong type records a problem.
 */
export class Config {
  readonly #settings: readonly Setting[];
  readonly #problems: Problems;

  constructor(settings: readonly Setting[], problems: Problems) {
    this.#settings = settings;
    this.#problems = problems;
  }

  /** The one that counts, unless it is none. */
  setting(name: string): Setting | undefined {
    const last = this.#settings.findLast((setting) => setting.name === name);
    return last?.value === null || last?.value instanceof Undefined ? undefined : last;
  }

  isUnreadable(name: string): boolean {
    return this.#layers(name).at(-1)?.value === UNREADABLE;
  }

  /** As templates see it. */
  get(name: string): Value | undefined {
    if (ADDED_UP.includes(name)) return this.texts(name).map(({ text }) => text);
    const value = this.setting(name)?.value;
    if (!MERGED.includes(name) || !(value instanceof Dict)) return value === undefined ? undefined : copyOf(value);
    return copyOf(new Dict(this.#layers(name).flatMap((it) => (it.value instanceof Dict ? it.value.entries() : []))));
  }

  asDict(): Dict {
    const unset = ['schema', 'alias', 'database', 'unique_key', 'full_refresh', 'incremental_strategy', 'where'];
    const names = new Set(['tags', ...unset, ...this.#settings.map(({ name }) => name)]);
    const set = [...names].map((name): [Value, Value] => [name, this.get(name) ?? null]);
    return new Dict([['enabled', true], ['meta', new Dict()], ...set]);
  }

  text(name: string): Located | undefined {
    const setting = this.setting(name);
    return setting && this.#one(setting, setting.value, setting.place);
  }

  flag(name: string): boolean | undefined {
    const choice = this.choice(name, ['true', 'false']);
    return choice && choice === 'true';
  }

  choice<Choice extends string>(name: string, choices: readonly Choice[]): Choice | undefined {
    const given = this.text(name);
    const choice = choices.find((it) => it === given?.text.trim().toLowerCase());
    if (!given || choice) return choice;
    return this.#problems.add(
      given.placeOf(),
      `"${given.text}" is not supported for "${name}".`,
      suggest(given.text, choices),
    );
  }

  /** One value or a list. Tags and hooks add up over all the places that give them. */
  texts(name: string): Located[] {
    return (ADDED_UP.includes(name) ? this.#layers(name) : [this.setting(name) ?? []].flat()).flatMap((setting) => {
      const { value, yaml, place } = setting;
      const isList = Array.isArray(value) || (isThing(value) && value.items);
      return (isList ? itemsOf(value) : value === null || value instanceof Undefined ? [] : [value]).flatMap(
        (item, index) => {
          const text = item instanceof Dict && HOOKS.includes(name) ? (item.get('sql') ?? '') : item;
          return this.#one(setting, text, (yaml?.isList && yaml.list()[index]?.place) || place) ?? [];
        },
      );
    });
  }

  entries(name: string): { key: Located; value: Located }[] {
    const entries = new Map<string, { key: Located; value: Located }>();
    for (const setting of MERGED.includes(name) ? this.#layers(name) : [this.setting(name) ?? []].flat()) {
      const { value: dict, yaml, place } = setting;
      if (!(dict instanceof Dict)) {
        if (dict !== null && dict !== UNREADABLE)
          this.#problems.add(place, `Expected a map of keys and values for "${name}".`);
        continue;
      }
      for (const [index, [key, item]] of dict.entries().entries()) {
        const written = yaml?.isMap ? yaml.entries()[index] : undefined;
        const value = this.#one(
          setting,
          Array.isArray(item) ? item.map(print).join(', ') : item,
          written?.value.place ?? place,
        );
        const named = written?.key ?? locatedAt(place, print(key));
        if (value) entries.set(named.text, { key: named, value });
      }
    }
    return [...entries.values()];
  }

  /** Names each setting that is not `known`. One that would have changed the rows is `refused`. */
  checkNames(known: readonly string[], refused: readonly string[] = []): void {
    for (const { name, place, isFree } of this.#settings) {
      if (known.includes(name) || HARMLESS.includes(name) || !this.setting(name)) continue;
      if (refused.includes(name)) this.#problems.add(place, `The config "${name}" is not supported.`);
      else if (!isFree) this.#problems.note(place, notApplied(name, known));
    }
  }

  #layers(name: string): Setting[] {
    return this.#settings.filter((setting) => setting.name === name);
  }

  #one({ name }: Setting, value: Value, place: Place): Located | undefined {
    const isOne = typeof value !== 'function' && (typeof value !== 'object' || (isThing(value) && value.text));
    if (isOne) return locatedAt(place, print(value));
    return this.#problems.add(place, `Expected one value for "${name}", and found a ${kindOf(value)}.`);
  }
}
