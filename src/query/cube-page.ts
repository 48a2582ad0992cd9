import { createHash } from 'node:crypto';
import type { Grain } from '../catalog/grain.js';
import { type CellPosition, type CellRequest, compileCubeCount, compileCubePage } from '../compiler/read-cells.js';
import type { CubeSchema } from '../compiler/schema.js';
import { MetricubeError } from '../diagnostics/metricube-error.js';
import type { Database } from '../warehouse/database.js';
import type { Slice } from './axes.js';

/** A row in the schema that all cubes share. */
export interface CubeRow {
  readonly metric_model: string;
  readonly anchor_date: string;
  readonly date_grain: Grain;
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
  /** Counts the rows of all pages, which takes a query of its own. */
  totalCount(): Promise<number>;
}

export const USUAL_PAGE = 1000;
export const LARGEST_PAGE = 100_000;

type PageRow = Pick<CubeRow, 'anchor_date' | 'slice_dimension' | 'slice_value' | 'metric_value'> &
  Record<'request' | 'slice_id' | 'period', number> & { slice_object: string };

export function pageSize({ first }: PageOptions): number {
  const size = first ?? USUAL_PAGE;
  if (Number.isInteger(size) && size >= 0 && size <= LARGEST_PAGE) return size;
  throw new MetricubeError(
    'INVALID_ARGUMENT',
    `"first" must be from 0 to ${LARGEST_PAGE.toLocaleString('en')}, not ${size}.`,
  );
}

export async function readCubePage(
  build: { readonly id: string; readonly database: Database; readonly schema: CubeSchema },
  requests: readonly CellRequest[],
  options: PageOptions,
): Promise<CubePage> {
  const { id, database, schema } = build;
  const size = pageSize(options);
  // A cursor holds only in its own build and question. Anywhere else it would skip or repeat rows.
  const asked = JSON.stringify([id, requests.map(({ metric, ...rest }) => [metric.name, rest])]);
  const mark = createHash('sha256').update(asked).digest('base64url').slice(0, 10);
  const after = options.after ? positionOf(options.after, mark) : undefined;
  const rows = await database.rows<PageRow>(compileCubePage(schema, requests, size + 1, after));
  const edges = rows.slice(0, size).map((row) => {
    const { metric, sheet } = requests[row.request] as CellRequest;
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
    return { cursor: `${mark}.${row.request}.${row.slice_id}.${row.period}`, node };
  });
  return {
    edges,
    hasNextPage: rows.length > size,
    hasPreviousPage: after !== undefined,
    totalCount: () => database.count(compileCubeCount(schema, requests)),
  };
}

function positionOf(cursor: string, mark: string): CellPosition {
  const parts = /^([\w-]+)\.(\d{1,9})\.(\d{1,9})\.(\d{1,9})$/.exec(cursor);
  if (parts?.[1] === mark) return [Number(parts[2]), Number(parts[3]), Number(parts[4])];
  const message = 'The cursor in "after" is not from this question on the current build.';
  throw new MetricubeError('INVALID_CURSOR', message, 'Start again from the first page.');
}
