import type { Catalog, Slicing } from '../catalog/catalog.js';
import { type CubeSchema, factRows, SLICES } from '../compiler/schema.js';
import type { DimensionKind } from '../planner/conditions.js';
import type { Built } from '../planner/plan-question.js';
import type { Days } from '../planner/window.js';
import { keyKind } from '../sql/column-type.js';
import { sql } from '../sql/sql.js';
import type { FactSpan } from '../store/manifest.js';
import type { Session } from '../warehouse/database.js';
import type { ViewCache } from './cache.js';
import type { OpenBuild } from './open-build.js';

type Span = Pick<FactSpan, 'fact' | 'firstDay' | 'lastDay'>;

/** The id of the view from which nothing is kept. */
export const WHOLE = '';

export interface ViewParts {
  /** The same for all callers who see the same. */
  readonly id: string;
  readonly schema: CubeSchema;
  readonly spans: readonly Span[];
}

/** A build as some callers see it. Questions are answered from this alone, and never learn what lies outside it. */
export class BuildView implements Built {
  readonly id: string;
  readonly buildId: string;
  readonly catalog: Catalog;
  readonly schema: CubeSchema;
  readonly cache: ViewCache;
  /** For quick reads of stored values. Anything more goes through `work`. */
  readonly database: Session;
  readonly work: OpenBuild['work'];
  readonly limits: OpenBuild['engine']['limits'];
  readonly #spans: readonly Span[];
  readonly #sliceCounts = new Map<string, number>();

  private constructor(build: OpenBuild, { id, schema, spans }: ViewParts) {
    this.id = id;
    this.buildId = build.manifest.id;
    this.catalog = schema.catalog;
    this.schema = schema;
    this.cache = build.cache.of(id);
    this.database = build.database;
    this.work = build.work.bind(build);
    this.limits = build.engine.limits;
    this.#spans = spans;
  }

  static async of(build: OpenBuild, parts: ViewParts, session: Session): Promise<BuildView> {
    const view = new BuildView(build, parts);
    if (build.manifest.metrics.length === 0) return view;
    const counts = await session.rows<{ fact: string; slicing: Slicing; count: number }>(sql`
      select fact, slicing, cast(count(*) as double) as count
      from (select unnest(facts) as fact, slicing from ${parts.schema.tables.kept(SLICES)}) group by all`);
    for (const { fact, slicing, count } of counts) view.#sliceCounts.set(`${fact} ${slicing}`, count);
    return view;
  }

  readonly kindOf = (fact: string, dimension: string): DimensionKind => {
    const type = factRows(this.schema, fact).dimensions.get(dimension)?.type;
    if (type?.family === 'instant') return type.family;
    const kind = type && keyKind(type);
    return kind === 'exact' ? 'number' : kind === 'date' ? kind : 'text';
  };

  readonly spanOf = (facts: readonly string[]): Days | undefined => {
    const days = this.#spans
      .flatMap(({ fact, firstDay, lastDay }) =>
        facts.includes(fact) && firstDay && lastDay ? [firstDay, lastDay] : [],
      )
      .sort();
    return days[0] ? { first: days[0], last: days.at(-1) as string } : undefined;
  };

  readonly sliceCount = (fact: string, slicing: Slicing): number => this.#sliceCounts.get(`${fact} ${slicing}`) ?? 0;

  /** The earliest of some facts' last days. */
  firstToEnd(facts: readonly string[]): string {
    let earliest = '9999-12-31';
    for (const { fact, lastDay } of this.#spans)
      if (lastDay && lastDay < earliest && facts.includes(fact)) earliest = lastDay;
    return earliest;
  }
}
