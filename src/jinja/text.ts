import { checkSize, spend, spendOnText } from './limits.js';
import { unsupported } from './template-error.js';

// Text as Python sees it.

/** Python's white space, for a character class. JavaScript's `\s` differs in six characters. */
export const SPACES = String.raw`\t-\r\x1c-\x20\x85\xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000`;
const SPACE = new RegExp(`[${SPACES}]`);
// biome-ignore lint/suspicious/noControlCharactersInRegex: Python ends a line at these too.
const LINE_BREAK = /\r\n|[\n-\r\x1c-\x1e\x85\u2028\u2029]/;

/** Python counts characters where JavaScript counts halves of some. Most text has none of those, and is not copied. */
export function charactersOf(text: string): string | string[] {
  spendOnText(text.length);
  if (!/[\ud800-\udfff]/.test(text)) return text;
  spend(text.length);
  return [...text];
}

/** The texts of the items. It stops at the limit, before the rest of them is made. */
export function joined<Item>(
  items: Iterable<Item>,
  separator: string,
  textOf: (item: Item) => string = String,
): string {
  const texts: string[] = [];
  let size = -separator.length;
  for (const item of items) {
    const text = textOf(item);
    texts.push(text);
    size += text.length + separator.length;
    checkSize(size);
  }
  spend(texts.length);
  spendOnText(Math.max(0, size));
  return texts.join(separator);
}

export function repeated(text: string, times: number): string {
  const count = text ? Math.max(0, times) : 0;
  checkSize(text.length * count);
  spendOnText(text.length * count);
  return text.repeat(count);
}

/** Gives back the part, once a search for it is paid for. At worst it is compared at every place of the text. */
export function sought(part: string, text: string): string {
  spendOnText(text.length + part.length + Math.max(0, text.length - part.length) * (part.length >> 4));
  return part;
}

/** Without `characters`, it strips white space. */
export function strip(text: string, characters: string | null, sides: 'start' | 'end' | 'both' = 'both'): string {
  const all = characters === null ? text : charactersOf(text);
  const isStripped = (it = ''): boolean => (characters === null ? SPACE.test(it) : characters.includes(it));
  let [start, end] = [0, all.length];
  while (sides !== 'end' && start < end && isStripped(all[start])) start++;
  while (sides !== 'start' && start < end && isStripped(all[end - 1])) end--;
  spend((start + all.length - end) * (1 + ((characters?.length ?? 0) >> 4)));
  const kept = all.slice(start, end);
  return typeof kept === 'string' ? kept : kept.join('');
}

export function replace(text: string, old: string, replacement: string, count: number): string {
  const parts = old ? text.split(sought(old, text)) : ['', ...text, ''];
  const rest = count < 0 ? [] : parts.splice(count + 1);
  return joined([joined(parts, replacement), ...rest], old);
}

export function linesOf(text: string): string[] {
  const lines = text.split(LINE_BREAK);
  spend(lines.length);
  return lines.at(-1) ? lines : lines.slice(0, -1);
}

export function capitalize(text: string): string {
  const [first = ''] = text;
  const capital = first.toUpperCase();
  // These letters have a third case for the start of a word, which JavaScript does not know.
  if (capital.length > first.length || /[\u01c4-\u01cc\u01f1-\u01f3\u10d0-\u10ff]/.test(first))
    unsupported(`A capital "${first}"`);
  spend(4);
  return capital + text.toLowerCase().slice(first.toLowerCase().length);
}

/** Looking up Unicode's classes is slower than a plain scan. */
export function holds(text: string, characterClass: RegExp): boolean {
  spend(text.length);
  return characterClass.test(text);
}

export function isLower(text: string): boolean {
  return holds(text, /\p{Lowercase}/u) && !holds(text, /[\p{Uppercase}\p{Lt}]/u);
}

export function isUpper(text: string): boolean {
  return holds(text, /\p{Uppercase}/u) && !holds(text, /[\p{Lowercase}\p{Lt}]/u);
}

/** By code point, which is not the order of JavaScript's halves. */
export function orderTexts(a: string, b: string): number {
  let at = 0;
  while (at < a.length && a.charCodeAt(at) === b.charCodeAt(at)) at++;
  spendOnText(a.length + b.length);
  return (a.codePointAt(at) ?? -1) - (b.codePointAt(at) ?? -1);
}
