import { type Step, select } from '../../sql/select.js';
import { identifier, raw, type Sql, sql } from '../../sql/sql.js';

/**
 * How early a column can be computed. Window functions each cost a sort of all cells, so they gather
 * at depth 0 of a stage, and plain arithmetic fills the depths between.
 */
export interface Level {
  readonly stage: number;
  readonly depth: number;
}

export const GROUND: Level = { stage: 0, depth: 0 };

function compare(a: Level, b: Level): number {
  return a.stage - b.stage || a.depth - b.depth;
}

export function highest(levels: readonly Level[]): Level {
  return levels.reduce((a, b) => (compare(a, b) < 0 ? b : a), GROUND);
}

/** A stack of selects, each adding named columns to the one below, so that nothing is computed twice. */
export class Layers {
  readonly #layers = new Map<string, { level: Level; columns: Sql[] }>();

  /** Adds a column that reads columns up to the level `after`, and gives its own level. */
  add(name: string, value: Sql, after: Level, kind: 'plain' | 'window'): Level {
    const level = kind === 'window' ? { stage: after.stage + 1, depth: 0 } : { ...after, depth: after.depth + 1 };
    const key = `${level.stage}.${level.depth}`;
    const layer = this.#layers.get(key) ?? { level, columns: [] };
    this.#layers.set(key, layer);
    layer.columns.push(sql`${value} as ${identifier(name)}`);
    return level;
  }

  /** The selects over `ground`, lowest first. */
  over(ground: Sql): Step[] {
    const tableAt = (index: number): Sql => (index === 0 ? ground : identifier(`step ${index}`));
    return [...this.#layers.values()]
      .sort((a, b) => compare(a.level, b.level))
      .map(({ columns }, index) => ({
        table: tableAt(index + 1),
        query: select({ columns: [raw('*'), ...columns], from: tableAt(index) }),
      }));
  }
}
