import { suggest } from '../diagnostics/nearest-name.js';
import type { Problems } from '../diagnostics/problems.js';
import { oneOf } from '../project/choices.js';
import type { FactDefinition } from '../project/definitions.js';
import { dimensionsOf, type Fact, slicingOf, TOTAL } from './catalog.js';
import { GRAINS } from './grain.js';
import { describe, indexByName } from './names.js';

/** The scan tells its groupings apart by one bit per dimension. */
const MOST_BUILT_DIMENSIONS = 60;

export function resolveFact(definition: FactDefinition, problems: Problems): Fact {
  const dimensions = indexByName(definition.dimensions, 'dimension', problems);
  indexByName(definition.details ?? [], 'detail', problems);
  const grains = definition.grains?.map((grain) => oneOf(grain, 'grain', GRAINS, problems));
  for (const name of definition.slices?.flat() ?? []) {
    if (!dimensions.has(name.text)) {
      const message = `Fact "${definition.name.text}" has no dimension "${name.text}".`;
      problems.add(name.placeOf(), message, suggest(name.text, dimensions.keys()));
    }
  }
  const slices = definition.slices ?? definition.dimensions.map(({ name }) => [name]);
  const slicings = slices.map((names) => slicingOf(names.map(({ text }) => text)));
  if (new Set(slicings.flatMap(dimensionsOf)).size > MOST_BUILT_DIMENSIONS) {
    const message = `A fact can be built by at most ${MOST_BUILT_DIMENSIONS} dimensions.`;
    problems.add(
      definition.name.placeOf(),
      message,
      'List the ones to build under "slices". The rest can still be asked for.',
    );
  }
  return {
    ...describe(definition),
    dimensions: [...dimensions.values()].map(describe),
    builtGrains: GRAINS.filter((grain) => grains?.includes(grain) ?? true),
    builtSlicings: [...new Set([TOTAL, ...slicings])],
  };
}
