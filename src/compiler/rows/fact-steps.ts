import { dimensionsOf, type Slicing, TOTAL } from '../../catalog/catalog.js';
import { GRAINS } from '../../catalog/grain.js';
import type { BaseTable } from '../../planner/layout.js';
import { PERIOD } from '../../planner/window.js';
import { named, nested, plain, type Step, select, unionAll } from '../../sql/select.js';
import { identifier, join, raw, type Sql, sql } from '../../sql/sql.js';
import { merge, partColumn } from '../aggregates.js';
import { periodStart } from '../calendar.js';
import { baseTableName, CELL_KEY, type CubeSchema, grainKey, metricsOf, TOTAL_SLICE_ID } from '../schema.js';
import { sliceKey, sliceLookup } from '../slices.js';
import type { Expression, FactRows } from './fact-rows.js';
import { planScan, type ScanPlan } from './scan-plan.js';
import { dimensionColumn, selectedText, selectRows } from './select-rows.js';

/** The way from a fact's rows to its slices, and to the base tables of metrics that merge days. Only `scan` reads the rows. */
export interface FactSteps {
  readonly fact: string;
  readonly scan: Step;
  /** `fact`, `day` and `row_count`, with a null day for rows that have no date. */
  readonly rowCounts: Sql;
  readonly slices: Sql;
  /** Each needs the one before, and the first needs the ids of all slices. */
  readonly rollUps: readonly Step[];
  readonly bases: readonly Step[];
}

const ANCHOR = raw('anchor_date');
const DATED = sql`anchor_date is not null`;
const GROUPING = identifier('grouping id');
const ROW_COUNT = identifier('rows read');

/** How a scan can do less than a build's, which reads every row by day. */
export interface Narrowing {
  /** Puts days together that no window tells apart. */
  readonly dayKey: Sql;
  /** Holds for every row that a metric reads. */
  readonly where: Expression | undefined;
}

export function compileFact(
  schema: CubeSchema,
  rows: FactRows,
  slicings: readonly Slicing[],
  narrowing?: Narrowing,
): FactSteps {
  const { catalog, tables } = schema;
  const baseTables = schema.layout.bases.filter(({ fact, origin }) => fact === rows.name && origin.kind === 'scan');
  const plan = planScan(
    rows,
    baseTables.flatMap((table) => metricsOf(schema, table)),
  );
  const groupings = new Groupings(slicings);
  const table = (stage: string): Sql => tables.scratch(`${rows.name} ${stage}`);
  const [scan, ids, days, periods] = [table('scan'), table('slice ids'), table('by day'), table('by period')];
  const flags = plan.flags.map(({ name }) => identifier(name));
  const partials = plan.partials.map(({ name }) => identifier(name));
  const merged = plan.partials.map(({ name, part }) => named(merge(part, identifier(name)), name));

  // Values become text once for each slice, and not once for each row.
  const text = selectedText(rows);
  const groupsOf = (slicing: Slicing): Sql =>
    nested(select({ distinct: true, columns: groupings.key, from: scan, where: [DATED, groupings.is(slicing)] }));
  const sliceIds = groupings.scanned.map((slicing) => {
    const slice = sliceLookup(schema, slicing, text);
    return select({
      columns: [...groupings.key, sql`${slice.id} as slice_id`],
      from: sql`${groupsOf(slicing)}${slice.join}`,
    });
  });
  const sliced = select({
    columns: [ANCHOR, raw('slice_id'), ...flags, ...partials],
    from: sql`${scan} as scan\njoin ${ids} as ids on ${groupings.sameGroup('scan', 'ids')}`,
    where: [DATED],
  });
  // Any one grouping holds each row once, so merging it gives the total without a grouping of its own.
  const total = select({
    columns: [ANCHOR, named(sql`${TOTAL_SLICE_ID}`, 'slice_id'), ...flags, ...merged],
    from: scan,
    where: [DATED, groupings.isFirst],
    groupBy: [ANCHOR, ...flags],
  });
  const byGrain = GRAINS.filter((grain) => baseTables.some(({ grains }) => grains.includes(grain))).map((grain) => {
    const key = [periodStart(catalog.calendar, grain, ANCHOR), raw('slice_id'), ...flags] as const;
    const labelled = [grainKey(grain), sql`${key[0]} as anchor_date`, ...key.slice(1)];
    if (grain === 'day') return select({ columns: [...labelled, ...partials], from: days });
    return select({ columns: [...labelled, ...merged], from: days, groupBy: key });
  });
  const needsTotal = slicings.includes(TOTAL) && groupings.scanned[0] !== TOTAL;

  return {
    fact: rows.name,
    scan: {
      table: scan,
      purpose: `The one pass over ${rows.name}: by day, for every slice`,
      query: scanQuery(schema, rows, plan, groupings, narrowing),
    },
    rowCounts: select({
      columns: [sql`${rows.name} as fact`, sql`anchor_date as day`, sql`sum(${ROW_COUNT}) as row_count`],
      from: scan,
      where: [groupings.isFirst],
      groupBy: [ANCHOR],
    }),
    slices: unionAll(
      groupings.scanned.map((slicing) =>
        select({ columns: [sql`${rows.name}`, ...sliceKey(slicing, text)], from: groupsOf(slicing) }),
      ),
    ),
    rollUps:
      baseTables.length === 0
        ? []
        : [
            { table: ids, purpose: `The slices of ${rows.name}`, query: unionAll(sliceIds) },
            {
              table: days,
              purpose: 'Days by slice id, and the total',
              query: unionAll(needsTotal ? [sliced, total] : [sliced]),
            },
            { table: periods, purpose: 'Every grain is merged from days', query: unionAll(byGrain) },
          ],
    bases: baseTables.map((base) => ({
      table: baseTableName(schema, base),
      purpose: purposeOf(schema, base),
      query: baseQuery(base, plan, periods),
    })),
  };
}

export function purposeOf({ catalog }: CubeSchema, { metrics }: Pick<BaseTable, 'metrics'>): string {
  return metrics.map((name) => `${name} = ${catalog.metric(name).calculation}`).join('; ');
}

/** The grouping sets of a fact's scan. */
class Groupings {
  readonly scanned: readonly Slicing[];
  readonly dimensions: readonly string[];
  readonly key: readonly Sql[];

  constructor(slicings: readonly Slicing[]) {
    const sliced = slicings.filter((slicing) => slicing !== TOTAL);
    this.scanned = sliced.length > 0 ? sliced : [TOTAL];
    this.dimensions = [...new Set(sliced.flatMap(dimensionsOf))];
    this.key = [GROUPING, ...this.dimensions.map(dimensionColumn)];
  }

  get id(): Sql {
    return this.scanned.length > 1 ? sql`grouping(${this.dimensions.map(dimensionColumn)})` : raw('0');
  }

  get isFirst(): Sql {
    return this.is(this.scanned[0] as Slicing);
  }

  /** SQL's `grouping()` sets a bit for each dimension that is left out, the first one highest. */
  is(slicing: Slicing): Sql {
    const bits = this.dimensions.map((name) => (dimensionsOf(slicing).includes(name) ? 0 : 1));
    return sql`${GROUPING} = ${BigInt(`0b0${bits.join('')}`)}`;
  }

  sameGroup(left: string, right: string): Sql {
    return join(
      this.key.map((it) => sql`${raw(left)}.${it} is not distinct from ${raw(right)}.${it}`),
      '\n  and ',
    );
  }
}

function scanQuery(
  schema: CubeSchema,
  rows: FactRows,
  plan: ScanPlan,
  groupings: Groupings,
  narrowing: Narrowing | undefined,
): Sql {
  const key = [ANCHOR, ...plan.flags.map(({ name }) => identifier(name))];
  const sets = groupings.scanned.map((slicing) => sql`(${[...key, ...dimensionsOf(slicing).map(dimensionColumn)]})`);
  const columns = [...plan.flags, ...plan.inputs].map((column) => named(column.sql, column.name));
  const perRow = selectRows(schema, rows, groupings.dimensions, {
    columns,
    reads: plan.reads,
    where: narrowing?.where,
  });
  return select({
    columns: [
      ...key,
      ...groupings.dimensions.map(dimensionColumn),
      sql`${groupings.id} as ${GROUPING}`,
      sql`count(*) as ${ROW_COUNT}`,
      ...plan.partials.map((column) => named(column.sql, column.name)),
    ],
    from: nested(
      select({
        columns: [sql`${narrowing?.dayKey ?? raw('day')} as anchor_date`, ...plain('*')],
        from: nested(perRow),
      }),
    ),
    groupBy: [sql`grouping sets ${nested(join(sets, ',\n'))}`],
  });
}

function baseQuery({ metrics }: BaseTable, plan: ScanPlan, periods: Sql): Sql {
  const parts = metrics.flatMap((metric) =>
    [...(plan.metrics.get(metric)?.parts ?? [])].map(([part, column]) =>
      named(merge(part, column), partColumn(metric, PERIOD, part)),
    ),
  );
  const where = plan.metrics.get(metrics[0] ?? '')?.where;
  return select({ columns: [...CELL_KEY, ...parts], from: periods, where: [where], groupBy: CELL_KEY });
}
