import { suggest } from '../diagnostics/nearest-name.js';
import type { Problems } from '../diagnostics/problems.js';
import type { Access } from '../policy/access.js';
import { type Catalog, hasDimension } from './catalog.js';
import { restrictCatalog } from './restrict-catalog.js';

/** A rule with a mistyped name would leave open what it was meant to hide. */
export function checkRuleNames({ named }: Access, catalog: Catalog, problems: Problems): void {
  const metrics = new Set(catalog.metrics.map(({ name }) => name));
  const dimensions = new Set(catalog.facts.flatMap((fact) => fact.dimensions.map(({ name }) => name)));
  for (const [kind, known, names] of [
    ['metric', metrics, named.metrics],
    ['dimension', dimensions, [...named.rowFilters, ...named.dimensions]],
  ] as const) {
    for (const { text, placeOf } of names)
      if (!known.has(text)) problems.add(placeOf(), `Unknown ${kind} "${text}".`, suggest(text, known));
  }
}

/** What rules do that their author may not expect. */
export function noteRules({ named, rules }: Access, catalog: Catalog, problems: Problems): void {
  for (const { text: dimension, placeOf } of named.rowFilters) {
    const lacking = catalog.facts.filter((fact) => !hasDimension(fact, dimension));
    if (lacking.length === 0) continue;
    const names = lacking.map(({ name }) => `"${name}"`).join(', ');
    problems.note(placeOf(), `callers with this filter get no metric of ${names}, for lack of "${dimension}".`);
  }
  const open = restrictCatalog(catalog, { rows: [], hiddenMetrics: [...rules.metrics.keys()], hiddenDimensions: [] });
  for (const { text, placeOf } of named.metrics) {
    const { inputs } = catalog.metric(text);
    if (inputs.length > 0 && inputs.every((input) => open.has(input)))
      problems.note(placeOf(), `any caller can still work out "${text}" from ${inputs.join(', ')}.`);
  }
}
