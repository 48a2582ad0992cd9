import { distance } from 'fastest-levenshtein';

const MOST_LISTED = 12;
const LONGEST_COMPARED = 200;

/** A sentence that points from a wrong name to the nearest valid one. */
export function suggest(wrong: string, valid: Iterable<string>): string | undefined {
  const names = [...valid];
  const typed = wrong.slice(0, LONGEST_COMPARED).toLowerCase();
  let nearest: { name: string; edits: number } | undefined;
  for (const name of names) {
    const edits = distance(typed, name.toLowerCase());
    if (!nearest || edits < nearest.edits) nearest = { name, edits };
  }
  if (!nearest) return undefined;
  if (nearest.edits <= Math.max(2, typed.length / 3)) return `Did you mean "${nearest.name}"?`;
  if (names.length <= MOST_LISTED) return `Choose from: ${names.join(', ')}.`;
  return `The nearest name is "${nearest.name}".`;
}

/** Only where a valid name is close. */
export function didYouMean(wrong: string, valid: Iterable<string>): string | undefined {
  const sentence = suggest(wrong, valid);
  return sentence?.startsWith('Did you mean') ? sentence : undefined;
}
