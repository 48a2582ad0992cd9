import { hash } from 'node:crypto';
import type { Metric } from '../catalog/catalog.js';
import type { AskedGrain } from '../catalog/grain.js';
import { type CellRequest, compileCubeCount, compileCubePage } from '../compiler/questions/read-cells.js';
import type { CubeSchema } from '../compiler/schema.js';
import { MetricubeError } from '../diagnostics/metricube-error.js';
import { checkCount } from '../planner/check-arguments.js';
import type { Source } from '../planner/choose-source.js';
import { planJob, storedSource } from '../planner/plan-job.js';
import { isBuiltSheet, isStored, type Plan, planQuestion } from '../planner/plan-question.js';
import type { Question } from '../planner/question.js';
import type { Session } from '../warehouse/database.js';
import type { Slice } from './axes.js';
import { type Budget, VALUES_PER_OBJECT } from './budget.js';
import type { BuildView } from './build-view.js';
import { runJob } from './run-job.js';

/** A row in the schema that all cubes share. */
export interface CubeRow {
  readonly metric_model: string;
  readonly anchor_date: string;
  readonly date_grain: AskedGrain;
  readonly slice_object: Slice;
  readonly slice_dimension: string;
  readonly slice_value: string;
  readonly metric_calculation: string;
  readonly metric_value: number;
}

export interface PageOptions {
  /** How many rows at most. */
  readonly first?: number | null | undefined;
  /** The cursor of the last row already seen. */
  readonly after?: string | null | undefined;
}

export interface CubePage {
  readonly edges: readonly { readonly cursor: string; readonly node: CubeRow }[];
  readonly hasNextPage: boolean;
  readonly hasPreviousPage: boolean;
  readonly sources: readonly Source[];
  /** Counts the rows of all pages, which takes queries of its own. */
  totalCount(): Promise<number>;
}

export const USUAL_PAGE = 1000;
export const LARGEST_PAGE = 100_000;

type PageRow = Pick<CubeRow, 'anchor_date' | 'slice_dimension' | 'slice_value' | 'metric_value'> &
  Record<'slice_id' | 'period', number> & { slice_object: string };

/** Where a cell stands in the order of a paged answer. */
type CellPosition = readonly [metric: number, sliceId: number, period: number];

/** The rows that `metrics_cube` has or would have, so each metric keeps to its own span and slices. */
export function readCubePage(view: BuildView, question: Question & PageOptions, budget: Budget): Promise<CubePage> {
  const plan = planQuestion(view, question);
  const size = checkCount(question.first, 'first', 0, LARGEST_PAGE) ?? USUAL_PAGE;
  return budget.reserve({ cells: size * VALUES_PER_OBJECT, queries: 1 }, () =>
    readPage(view, plan, question, size, budget),
  );
}

async function readPage(
  view: BuildView,
  { catalog, metrics, ...sheet }: Plan,
  question: Question & PageOptions,
  size: number,
  budget: Budget,
): Promise<CubePage> {
  const cubes = metrics.map((metric) =>
    cubeOf(view, { ...sheet, catalog, metrics: [metric], facts: metric.facts }, metric, budget),
  );
  // A cursor holds only in its own build, view and question. Anywhere else it would skip or repeat rows.
  const asked = JSON.stringify([
    view.buildId,
    view.id,
    metrics.map(({ name }) => name),
    question.formulas ?? [],
    sheet,
  ]);
  const mark = hash('sha256', asked, 'base64url').slice(0, 10);
  const [firstMetric, ...lastSeen] = question.after ? positionOf(question.after, mark) : [0];

  const edges: CubePage['edges'][number][] = [];
  for (const [index, { metric, read }] of cubes.entries()) {
    if (index < firstMetric || edges.length > size) continue;
    const after = index === firstMetric && lastSeen.length === 2 ? lastSeen : undefined;
    const rows = await read((session, schema, request) =>
      session.rows<PageRow>(compileCubePage(schema, request, size + 1 - edges.length, after)),
    );
    for (const row of rows) {
      const node: CubeRow = {
        metric_model: metric.name,
        anchor_date: row.anchor_date,
        date_grain: sheet.grain,
        slice_object: JSON.parse(row.slice_object),
        slice_dimension: row.slice_dimension,
        slice_value: row.slice_value,
        metric_calculation: metric.calculation,
        metric_value: row.metric_value,
      };
      edges.push({ cursor: `${mark}.${index}.${row.slice_id}.${row.period}`, node });
    }
  }
  return {
    edges: edges.slice(0, size),
    hasNextPage: edges.length > size,
    hasPreviousPage: lastSeen.length > 0,
    sources: cubes.map(({ source }) => source),
    async totalCount() {
      let total = 0;
      for (const { read } of cubes)
        total += await read((session, schema, request) => session.count(compileCubeCount(schema, request)));
      return total;
    },
  };
}

interface MetricCube {
  readonly metric: Metric;
  readonly source: Source;
  read<Result>(query: (session: Session, schema: CubeSchema, request: CellRequest) => Promise<Result>): Promise<Result>;
}

function cubeOf(view: BuildView, plan: Plan, metric: Metric, budget: Budget): MetricCube {
  const request = { metric, sheet: plan, from: plan.from, to: plan.to };
  if (isBuiltSheet(plan.catalog, plan) && isStored(view, metric, plan)) {
    return {
      metric,
      source: storedSource(metric),
      read: (query) =>
        budget.inTurn((turn) => view.work(turn, 'cube', (session) => query(session, view.schema, request))),
    };
  }
  const job = planJob(view, plan);
  return {
    metric,
    source: job.sources[0] as Source,
    read: (query) =>
      budget.reserve({ queries: 1 }, () =>
        budget.inTurn((turn) =>
          runJob(view, job, turn, async ({ session, schema, computeValues }) => {
            await computeValues();
            return query(session, schema, request);
          }),
        ),
      ),
  };
}

function positionOf(cursor: string, mark: string): CellPosition {
  const parts = /^([\w-]+)\.(\d{1,9})\.(\d{1,9})\.(\d{1,9})$/.exec(cursor);
  if (parts?.[1] === mark) return [Number(parts[2]), Number(parts[3]), Number(parts[4])];
  const message = 'The cursor in "after" is not from this question on the current build.';
  throw new MetricubeError('INVALID_CURSOR', message, 'Start again from the first page.');
}
