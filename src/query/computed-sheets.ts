import { LRUCache } from 'lru-cache';
import { compileRanking, frameOf } from '../compiler/questions/read-cells.js';
import { slicesIn } from '../compiler/slices.js';
import type { Source } from '../planner/choose-source.js';
import { planJob } from '../planner/plan-job.js';
import type { Plan } from '../planner/plan-question.js';
import type { SortKey } from '../planner/plan-series.js';
import { plain } from '../sql/select.js';
import { type Axes, periodsTouching, readAxes } from './axes.js';
import { BLOCK_OVERHEAD, type Block, blockRequest, MOST_CACHED_CELLS, NO_VALUES, readBlocks } from './blocks.js';
import { Budget, VALUES_PER_OBJECT } from './budget.js';
import type { OpenBuild } from './open-build.js';
import { type RunningJob, runJob } from './run-job.js';

/** A block and a source for each metric of a plan. */
export interface ComputedSheet {
  readonly axes: Axes;
  readonly blocks: readonly Block[];
  readonly sources: readonly Source[];
}

export type SliceValues = readonly (string | null)[];

interface Kept {
  readonly result: unknown;
  readonly size: number;
}

/** Answers that take a job. They are kept while there is room, and callers who ask the same at once share one job. */
export class ComputedSheets {
  readonly #build: OpenBuild;
  readonly #cache = new LRUCache<string, Kept, () => Promise<Kept>>({
    maxSize: MOST_CACHED_CELLS,
    sizeCalculation: ({ size }, key) => size + key.length + BLOCK_OVERHEAD,
    ignoreFetchAbort: true,
    fetchMethod: (_key, _stale, { context }) => context(),
  });

  constructor(build: OpenBuild) {
    this.#build = build;
  }

  values(plan: Plan): Promise<ComputedSheet> {
    return this.#once(plan, 'values', async () => {
      const job = planJob(this.#build, plan);
      return runJob(this.#build, job, async (running) => {
        const { session, schema } = running;
        await refuseManySlices(running, plan);
        const axes = await readAxes(session, schema, plan);
        const [start, end] = periodsTouching(axes, plan);
        const size = plan.metrics.length * axes.slices.length * (end - start + VALUES_PER_OBJECT);
        new Budget().spend(size);
        const isEmpty = start === end;
        if (!isEmpty) await running.computeValues();
        const requests = plan.metrics.map((metric) => blockRequest(metric, plan, axes, start, end));
        const blocks = isEmpty ? requests.map(() => NO_VALUES) : await readBlocks(session, schema, requests);
        return {
          result: { axes, blocks, sources: job.sources },
          size: size + (axes.dates.length + axes.slices.length) * VALUES_PER_OBJECT,
        };
      });
    });
  }

  /** The slices of a plan at the grain `all`, sorted. They are sorted in SQL, so a few can be picked from millions. */
  ranked(plan: Plan, keys: readonly SortKey[], limit: number | undefined): Promise<SliceValues[]> {
    const order = keys.map((key) => ['metric' in key ? key.metric.name : `by ${key.dimension}`, key.isDescending]);
    // A key can read a fact that the answer does not, and that fact's slices are not listed.
    const facts = [...new Set([...plan.facts, ...plan.metrics.flatMap((metric) => metric.facts)])].sort();
    return this.#once(plan, [order, limit], () =>
      runJob(this.#build, planJob(this.#build, { ...plan, facts }), async (running) => {
        if (limit === undefined) await refuseManySlices(running, plan);
        await running.computeValues();
        const rows = await running.session.rows<{ slice_values: SliceValues }>(
          compileRanking(running.schema, plan, keys, limit),
        );
        return { result: rows.map((row) => row.slice_values), size: rows.length * VALUES_PER_OBJECT };
      }),
    );
  }

  async #once<Result>(
    { catalog, metrics, ...sheet }: Plan,
    purpose: unknown,
    compute: () => Promise<Kept & { result: Result }>,
  ): Promise<Result> {
    const formulas = catalog.metrics
      .slice(this.#build.catalog.metrics.length)
      .map(({ name, calculation }) => [name, calculation]);
    const key = JSON.stringify([purpose, metrics.map(({ name }) => name), formulas, sheet]);
    return (this.#cache.get(key) ?? (await this.#cache.forceFetch(key, { context: compute }))).result as Result;
  }
}

/** Before their text is read into memory. */
export async function refuseManySlices({ session, schema }: RunningJob, plan: Plan): Promise<void> {
  new Budget().spend(
    (await session.count(slicesIn(schema.tables, frameOf(plan), plain('count(*)')))) * VALUES_PER_OBJECT,
  );
}
