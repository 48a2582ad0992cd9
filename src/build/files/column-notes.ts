import { quotedValue } from './data-problem.js';
import type { Typing } from './typing/column-typing.js';
import { hasShape } from './typing/spelling.js';
import type { Reading } from './typing/spellings.js';

const MOST_ODD = 2;

/** What a user would not expect of how a column was read. */
export function noteOnColumn(
  name: string,
  typing: Typing,
  examples: readonly string[],
  { spellings }: Reading,
): string | undefined {
  const { borrowed, spelling } = (typing.kind === 'typed' && typing.fit) || {};
  if (borrowed)
    return `${quotedValue(name)} was read with "${borrowed}: ${spelling?.choices?.[borrowed]}", as other columns show.`;
  if (typing.kind !== 'text') return undefined;
  const values = [...new Set(examples)];
  const odd: string[] = [];
  for (const text of values) {
    if ((!spellings.some(({ shape }) => hasShape(shape, [text])) || isNoDay(text)) && odd.push(text) > MOST_ODD)
      return undefined;
  }
  // Digits that are no number are a code, such as 00123, and are meant to be text.
  const isSpoilt = odd.length > 0 && odd.length < values.length / 2 && !odd.some((text) => /^\+?\d+$/.test(text));
  return isSpoilt ? `${quotedValue(name)} is text, because of ${odd.map(quotedValue).join(' and ')}.` : undefined;
}

/** Such as `0000-00-00` or 30 February. */
function isNoDay(text: string): boolean {
  const [, day] = /^(\d{4}-\d\d-\d\d)/.exec(text) ?? [];
  return day !== undefined && new Date(day).toJSON()?.slice(0, 10) !== day;
}
