import { type BaseMetric, dimensionsOf, type Fact, type Slicing, TOTAL } from '../catalog/catalog.js';
import { GRAINS } from '../catalog/grain.js';
import { named, nested, type Step, select, unionAll } from '../sql/select.js';
import { identifier, join, raw, type Sql, sql } from '../sql/sql.js';
import { merge, partColumn } from './aggregates.js';
import { periodStart } from './calendar.js';
import { dayOf, type Expression, type FactRows, textOf } from './fact-rows.js';
import { planScan, type ScanPlan } from './scan-plan.js';
import { CELL_KEY, type CubeSchema, grainKey, SLICES, TOTAL_SLICE_ID } from './schema.js';
import { sliceLabels } from './slices.js';

/** The way from a fact's rows to its base tables. Only `scan` reads the rows. */
export interface FactSteps {
  readonly fact: string;
  readonly scan: Step;
  /** One row: the first and last day, and how many rows there are with and without a date. */
  readonly span: Sql;
  readonly slices: Step;
  /** Each needs the one before, and the first needs the ids of all slices. */
  readonly rollUps: readonly Step[];
  readonly bases: readonly Step[];
}

const ANCHOR = raw('anchor_date');
const GROUPING = identifier('grouping id');
const ROW_COUNT = identifier('rows read');

export function compileFact(schema: CubeSchema, rows: FactRows): FactSteps {
  const { catalog, tables } = schema;
  const baseTables = schema.layout.bases.filter(({ fact }) => fact === rows.name);
  const plan = planScan(
    rows,
    baseTables.flatMap(({ metrics }) => metrics.map((name) => catalog.metric(name) as BaseMetric)),
  );
  const groupings = new Groupings(catalog.fact(rows.name));
  const table = (stage: string): Sql => tables.scratch(`${rows.name} ${stage}`);
  const [scan, slices, days, periods] = [table('scan'), table('slice labels'), table('by day'), table('by period')];
  const flags = plan.flags.map(({ name }) => identifier(name));
  const partials = plan.partials.map(({ name }) => identifier(name));
  const merged = plan.partials.map(({ name, part }) => named(merge(part, identifier(name)), name));
  const dated = sql`anchor_date is not null`;

  const sliced = select({
    columns: [ANCHOR, raw('slice_id'), ...flags, ...partials],
    from: sql`${scan} as scan\njoin ${slices} as labels on ${groupings.sameGroup('scan', 'labels')}\njoin ${tables.kept(SLICES)} using (slice_object)`,
    where: [dated],
  });
  // Any one grouping holds each row once, so merging it gives the total without a grouping of its own.
  const total = select({
    columns: [ANCHOR, named(sql`${TOTAL_SLICE_ID}`, 'slice_id'), ...flags, ...merged],
    from: scan,
    where: [dated, groupings.isFirst],
    groupBy: [ANCHOR, ...flags],
  });
  const byGrain = GRAINS.map((grain) => {
    const key = [periodStart(grain, ANCHOR), raw('slice_id'), ...flags] as const;
    const labelled = [grainKey(grain), sql`${key[0]} as anchor_date`, ...key.slice(1)];
    if (grain === 'day') return select({ columns: [...labelled, ...partials], from: days });
    return select({ columns: [...labelled, ...merged], from: days, groupBy: key });
  });

  return {
    fact: rows.name,
    scan: {
      table: scan,
      purpose: `The one pass over ${rows.name}: by day, for every slice`,
      query: scanQuery(rows, plan, groupings),
    },
    span: select({
      columns: [
        sql`${rows.name} as fact`,
        sql`min(anchor_date) as first_day`,
        sql`max(anchor_date) as last_day`,
        sql`coalesce(sum(${ROW_COUNT}), 0) as row_count`,
        sql`coalesce(sum(${ROW_COUNT}) filter (where anchor_date is null), 0) as undated_count`,
      ],
      from: scan,
      where: [groupings.isFirst],
    }),
    slices: {
      table: slices,
      purpose: `The slices of ${rows.name}, as text`,
      query: slicesQuery(rows, groupings, scan),
    },
    rollUps: [
      {
        table: days,
        purpose: 'Days by slice id, and the total',
        query: unionAll(groupings.sliced.length > 0 ? [sliced, total] : [total]),
      },
      { table: periods, purpose: 'Every grain is merged from days', query: unionAll(byGrain) },
    ],
    bases: baseTables.map(({ name, metrics }) => ({
      table: tables.kept(name),
      purpose: metrics.map((metric) => `${metric} = ${catalog.metric(metric).calculation}`).join('; '),
      query: baseQuery(metrics, plan, periods),
    })),
  };
}

/** The grouping sets of a fact's scan. */
class Groupings {
  readonly sliced: readonly Slicing[];
  readonly dimensions: readonly string[];

  constructor(fact: Fact) {
    this.sliced = fact.builtSlicings.filter((slicing) => slicing !== TOTAL);
    this.dimensions = [...new Set(this.sliced.flatMap(dimensionsOf))];
  }

  get scanned(): readonly Slicing[] {
    return this.sliced.length > 0 ? this.sliced : [TOTAL];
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
    const columns = [GROUPING, ...this.dimensions.map(dimensionColumn)];
    return join(
      columns.map((it) => sql`${raw(left)}.${it} is not distinct from ${raw(right)}.${it}`),
      '\n  and ',
    );
  }
}

function dimensionColumn(name: string): Sql {
  return identifier(`by ${name}`);
}

function scanQuery(rows: FactRows, plan: ScanPlan, groupings: Groupings): Sql {
  const dimensions = groupings.dimensions.map(dimensionColumn);
  const key = [ANCHOR, ...plan.flags.map(({ name }) => identifier(name))];
  const sets = groupings.scanned.map((slicing) => sql`(${[...key, ...dimensionsOf(slicing).map(dimensionColumn)]})`);
  const perRow = select({
    columns: [
      sql`${dayOf(rows.anchorDate)} as anchor_date`,
      ...groupings.dimensions.map(
        (name) => sql`${(rows.dimensions.get(name) as Expression).sql} as ${dimensionColumn(name)}`,
      ),
      ...[...plan.flags, ...plan.inputs].map((column) => named(column.sql, column.name)),
    ],
    from: rows.from,
    where: [rows.where?.sql],
  });
  return select({
    columns: [
      ...key,
      ...dimensions,
      sql`${dimensions.length > 0 ? sql`grouping(${dimensions})` : 0} as ${GROUPING}`,
      sql`count(*) as ${ROW_COUNT}`,
      ...plan.partials.map((column) => named(column.sql, column.name)),
    ],
    from: nested(perRow),
    groupBy: [sql`grouping sets ${nested(join(sets, ',\n'))}`],
  });
}

/** Values become text here, once for each slice and not once for each row. */
function slicesQuery(rows: FactRows, groupings: Groupings, scan: Sql): Sql {
  const key = [GROUPING, ...groupings.dimensions.map(dimensionColumn)];
  const text = (name: string): Sql => textOf(dimensionColumn(name), (rows.dimensions.get(name) as Expression).type);
  const labels = groupings.scanned.map((slicing) =>
    select({
      columns: [...key, ...sliceLabels(slicing, text)],
      from: nested(
        select({
          distinct: true,
          columns: key,
          from: scan,
          where: [sql`anchor_date is not null`, groupings.is(slicing)],
        }),
      ),
    }),
  );
  return unionAll(labels);
}

function baseQuery(metrics: readonly string[], plan: ScanPlan, periods: Sql): Sql {
  const parts = metrics.flatMap((metric) =>
    [...(plan.metrics.get(metric)?.parts ?? [])].map(([part, column]) =>
      named(merge(part, column), partColumn(metric, part)),
    ),
  );
  const where = plan.metrics.get(metrics[0] ?? '')?.where;
  return select({ columns: [...CELL_KEY, ...parts], from: periods, where: [where], groupBy: CELL_KEY });
}
