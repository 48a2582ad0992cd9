import { fail } from './template-error.js';

const MOST_ITEMS = 10_000_000;
const MOST_STEPS = 20_000_000;
const CHARACTERS_PER_STEP = 16;
const DEEPEST_NESTING = 100;

/** Making a dict's entry or a scope takes about as much time and memory as this many plain steps. */
export const HEAVY_STEP = 8;

/** The work that one rendering may still do. Bounding it bounds both time and memory. */
export class Budget {
  stepsLeft = MOST_STEPS;
}

// Rendering is synchronous, so the budget need not be handed down to every function that walks a list.
let current: Budget | undefined;

export function within<Result>(budget: Budget, work: () => Result): Result {
  const outer = current;
  current = budget;
  try {
    return work();
  } finally {
    current = outer;
  }
}

/** A step is an expression, a tag, or an item that is visited or copied. */
export function spend(steps: number): void {
  if (!current) return;
  current.stepsLeft -= steps;
  if (current.stepsLeft < 0)
    fail('The template is past the limit of 20 million steps.', 'Look for a loop that does not end, or do it in SQL.');
}

/** For text that is copied or scanned as a whole. */
export function spendOnText(length: number): void {
  spend(length / CHARACTERS_PER_STEP);
}

export function checkSize(size: number): void {
  if (size > MOST_ITEMS) fail('The template makes text or a list past the limit of 10 million characters or items.');
}

export function checkDepth(depth: number, what: string): void {
  if (depth > DEEPEST_NESTING) fail(`${what} are nested over ${DEEPEST_NESTING} deep.`);
}
