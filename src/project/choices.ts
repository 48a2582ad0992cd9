import { suggest } from '../diagnostics/nearest-name.js';
import type { Located } from '../diagnostics/place.js';
import type { Problems } from '../diagnostics/problems.js';

// Each gives undefined for a value that is missing, or that is wrong and has been reported.

export function oneOf<Choice extends string>(
  written: Located | undefined,
  key: string,
  choices: readonly Choice[],
  problems: Problems,
): Choice | undefined {
  if (!written) return undefined;
  const choice = choices.find((it) => it === written.text.toLowerCase());
  return choice ?? problems.add(written.placeOf(), `Unknown ${key} "${written.text}".`, suggest(written.text, choices));
}

export function wholeNumber(
  written: Located | undefined,
  key: string,
  [least, most]: readonly [number, number],
  problems: Problems,
): number | undefined {
  if (!written) return undefined;
  const number = Number(written.text);
  if (/^\d+$/.test(written.text) && number >= least && number <= most) return number;
  return problems.add(
    written.placeOf(),
    `${key} must be a whole number from ${least} to ${most}, not "${written.text}".`,
  );
}
