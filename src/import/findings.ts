import { type Place, type Position, positionOf } from '../diagnostics/place.js';

/** Something that was not carried over as it was. */
export interface Finding extends Position {
  /** Such as `metric "revenue"`. */
  readonly what: string;
  readonly outcome: 'left out' | 'differs';
  readonly why: string;
}

/** Thrown to give up on one definition. Its message says why, and its place is the part at fault. */
export class LeftOut extends Error {
  readonly place: Place | undefined;

  constructor(why: string, place?: Place) {
    super(why);
    this.place = place;
  }
}

export function attempt<Result>(work: () => Result): Result | LeftOut {
  try {
    return work();
  } catch (error) {
    if (error instanceof LeftOut) return error;
    throw error;
  }
}

export class Findings {
  /** Keyed, since a table that many facts join would be reported by each. */
  readonly #found = new Map<string, Finding>();

  /** What was left out comes first, and then all are in the order of their files. */
  get all(): Finding[] {
    return [...this.#found.values()].sort(
      (a, b) => b.outcome.localeCompare(a.outcome, 'en') || a.file.localeCompare(b.file, 'en') || a.line - b.line,
    );
  }

  leftOut(place: Place, what: string, why: string | LeftOut): undefined {
    if (typeof why === 'string') this.#add({ ...positionOf(place), what, outcome: 'left out', why });
    else this.leftOut(why.place ?? place, what, why.message);
  }

  differs(place: Place, what: string, why: string): void {
    this.#add({ ...positionOf(place), what, outcome: 'differs', why });
  }

  #add(finding: Finding): void {
    this.#found.set(JSON.stringify(finding), finding);
  }
}
