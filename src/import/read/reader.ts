import { suggest } from '../../diagnostics/nearest-name.js';
import { type Located, locatedAt } from '../../diagnostics/place.js';
import type { Problems } from '../../diagnostics/problems.js';
import { oneOf } from '../../project/choices.js';
import type { YamlValue } from '../../project/yaml-value.js';
import { identifier } from '../../sql/sql.js';
import { attempt, type Findings, LeftOut } from '../findings.js';
import { type Filter, parseFilter } from './filter.js';
import type { Named } from './manifest.js';

export interface Reading {
  render(text: Located): string | undefined;
  readonly problems: Problems;
  readonly findings: Findings;
  /** All the SQL that was read, to be parsed in one go. */
  readonly sql: Located[];
}

const NOTES = ['meta', 'tags', 'group'];
const SHARED_KEYS = ['name', 'label', 'description', 'config', ...NOTES];

/** Reads one definition. Mistakes become problems, and the first thing that cannot be carried over is its flaw. */
export class Reader {
  readonly reading: Reading;
  /** Such as `metric "revenue"`. */
  readonly what: string;
  readonly name: Located;
  readonly #value: YamlValue;
  #flaw: LeftOut | undefined;

  /** `defaultName` is for a definition that takes its name from what holds it. */
  constructor(reading: Reading, kind: string, value: YamlValue, defaultName?: Located) {
    this.reading = reading;
    this.#value = value;
    const written = value.isMap || !defaultName ? value.get('name') : undefined;
    const name = defaultName
      ? ((written && this.text(written)) ?? defaultName)
      : written && this.#render(written.required(`Each ${kind}`));
    this.name = name ?? locatedAt(value.place, '');
    this.what = `${kind} "${this.name.text}"`;
  }

  /** Call it last, once all flaws are known. */
  named(): Named {
    const [label, description] = ['label', 'description'].map((key) =>
      this.#value.isMap ? this.text(this.#value.get(key))?.text.trim() || undefined : undefined,
    );
    return { name: this.name.text, place: this.name.placeOf(), label, description, flaw: this.#flaw };
  }

  refuse(flaw: LeftOut): undefined {
    this.#flaw ??= flaw;
  }

  /** The definition's own keys, beside those that all definitions share. */
  own<Key extends string>(keys: readonly Key[]): Record<Key, YamlValue> {
    this.config(this.#value);
    return this.keys(this.#value, keys, SHARED_KEYS);
  }

  /** An unknown key could change what the definition means, so the definition is not guessed at. */
  keys<Key extends string>(
    map: YamlValue,
    keys: readonly Key[],
    others: readonly string[] = [],
  ): Record<Key, YamlValue> {
    const known = [...keys, ...others];
    for (const { key } of map.entries()) {
      if (known.includes(key.text)) continue;
      const why = `The key "${key.text}" is unknown here. ${suggest(key.text, known) ?? ''}`.trim();
      this.reading.findings.leftOut(key.placeOf(), this.what, why);
      this.refuse(new LeftOut(why, key.placeOf()));
    }
    return Object.fromEntries(keys.map((key) => [key, map.get(key)])) as Record<Key, YamlValue>;
  }

  config(owner: YamlValue): void {
    const config = owner.get('config');
    this.enabled(config);
    const notes = owner.entries().filter(({ key }) => NOTES.includes(key.text));
    for (const { key } of [...notes, ...config.entries()]) {
      if (key.text === 'enabled') continue;
      const why = 'Settings such as meta, tags and groups have no counterpart here.';
      this.reading.findings.leftOut(key.placeOf(), `"${key.text}" of ${this.what}`, why);
    }
  }

  enabled(map: YamlValue): void {
    const enabled = map.get('enabled');
    if (this.flag(enabled) === false) this.refuse(new LeftOut('It is disabled in dbt.', enabled.place));
  }

  text(value: YamlValue): Located | undefined {
    return this.#render(value.text());
  }

  /** A missing value is reported and reads as empty, since nothing is translated once there is a problem. */
  required(value: YamlValue): Located {
    return this.#render(value.required(`The ${this.what}`)) ?? locatedAt(value.place, '');
  }

  choice<Choice extends string>(
    written: Located | undefined,
    key: string,
    choices: readonly Choice[],
  ): Choice | undefined {
    return oneOf(written?.text ? written : undefined, key, choices, this.reading.problems);
  }

  flag(value: YamlValue): boolean | undefined {
    const written = this.text(value);
    if (!written) return undefined;
    // dbt reads YAML 1.1.
    if (/^(true|yes|on)$/i.test(written.text)) return true;
    if (/^(false|no|off)$/i.test(written.text)) return false;
    return this.reading.problems.add(value.place, `Expected true or false, not "${written.text}".`);
  }

  number(value: YamlValue): number | undefined {
    const written = this.text(value);
    if (!written) return undefined;
    if (/^[+-]?\d{1,15}(\.\d+)?$/.test(written.text)) return Number(written.text);
    return this.reading.problems.add(value.place, `Expected a number, not "${written.text}".`);
  }

  /** Without SQL of its own, a definition reads a column. */
  sql(written: Located | undefined, column = this.name): Located {
    const sql =
      written ?? (/^[a-z_]\w*$/i.test(column.text) ? column : { ...column, text: identifier(column.text).text });
    this.reading.sql.push(sql);
    return sql;
  }

  filters(value: YamlValue): Filter[] {
    return value
      .oneOrMore()
      .flatMap((item) => item.text() ?? [])
      .flatMap((written) => {
        const filter = attempt(() => parseFilter(written));
        if (filter instanceof LeftOut) return this.refuse(filter) ?? [];
        if (!filter.sql.text.trim()) return [];
        this.sql(filter.sql);
        return filter;
      });
  }

  #render(written: Located | undefined): Located | undefined {
    if (!written || !/\{[{%#]/.test(written.text)) return written;
    const text = this.reading.render(written);
    return text === undefined ? undefined : { text, placeOf: () => written.placeOf() };
  }
}
