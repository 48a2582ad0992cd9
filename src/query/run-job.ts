import { countEveryCell } from '../compiler/formulas/formula-query.js';
import { compileJob } from '../compiler/questions/job-steps.js';
import type { CubeSchema } from '../compiler/schema.js';
import { MetricubeError } from '../diagnostics/metricube-error.js';
import { MOST_FRAME_CELLS } from '../planner/frame.js';
import type { Job } from '../planner/plan-job.js';
import type { Step } from '../sql/select.js';
import { sql } from '../sql/sql.js';
import { explainOverflow } from '../store/explain-overflow.js';
import type { Session } from '../warehouse/database.js';
import type { BuildView } from './build-view.js';
import type { Turn } from './queue.js';

export interface RunningJob {
  readonly session: Session;
  /** Its periods and slices are there from the start. */
  readonly schema: CubeSchema;
  /** When its turn came, by `performance.now()`. */
  readonly start: number;
  computeValues(): Promise<void>;
}

/** Makes a job's tables for as long as `read` takes. */
export function runJob<Result>(
  view: BuildView,
  job: Job,
  turn: Turn,
  read: (running: RunningJob) => Promise<Result>,
): Promise<Result> {
  const { schema, codings, axes, values } = compileJob(view.schema, job);
  return view.work(turn, job.readsRows ? 'rows' : 'cube', async (session) => {
    const start = performance.now();
    for (const coding of codings) await session.run(sql`create temp type ${coding.type} as enum (${coding.values})`);
    await createTables(session, axes);
    async function computeValues(): Promise<void> {
      for (const table of schema.layout.formulas) {
        const count = countEveryCell(schema, table);
        if (!count || (await session.count(count)) <= MOST_FRAME_CELLS) continue;
        const message = `"${table.metrics[0]}" would be computed over more than ${MOST_FRAME_CELLS.toLocaleString('en')} cells.`;
        throw new MetricubeError('TOO_LARGE', message, 'Ask for a coarser grain or fewer dimensions.');
      }
      await createTables(session, values);
    }
    return read({ session, schema, start, computeValues });
  });
}

export async function createTables(session: Session, steps: readonly Step[]): Promise<void> {
  for (const step of steps) {
    const query = step.isSpare && (await session.count(step.isSpare)) ? sql`from (${step.query}) limit 0` : step.query;
    await session.run(sql`create temp table ${step.table} as ${query}`).catch((error) => explainOverflow(error, step));
  }
}
