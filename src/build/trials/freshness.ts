import { type Located, locatedAt } from '../../diagnostics/place.js';
import type { Problems } from '../../diagnostics/problems.js';
import { print } from '../../jinja/print.js';
import { Dict } from '../../jinja/values.js';
import type { Relation } from '../../project/relations.js';
import { raw } from '../../sql/sql.js';
import { buildRelations } from '../models/build-relations.js';
import { planFor, type Selection, selected } from '../models/plan-run.js';
import { renderNode } from '../models/render-node.js';
import { runQuery } from '../models/user-query.js';
import { type RunOptions, readProject } from '../prepare-project.js';
import type { Workshop } from '../workshop.js';
import { inTrial } from './trial.js';

export interface Freshness {
  readonly source: string;
  readonly state: 'pass' | 'warn' | 'error';
  /** In UTC. Null where the source has no rows, which is past every limit. */
  readonly loadedAt: string | null;
  readonly ageSeconds: number | null;
}

const SECONDS = new Map(Object.entries({ minute: 60, hour: 3600, day: 86_400 }));

interface Rule {
  readonly source: Relation;
  readonly warnAfter: number | undefined;
  readonly errorAfter: number | undefined;
  readonly query: Located;
}

/** The age of the newest row of each source that has a limit. */
export function checkFreshness(directory: string, options: RunOptions & Selection): Promise<Freshness[]> {
  return inTrial(readProject(directory, options), async (workshop, inventory) => {
    const { graph, problems } = workshop;
    const { isChosen } = selected(graph, options);
    const rules = graph.ordered.flatMap(
      (it) => (it.resource === 'source' && isChosen(it) && ruleOf(it, problems)) || [],
    );
    const { relations } = await buildRelations(
      workshop,
      planFor(
        graph,
        rules.map(({ source }) => source),
      ),
      inventory,
    );
    const results = await Promise.all(
      rules.filter(({ source }) => relations.has(source)).map((rule) => measure(workshop, rule)),
    );
    return results.filter((result) => result !== undefined);
  });
}

function ruleOf(source: Relation, problems: Problems): Rule | undefined {
  const { config } = source;
  const [freshness, place] = [config.get('freshness'), config.setting('freshness')?.place];
  if (!place) return undefined;
  if (!(freshness instanceof Dict))
    return problems.add(place, 'Expected "warn_after" or "error_after" under "freshness".');
  const [warnAfter, errorAfter] = ['warn_after', 'error_after'].map((key) => {
    const limit = freshness.get(key) ?? null;
    if (limit === null || (limit instanceof Dict && (limit.get('count') ?? null) === null)) return undefined;
    const seconds =
      limit instanceof Dict &&
      Number(limit.get('count')) * (SECONDS.get(print(limit.get('period') ?? '')) ?? Number.NaN);
    return seconds !== false && seconds >= 0
      ? seconds
      : problems.add(place, `"${key}" needs a "count", and a "period" of minute, hour or day.`);
  });
  if (warnAfter === undefined && errorAfter === undefined) return undefined;
  const [field, own] = [config.text('loaded_at_field'), config.text('loaded_at_query')];
  const query =
    own ??
    (field &&
      locatedAt(
        field.placeOf(),
        `select max(${field.text}) from {{ this }} where ${print(freshness.get('filter') ?? 'true')}`,
      ));
  return query
    ? { source, warnAfter, errorAfter, query }
    : problems.add(place, `The freshness of "${source.name}" needs a "loaded_at_field".`);
}

async function measure(
  workshop: Workshop,
  { source, warnAfter, errorAfter, query }: Rule,
): Promise<Freshness | undefined> {
  const { database: session } = workshop;
  const text = await renderNode(workshop, { session, node: source }, query.placeOf(), (context) =>
    print(context.evaluate(query)),
  );
  const select = raw('select cast(epoch_ms(max(cast(#1 as timestamptz))) as double) as latest from');
  const found =
    text &&
    (await runQuery(workshop, source, [select], locatedAt(query.placeOf(), text), (it) =>
      session.row<{ latest: number | null }>(it),
    ));
  if (!found) return undefined;
  const ageSeconds = found.latest === null ? null : (Date.now() - found.latest) / 1000;
  const isPast = (limit: number | undefined): boolean => limit !== undefined && (ageSeconds ?? Infinity) > limit;
  const loadedAt = found.latest === null ? null : new Date(found.latest).toISOString();
  return {
    source: source.name,
    state: isPast(errorAfter) ? 'error' : isPast(warnAfter) ? 'warn' : 'pass',
    loadedAt,
    ageSeconds,
  };
}
