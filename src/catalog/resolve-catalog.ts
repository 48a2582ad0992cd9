import { suggest } from '../diagnostics/nearest-name.js';
import type { Problems } from '../diagnostics/problems.js';
import type { Project } from '../project/load-project.js';
import { resolveCalendar } from './calendar.js';
import { Catalog, type Fact, type Metric } from './catalog.js';
import { checkRuleNames, noteRules } from './check-rules.js';
import { indexByName } from './names.js';
import { resolveBase } from './resolve-base.js';
import { resolveFact } from './resolve-fact.js';
import { resolveFormulas } from './resolve-formulas.js';

/** The catalog of whatever is sound in the project; the rest is reported. */
export function resolveCatalog(project: Project, problems: Problems): Catalog {
  const facts = new Map<string, Fact>();
  for (const [name, fact] of indexByName(project.facts, 'fact', problems)) facts.set(name, resolveFact(fact, problems));

  const definitions = indexByName(project.metrics, 'metric', problems);
  const resolved = new Map<string, Metric>();
  for (const [name, definition] of definitions) {
    const { formula, fact, agg, expr, where, percentile, snapshot, snapshotBy, conversion, retention } = definition;
    if (formula) {
      const stray =
        (fact ?? agg ?? expr ?? where ?? percentile ?? snapshot ?? snapshotBy[0])?.placeOf() ??
        (conversion ?? retention)?.place;
      const hint = 'A formula takes no fact, agg, expr or where: put those on the metrics that it reads.';
      if (stray) problems.add(stray, `Metric "${name}" mixes a formula with the keys of a base metric.`, hint);
      continue;
    }
    if (!fact || !(agg ?? conversion ?? retention)) {
      problems.add(definition.name.placeOf(), `Metric "${name}" needs either "formula", or "fact" and "agg".`);
    }
    for (const named of [fact, ...(conversion?.steps.map((step) => step.fact) ?? [])]) {
      if (!named || facts.has(named.text) || !project.isComplete) continue;
      problems.add(named.placeOf(), `Unknown fact "${named.text}".`, suggest(named.text, facts.keys()));
    }
    const metric = resolveBase(definition, fact && facts.get(fact.text), problems);
    if (metric) resolved.set(name, metric);
  }
  resolveFormulas(definitions, resolved, project.isComplete, problems);
  const catalog = new Catalog(
    [...facts.values()],
    [...definitions.keys()].flatMap((name) => resolved.get(name) ?? []),
    resolveCalendar(project.settings, problems),
  );
  const { access } = project.settings;
  // A metric with a mistake is not in the catalog, and its rule is not to blame for that.
  if (access && problems.count === 0) checkRuleNames(access, catalog, problems);
  if (access && problems.count === 0) noteRules(access, catalog, problems);
  return catalog;
}
