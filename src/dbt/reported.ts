import { describePlace, type Place } from '../diagnostics/place.js';
import type { Problems } from '../diagnostics/problems.js';
import { Returned } from '../jinja/render.js';
import { TemplateError } from '../jinja/template-error.js';

/** For `catch`: reports a mistake in a template, and throws anything else. `place` is for one that has none. */
export function reportTemplateError(problems: Problems, place: Place, error: unknown): undefined {
  if (error instanceof Returned) return problems.add(place, '"return" can be used only inside a macro.');
  if (!(error instanceof TemplateError)) throw error;
  const at = error.place ?? place;
  const from =
    error.calledFrom && error.calledFrom.file !== at.file && `Called from ${describePlace(error.calledFrom)}.`;
  return problems.add(at, error.message, [error.hint, from].filter(Boolean).join(' ') || undefined);
}

/** Undefined where the work's template has a mistake, which is reported. */
export function reported<Result>(problems: Problems, place: Place, work: () => Result): Result | undefined {
  try {
    return work();
  } catch (error) {
    return reportTemplateError(problems, place, error);
  }
}
