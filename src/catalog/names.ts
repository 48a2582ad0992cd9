import { describePlace } from '../diagnostics/place.js';
import type { Problems } from '../diagnostics/problems.js';
import type { Described } from '../project/definitions.js';
import type { Dimension } from './catalog.js';

/** What both a formula and GraphQL take as a name. */
const NAME = /^(?!__)[A-Za-z_]\w{0,127}$/;

/** Definitions by name. Names that differ only in case clash, as they would as SQL tables. */
export function indexByName<Definition extends Described>(
  definitions: readonly Definition[],
  kind: string,
  problems: Problems,
): Map<string, Definition> {
  const seen = new Map<string, Definition>();
  for (const definition of definitions) {
    const { name } = definition;
    const earlier = seen.get(name.text.toLowerCase());
    if (!NAME.test(name.text)) {
      const hint = 'Use up to 128 of a-z, A-Z, 0-9 and _, and start with a letter. Any other text can go in "label".';
      problems.add(name.placeOf(), `"${name.text}" cannot be the name of a ${kind}.`, hint);
    }
    if (earlier) {
      const message = `The ${kind} "${name.text}" is already defined at ${describePlace(earlier.name.placeOf())}.`;
      problems.add(name.placeOf(), message);
    } else seen.set(name.text.toLowerCase(), definition);
  }
  return new Map([...seen.values()].map((definition) => [definition.name.text, definition]));
}

export function describe({ name, label, description }: Described): Dimension {
  const spaced = name.text.replaceAll('_', ' ').trim();
  return {
    name: name.text,
    label: label ?? spaced.charAt(0).toUpperCase() + spaced.slice(1),
    description: description ?? null,
  };
}
