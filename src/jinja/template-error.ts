import type { Place } from '../diagnostics/place.js';

/** A mistake in a template. Thrown without a place, it takes that of the expression being evaluated. */
export class TemplateError extends Error {
  override readonly name: string = 'TemplateError';
  readonly hint: string | undefined;
  place: Place | undefined;
  /** The outermost call that led to it, where it arose inside a macro. */
  calledFrom: Place | undefined;

  constructor(message: string, hint?: string, place?: Place) {
    super(message);
    this.hint = hint;
    this.place = place;
  }
}

export function fail(message: string, hint?: string, place?: Place): never {
  throw new TemplateError(message, hint, place);
}

export function unsupported(what: string, hint?: string, place?: Place): never {
  return fail(`${what} is not supported.`, hint, place);
}
