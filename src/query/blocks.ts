import DataLoader from 'dataloader';
import type { Metric } from '../catalog/catalog.js';
import { type CellRequest, compileCells } from '../compiler/questions/read-cells.js';
import type { CubeSchema } from '../compiler/schema.js';
import type { Sheet } from '../planner/plan-question.js';
import type { Session } from '../warehouse/database.js';
import { type Axes, sheetKey } from './axes.js';
import type { BuildView } from './build-view.js';
import type { ViewCache } from './cache.js';

/** One metric's values on a sheet: `width` periods from the calendar's `firstPeriod`, for one slice after another. Null is NaN. */
export interface Block {
  readonly values: Float64Array;
  readonly firstPeriod: number;
  readonly width: number;
}

interface BlockRequest extends CellRequest {
  readonly axes: Axes;
  readonly start: number;
  readonly width: number;
}

type KeyedRequest = BlockRequest & { readonly key: string };

/** The periods from index `start` up to `end`. */
export function blockRequest(metric: Metric, sheet: Sheet, axes: Axes, start: number, end: number): BlockRequest {
  return { metric, sheet, axes, start, width: end - start, from: axes.dates[start], to: axes.dates[end - 1] };
}

export const NO_VALUES: Block = { values: new Float64Array(), firstPeriod: 0, width: 0 };

/** Up to this size a sheet is read for all time, so that any later range is served from memory. */
export const MOST_CELLS_READ_AHEAD = 1_000_000;

/** Hot values in memory. The misses of one turn of the event loop become one SQL query. */
export class Blocks {
  readonly #cache: ViewCache;
  readonly #loader: DataLoader<KeyedRequest, Block, string>;

  constructor({ database, schema, cache }: BuildView) {
    this.#cache = cache;
    this.#loader = new DataLoader(
      async (requests) => {
        try {
          const blocks = await readBlocks(database, schema, requests);
          for (const [index, value] of blocks.entries())
            cache.set((requests[index] as KeyedRequest).key, { value, cells: value.values.length });
          return blocks;
        } finally {
          // The loader only remembers what is on its way, so that memory stays within the cache's limit.
          for (const request of requests) this.#loader.clear(request);
        }
      },
      { cacheKeyFn: ({ key }) => key },
    );
  }

  /** A block that holds at least the periods from `start` up to `end`. */
  covering(metric: Metric, sheet: Sheet, axes: Axes, start: number, end: number): Block | Promise<Block> {
    const isWhole = axes.dates.length * axes.slices.length <= MOST_CELLS_READ_AHEAD;
    const [first, last] = isWhole ? [0, axes.dates.length] : [start, end];
    if (start === end) return NO_VALUES;
    const key = `block ${metric.name} ${sheetKey(sheet)} ${first} ${last}`;
    return this.#cache.get<Block>(key) ?? this.#loader.load({ key, ...blockRequest(metric, sheet, axes, first, last) });
  }
}

export async function readBlocks(
  session: Session,
  schema: CubeSchema,
  requests: readonly BlockRequest[],
): Promise<Block[]> {
  const blocks = requests.map(({ metric, axes, start, width }) => {
    const values = new Float64Array(axes.slices.length * width).fill(metric.whenEmpty === 'zero' ? 0 : Number.NaN);
    return { values, firstPeriod: axes.firstPeriod + start, width };
  });
  await session.scanNumbers(compileCells(schema, requests), (row) => {
    const index = row[0] as number;
    const { axes, start, width } = requests[index] as BlockRequest;
    const slice = axes.sliceIndexes.get(row[1] as number) as number;
    (blocks[index] as Block).values[slice * width + (row[2] as number) - axes.firstPeriod - start] = row[3] as number;
  });
  return blocks;
}
