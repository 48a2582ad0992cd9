import { formatBraces } from './format.js';
import { joined } from './print.js';
import { type Arguments, asInteger, asString, native } from './signature.js';
import { checkSize, fail } from './template-error.js';
import { type Callable, itemsOf, tuple, type Value } from './values.js';

export type Methods<Owner> = ReadonlyMap<string, (owner: Owner) => Callable>;

/** Methods by their signatures. */
export function methods<Owner>(
  table: Record<string, (owner: Owner, values: Arguments) => Value | undefined>,
): [string, (owner: Owner) => Callable][] {
  return Object.entries(table).map(([signature, run]) => [
    signature.split(' ')[0] as string,
    (owner) => native(signature, (values) => run(owner, values)),
  ]);
}

export function strip(text: string, characters: Value, start = true, end = true): string {
  const all = [...text];
  const isKept = (it: string): boolean => (characters === null ? /\S/.test(it) : !asString(characters).includes(it));
  if (!all.some(isKept)) return '';
  return all.slice(start ? all.findIndex(isKept) : 0, end ? all.findLastIndex(isKept) + 1 : undefined).join('');
}

export function replace(text: string, old: string, replacement: string, count: number): string {
  const parts = old ? text.split(old) : ['', ...text, ''];
  const rest = count < 0 ? [] : parts.splice(count + 1);
  return [joined(parts, replacement), ...rest].join(old);
}

export function capitalize(text: string): string {
  return text.toLowerCase().replace(/^./su, (first) => first.toUpperCase());
}

function split(text: string, separator: Value, most: number, fromEnd: boolean): string[] {
  if (separator === '') fail('The separator is empty.');
  const parts = separator === null ? (text.match(/\S+/g) ?? []) : text.split(asString(separator));
  if (most < 0 || parts.length <= most + (separator === null ? 0 : 1)) return parts;
  const taken = fromEnd ? parts.splice(parts.length - most) : parts.splice(0, most);
  const rest =
    separator === null
      ? text.replace(new RegExp(fromEnd ? `(\\s+\\S+){${most}}\\s*$` : `^\\s*(\\S+\\s+){${most}}`), '')
      : parts.join(asString(separator));
  return fromEnd ? [rest, ...taken] : [...taken, rest];
}

function padding(text: string, width: Value, fill: Value): string {
  checkSize(asInteger(width));
  return asString(fill).repeat(Math.max(0, asInteger(width) - [...text].length));
}

/** Python counts characters where JavaScript counts halves of some. */
function position(text: string, index: number): bigint {
  return BigInt(index === -1 ? -1 : [...text.slice(0, index)].length);
}

function anyOf(value: Value): string[] {
  return (Array.isArray(value) ? value : [value]).map(asString);
}

export const STRING_METHODS: Methods<string> = new Map([
  ['format', (text) => (call) => formatBraces(text, call)],
  ...methods<string>({
    lower: (text) => text.toLowerCase(),
    upper: (text) => text.toUpperCase(),
    capitalize,
    title: (text) => text.replace(/\p{LC}+/gu, capitalize),
    'strip chars?': (text, [characters = null]) => strip(text, characters),
    'lstrip chars?': (text, [characters = null]) => strip(text, characters, true, false),
    'rstrip chars?': (text, [characters = null]) => strip(text, characters, false, true),
    'replace old new count?': (text, [old, by, count = -1n]) =>
      replace(text, asString(old), asString(by), asInteger(count)),
    'split sep? maxsplit?': (text, [separator = null, most = -1n]) => split(text, separator, asInteger(most), false),
    'rsplit sep? maxsplit?': (text, [separator = null, most = -1n]) => split(text, separator, asInteger(most), true),
    splitlines: (text) => (text ? text.replace(/(\r\n|[\r\n])$/, '').split(/\r\n|[\r\n]/) : []),
    'partition sep': (text, [separator]) => {
      const [head = '', tail] = split(text, separator, 1, false);
      return tuple([head, tail === undefined ? '' : separator, tail ?? '']);
    },
    'join items': (text, [items]) => joined(itemsOf(items).map(asString), text),
    'startswith prefix': (text, [prefix]) => anyOf(prefix).some((it) => text.startsWith(it)),
    'endswith suffix': (text, [suffix]) => anyOf(suffix).some((it) => text.endsWith(it)),
    'removeprefix prefix': (text, [it]) => text.slice(text.startsWith(asString(it)) ? asString(it).length : 0),
    'removesuffix suffix': (text, [it]) =>
      text.endsWith(asString(it)) ? text.slice(0, text.length - asString(it).length) : text,
    'find sub': (text, [part]) => position(text, text.indexOf(asString(part))),
    'rfind sub': (text, [part]) => position(text, text.lastIndexOf(asString(part))),
    'index sub': (text, [part]) =>
      text.includes(asString(part)) ? position(text, text.indexOf(asString(part))) : fail('The text was not found.'),
    'count sub': (text, [part]) => BigInt(part === '' ? [...text].length + 1 : text.split(asString(part)).length - 1),
    'zfill width': (text, [width]) => text.replace(/^[-+]?/, (sign) => sign + padding(text, width, '0')),
    'ljust width fill?': (text, [width, fill = ' ']) => text + padding(text, width, fill),
    'rjust width fill?': (text, [width, fill = ' ']) => padding(text, width, fill) + text,
    isdigit: (text) => /^\p{Nd}+$/u.test(text),
    isnumeric: (text) => /^\p{N}+$/u.test(text),
    isalpha: (text) => /^\p{L}+$/u.test(text),
    isalnum: (text) => /^[\p{L}\p{N}]+$/u.test(text),
    islower: (text) => /\p{Ll}/u.test(text) && !/\p{Lu}/u.test(text),
    isupper: (text) => /\p{Lu}/u.test(text) && !/\p{Ll}/u.test(text),
  }),
]);
