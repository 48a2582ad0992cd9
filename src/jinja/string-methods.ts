import { formatBraces } from './format.js';
import { each } from './iteration.js';
import { spend } from './limits.js';
import { asInteger, asString, type Methods, methods } from './signature.js';
import { fail, unsupported } from './template-error.js';
import {
  capitalize,
  charactersOf,
  holds,
  isLower,
  isUpper,
  joined,
  linesOf,
  repeated,
  replace,
  SPACES,
  sought,
  strip,
} from './text.js';
import { itemsOf, kindOf, tuple, type Value } from './values.js';

const WORD = new RegExp(`[^${SPACES}]+`, 'g');

function splitAtSpaces(text: string, most: number, fromEnd: boolean): string[] {
  const words = text.match(WORD) ?? [];
  spend(words.length * 2);
  if (most < 0 || words.length <= most) return words;
  const taken = fromEnd ? words.slice(words.length - most).reverse() : words.slice(0, most);
  let rest = strip(text, null, fromEnd ? 'end' : 'start');
  for (const { length } of taken)
    rest = fromEnd ? strip(rest.slice(0, -length), null, 'end') : strip(rest.slice(length), null, 'start');
  return fromEnd ? [rest, ...taken.reverse()] : [...taken, rest];
}

function split(text: string, separator: Value, most: number, fromEnd: boolean): string[] {
  if (separator === null) return splitAtSpaces(text, most, fromEnd);
  const mark = sought(asString(separator), text) || fail('The separator is empty.');
  const parts: string[] = [];
  let rest = text;
  while (parts.length !== most) {
    const at = fromEnd ? rest.lastIndexOf(mark) : rest.indexOf(mark);
    if (at === -1) break;
    spend(2);
    const [before, after] = [rest.slice(0, at), rest.slice(at + mark.length)];
    parts.push(fromEnd ? after : before);
    rest = fromEnd ? before : after;
  }
  parts.push(rest);
  return fromEnd ? parts.reverse() : parts;
}

function padding(text: string, width: Value, fill: Value): string {
  if (charactersOf(asString(fill)).length !== 1) fail('The padding must be one character.');
  return repeated(asString(fill), asInteger(width) - charactersOf(text).length);
}

function position(text: string, part: Value, search: 'indexOf' | 'lastIndexOf' = 'indexOf'): bigint {
  const index = text[search](sought(asString(part), text));
  return BigInt(index === -1 ? -1 : charactersOf(text.slice(0, index)).length);
}

function stripping(sides: 'start' | 'end' | 'both'): (text: string, values: readonly Value[]) => string {
  return (text, [characters = null]) => strip(text, characters === null ? null : asString(characters), sides);
}

function title(text: string): string {
  spend(text.length * 2);
  return text.replace(/\p{Cased}+/gu, capitalize);
}

/** Python's tables of digits, such as "²" and "四", are not JavaScript's. */
function isDigits(text: string): boolean {
  if (/\P{ASCII}/u.test(text) && !holds(text, /[^\p{N}\p{Lo}]/u)) unsupported('A test for digits beyond ASCII');
  return text !== '' && !/\D/.test(text);
}

function anyOf(value: Value, text: string): string[] {
  return (kindOf(value) === 'tuple' ? itemsOf(value) : [value]).map((it) => sought(asString(it), text));
}

export const STRING_METHODS: Methods<string> = new Map([
  ['format', (text) => (call) => formatBraces(text, call)],
  ...methods<string>({
    lower: (text) => text.toLowerCase(),
    upper: (text) => text.toUpperCase(),
    capitalize,
    title,
    'strip chars?': stripping('both'),
    'lstrip chars?': stripping('start'),
    'rstrip chars?': stripping('end'),
    'replace old new count?': (text, [old, by, count = -1n]) =>
      replace(text, asString(old), asString(by), asInteger(count)),
    'split sep? maxsplit?': (text, [separator = null, most = -1n]) => split(text, separator, asInteger(most), false),
    'rsplit sep? maxsplit?': (text, [separator = null, most = -1n]) => split(text, separator, asInteger(most), true),
    splitlines: linesOf,
    'partition sep': (text, [separator]) => {
      const [head = '', tail] = split(text, asString(separator), 1, false);
      return tuple([head, tail === undefined ? '' : separator, tail ?? '']);
    },
    'join items': (text, [items]) => joined(each(items), text, asString),
    'startswith prefix': (text, [prefix]) => anyOf(prefix, text).some((it) => text.startsWith(it)),
    'endswith suffix': (text, [suffix]) => anyOf(suffix, text).some((it) => text.endsWith(it)),
    'removeprefix prefix': (text, [it]) => text.slice(text.startsWith(asString(it)) ? asString(it).length : 0),
    'removesuffix suffix': (text, [it]) =>
      text.endsWith(asString(it)) ? text.slice(0, text.length - asString(it).length) : text,
    'find sub': (text, [part]) => position(text, part),
    'rfind sub': (text, [part]) => position(text, part, 'lastIndexOf'),
    'index sub': (text, [part]) => (position(text, part) < 0 ? fail('The text was not found.') : position(text, part)),
    'count sub': (text, [part]) =>
      BigInt(part === '' ? charactersOf(text).length + 1 : split(text, asString(part), -1, false).length - 1),
    'zfill width': (text, [width]) => text.replace(/^[-+]?/, (sign) => sign + padding(text, width, '0')),
    'ljust width fill?': (text, [width, fill = ' ']) => text + padding(text, width, fill),
    'rjust width fill?': (text, [width, fill = ' ']) => padding(text, width, fill) + text,
    isdigit: isDigits,
    isnumeric: isDigits,
    isalpha: (text) => text !== '' && !holds(text, /\P{L}/u),
    isalnum: (text) => text !== '' && !holds(text, /[^\p{L}\p{N}]/u),
    islower: isLower,
    isupper: isUpper,
  }),
]);
