import type { Located } from '../diagnostics/place.js';
import type { Problems } from '../diagnostics/problems.js';
import { asSqlError } from '../warehouse/sql-error.js';

/** Reports the engine's error in a statement at the matching place in the user's text, which starts at `start`. */
export function blame(
  problems: Problems,
  error: unknown,
  statement: string,
  start: number,
  source: Located,
  advice?: string,
): undefined {
  const failure = asSqlError(error);
  const index = Math.min((failure.indexIn(statement) ?? start) - start, source.text.trimEnd().length - 1);
  const [message, hint] = failure.parts;
  // DuckDB lists similar columns, the most alike first.
  const nearest = hint && /^Candidate bindings: *:? *("[^"]+")/.exec(hint)?.[1];
  return problems.add(
    source.placeOf(Math.max(0, index)),
    message,
    advice ?? (nearest ? `Did you mean ${nearest}?` : hint),
  );
}
