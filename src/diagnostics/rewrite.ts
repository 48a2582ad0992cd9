import type { Located } from './place.js';

export interface Edit {
  readonly start: number;
  readonly end: number;
  readonly text: string;
}

/** Applies edits that do not overlap. An error found in the result still points at what the user wrote. */
export function rewrite(original: Located, edits: readonly Edit[]): Located {
  const ordered = edits.toSorted((a, b) => a.start - b.start);
  let text = '';
  let copied = 0;
  for (const edit of ordered) {
    text += original.text.slice(copied, edit.start) + edit.text;
    copied = edit.end;
  }
  return {
    text: text + original.text.slice(copied),
    placeOf(index = 0) {
      let growth = 0;
      for (const edit of ordered) {
        if (index < edit.start + growth) break;
        if (index < edit.start + growth + edit.text.length) return original.placeOf(edit.start);
        growth += edit.text.length - (edit.end - edit.start);
      }
      return original.placeOf(index - growth);
    },
  };
}
