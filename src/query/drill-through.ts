import { compileDrill } from '../compiler/questions/drill-rows.js';
import { checkCount } from '../planner/check-arguments.js';
import { type Cell, planDrill } from '../planner/plan-drill.js';
import type { Optional } from '../planner/question.js';
import { nested } from '../sql/select.js';
import { sql } from '../sql/sql.js';
import type { Session } from '../warehouse/database.js';
import { readPlainRows } from '../warehouse/plain-rows.js';
import type { Budget } from './budget.js';
import type { BuildView } from './build-view.js';
import { LARGEST_PAGE } from './cube-page.js';

export interface DrillQuestion extends Cell {
  /** How many rows of each base metric, at most. */
  readonly first?: Optional<number>;
  readonly offset?: Optional<number>;
}

/** The fact rows behind one of the base metrics that a cell is made of. */
export interface FactRowList {
  readonly metric: string;
  readonly fact: string;
  /** The window in which the metric is read. `from` is null for all days so far. */
  readonly from: string | null;
  readonly to: string;
  /** Whether it stands inside `total()`, and so ignores the slice. */
  readonly isTotal: boolean;
  /** Of all pages. */
  readonly totalCount: number;
  readonly columns: readonly string[];
  readonly rows: readonly (readonly unknown[])[];
}

export const USUAL_ROWS = 100;

export function drillThrough(view: BuildView, question: DrillQuestion, budget: Budget): Promise<FactRowList[]> {
  const drill = planDrill(view, question);
  const first = checkCount(question.first, 'first', 0, LARGEST_PAGE) ?? USUAL_ROWS;
  const offset = checkCount(question.offset, 'offset', 0, 2 ** 31 - 1) ?? 0;
  const read = async (session: Session): Promise<FactRowList[]> => {
    const lists: FactRowList[] = [];
    for (const part of drill.parts) {
      const { window, columns, rows } = compileDrill(view.schema, drill, part);
      const [days] = await session.rows<{ first_day: string; last_day: string }>(
        sql`select first_day, last_day from ${nested(window)}`,
      );
      if (!days) continue;
      const totalCount = await session.count(sql`select count(*) from ${nested(rows)}`);
      budget.spend(Math.max(0, Math.min(first, totalCount - offset)) * columns.length * 2);
      const page = await readPlainRows(
        session,
        nested(sql`from ${nested(rows)} order by all limit ${first} offset ${offset}`),
      );
      const { name: metric, fact } = part.metric;
      const from = part.window.extent.kind === 'cumulative' ? null : days.first_day;
      lists.push({
        metric,
        fact,
        from,
        to: days.last_day,
        isTotal: part.isTotal,
        totalCount,
        columns,
        rows: page.rows,
      });
    }
    return lists;
  };
  return budget.reserve({ queries: drill.parts.length }, () => budget.inTurn((turn) => view.work(turn, 'rows', read)));
}
