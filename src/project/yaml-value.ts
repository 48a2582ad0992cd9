import {
  type Document,
  isAlias,
  isMap,
  isScalar,
  isSeq,
  type Node,
  parseDocument,
  type Scalar,
  type YAMLMap,
} from 'yaml';
import { didYouMean, suggest } from '../diagnostics/nearest-name.js';
import type { Located, Place, SourceFile } from '../diagnostics/place.js';
import type { Problems } from '../diagnostics/problems.js';
import { resolveAliases } from './yaml-aliases.js';

export interface Entry {
  readonly key: Located;
  /** The key as a value, for where `1` and `"1"` differ. */
  readonly keyValue: YamlValue;
  readonly value: YamlValue;
}

interface YamlFile {
  readonly file: SourceFile;
  readonly problems: Problems;
  readonly aliases: Map<Node, Node>;
  /** Kept so that each map's merges are expanded once. */
  readonly entries: Map<YAMLMap, readonly Entry[]>;
}

const QUOTING_HINT = `If a value starts with a quote or a symbol, or holds ": ", put all of it in single quotes.`;
const ODD_SPACE = /(?<=^-?|^[\w+-]+:)(?! )\p{Zs}/u;

/** Undefined where the file is not valid YAML. In dbt's own files a key may repeat, and the last one counts. */
export function parseYaml(file: SourceFile, problems: Problems, isDbts = false): YamlValue | undefined {
  const document = parsed(file.text);
  if (!document) return problems.add({ file, offset: 0 }, 'The file is too deeply nested.');
  // Warnings count: `where: !is_test` is an unknown tag on an empty value, which would drop the filter.
  // Only the first is shown, since the parser's later complaints usually follow from it.
  const [mistake] = [...document.errors, ...document.warnings].filter(({ code, pos }) => {
    if (!isDbts || code !== 'DUPLICATE_KEY') return true;
    return problems.note({ file, offset: pos[0] }, 'this key repeats, and replaces its earlier value.');
  });
  if (mistake) {
    const offset = mistake.pos[0];
    if (mistake.code === 'MULTIPLE_DOCS') return problems.add({ file, offset }, 'A file holds one YAML document.');
    // Text that was copied from a web page looks right, so the parser's complaint would not help.
    const odd = ODD_SPACE.exec(file.text.slice(offset).split('\n', 1)[0] ?? '');
    if (odd) {
      const place = { file, offset: offset + odd.index };
      return problems.add(place, 'Invalid YAML: this is a no-break or wide space.', 'Type a plain space in its place.');
    }
    const hint = ['DUPLICATE_KEY', 'TAB_AS_INDENT', 'BAD_INDENT'].includes(mistake.code) ? undefined : QUOTING_HINT;
    return problems.add({ file, offset }, `Invalid YAML: ${mistake.message}.`, hint);
  }
  const { targets, unknown, excess } = resolveAliases(document.contents);
  const placeOf = (node: Node): Place => ({ file, offset: node.range?.[0] ?? 0 });
  if (excess) return problems.add(placeOf(excess), 'This value is too large or too deeply nested.');
  for (const { node, anchor } of unknown) problems.add(placeOf(node), `Unknown YAML anchor "${anchor}".`, QUOTING_HINT);
  if (unknown.length > 0) return undefined;
  return new YamlValue({ file, problems, aliases: targets, entries: new Map() }, document.contents, 'the file', 0);
}

/** Undefined where nesting overflows the parser's stack, which it does not always catch itself. */
function parsed(text: string): Document.Parsed | undefined {
  try {
    const document = parseDocument(text, { prettyErrors: false });
    return document.errors.some(({ code }) => code === 'RESOURCE_EXHAUSTION') ? undefined : document;
  } catch (error) {
    if (error instanceof RangeError) return undefined;
    throw error;
  }
}

/** A value in a YAML file. Asking for the wrong shape records a problem and gives an empty result. */
export class YamlValue {
  readonly place: Place;
  readonly #yaml: YamlFile;
  readonly #node: Node | undefined;
  readonly #label: string;

  constructor(yaml: YamlFile, node: unknown, label: string, ownerOffset: number) {
    const resolved = isAlias(node) ? yaml.aliases.get(node) : (node as Node | null);
    this.#node = !resolved || (isScalar(resolved) && resolved.value === null) ? undefined : resolved;
    this.#yaml = yaml;
    this.#label = label;
    this.place = { file: yaml.file, offset: this.#node?.range?.[0] ?? ownerOffset };
  }

  get isGiven(): boolean {
    return this.#node !== undefined;
  }

  get isMap(): boolean {
    return isMap(this.#node);
  }

  get isList(): boolean {
    return isSeq(this.#node);
  }

  /** Whether it is one value, written without quotes. */
  get isPlain(): boolean {
    return isScalar(this.#node) && this.#node.type === 'PLAIN' && !this.#node.tag;
  }

  /** Scalars are taken as they were typed, so `1.10`, `007` and `true` stay text. */
  text(): Located | undefined {
    return isScalar(this.#node) ? locate(this.#node, this.#yaml.file) : this.#expected('one value');
  }

  list(): YamlValue[] {
    if (!isSeq(this.#node)) return this.#expected('a list') ?? [];
    const label = `an item of ${this.#label}`;
    return this.#node.items.map((item) => new YamlValue(this.#yaml, item, label, this.place.offset));
  }

  /** For where one value may stand for a list of one. */
  oneOrMore(): YamlValue[] {
    return this.isList ? this.list() : this.isGiven ? [this] : [];
  }

  texts(): Located[] {
    return this.list().flatMap((item) => item.text() ?? []);
  }

  entries(): readonly Entry[] {
    const node = this.#node;
    if (!isMap(node)) return this.#expected('a map of keys and values') ?? [];
    const known = this.#yaml.entries.get(node);
    if (known) return known;
    const entries = new Map<string, Entry>();
    for (const pair of node.items) {
      const key = isScalar(pair.key) ? locate(pair.key, this.#yaml.file) : this.#expected('plain keys');
      if (!key) continue;
      const value = new YamlValue(this.#yaml, pair.value, `"${key.text}"`, key.placeOf().offset);
      const keyValue = new YamlValue(this.#yaml, pair.key, 'a key', value.place.offset);
      if (key.text !== '<<') entries.set(key.text, { key, keyValue, value });
      else {
        const merged = (value.isMap ? [value] : value.list()).flatMap((map) => map.entries());
        for (const entry of merged) if (!entries.has(entry.key.text)) entries.set(entry.key.text, entry);
      }
    }
    this.#yaml.entries.set(node, [...entries.values()]);
    return [...entries.values()];
  }

  /** One key of a map whose other keys are not ours to judge. */
  get(key: string): YamlValue {
    const entry = this.entries().find((candidate) => candidate.key.text === key);
    return entry?.value ?? new YamlValue(this.#yaml, null, `"${key}"`, this.place.offset);
  }

  /** A map that may hold only these keys. */
  fields<Key extends string>(keys: readonly Key[]): Record<Key, YamlValue> {
    for (const { key } of this.entries()) {
      if (keys.includes(key.text as Key)) continue;
      this.#yaml.problems.add(key.placeOf(), `Unknown key "${key.text}".`, suggest(key.text, keys));
    }
    return Object.fromEntries(keys.map((key) => [key, this.get(key)])) as Record<Key, YamlValue>;
  }

  /** Like `fields`, for dbt's files, where other keys are no mistake. Each gets a note, unless it is `harmless`. */
  known<Key extends string>(keys: readonly Key[], harmless: readonly string[] = []): Record<Key, YamlValue> {
    for (const { key, value } of this.entries()) {
      if (keys.includes(key.text as Key) || harmless.includes(key.text) || !value.isGiven) continue;
      this.#yaml.problems.note(key.placeOf(), notApplied(key.text, keys));
    }
    return Object.fromEntries(keys.map((key) => [key, this.get(key)])) as Record<Key, YamlValue>;
  }

  required(owner: string): Located | undefined {
    return this.isGiven ? this.text() : this.#yaml.problems.add(this.place, `${owner} needs ${this.#label}.`);
  }

  #expected(shape: string): undefined {
    if (this.#node) this.#yaml.problems.add(this.place, `Expected ${shape} for ${this.#label}.`);
  }
}

export function notApplied(key: string, known: Iterable<string>): string {
  return [`"${key}" is not supported, and was not applied.`, didYouMean(key, known)].join(' ').trim();
}

function locate(scalar: Scalar, file: SourceFile): Located {
  const text = scalar.source ?? String(scalar.value);
  const [start, end] = scalar.range ?? [0, 0];
  const isBlock = scalar.type?.startsWith('BLOCK');
  const first = isBlock ? file.text.indexOf('\n', start) : start + (scalar.type === 'PLAIN' ? 0 : 1);
  return {
    text,
    // Quoting, escapes and folding only add or swap characters, so the value's visible characters
    // appear in the source in the same order.
    placeOf(index = 0) {
      let offset = first - 1;
      for (const character of text.slice(0, index + 1).replace(/\s/g, '')) {
        const next = file.text.indexOf(character, offset + 1);
        if (next !== -1 && next < end) offset = next;
      }
      return { file, offset: Math.max(offset, start) };
    },
  };
}
