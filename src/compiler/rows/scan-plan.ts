import type { BaseMetric } from '../../catalog/catalog.js';
import { groupBy } from '../../planner/group-by.js';
import { identifier, join, raw, type Sql, sql } from '../../sql/sql.js';
import { AGGREGATE_STEPS, type Part, partial } from '../aggregates.js';
import type { Expression, FactRows, Measure } from './fact-rows.js';
import { anyOf, onlyWhere } from './fact-rows.js';

export interface ScanColumn {
  readonly name: string;
  readonly sql: Sql;
}

/** How one pass over a fact's rows serves all its base metrics. */
export interface ScanPlan {
  /** Computed for each row and grouped by: a bit for each filter that the row passes. */
  readonly flags: readonly ScanColumn[];
  /** Computed for each row and aggregated. */
  readonly inputs: readonly ScanColumn[];
  readonly reads: readonly (Expression | undefined)[];
  readonly partials: readonly (ScanColumn & { readonly part: Part })[];
  /** For each metric, the groups of the scan that hold its rows, and the columns that hold its parts. */
  readonly metrics: ReadonlyMap<string, { readonly where: Sql | undefined; readonly parts: ReadonlyMap<Part, Sql> }>;
}

const BITS_PER_FLAG = 30;
const FEWEST_FLAGGED_FILTERS = 3;

export function planScan(fact: FactRows, metrics: readonly BaseMetric[]): ScanPlan {
  const measureOf = (metric: BaseMetric): Measure => fact.measures.get(metric.name) as Measure;
  const measures = metrics.map(measureOf);
  const { flags, flagTests } = flagFilters(measures);
  const isFlagged = (where: Expression | undefined): boolean => !where || flagTests.has(where.sql.text);
  const sharedInputs = new Map(
    groupBy(
      measures.filter(({ where }) => isFlagged(where)),
      ({ value }) => value?.sql.text ?? '',
    ).map((sharers) => [sharers[0].value?.sql.text, sharedInput(sharers)]),
  );

  const inputs = new Map<string, ScanColumn>();
  const partials = new Map<string, ScanPlan['partials'][number]>();
  function partialOf(part: Part, input: Sql | undefined): Sql {
    const column = input && (inputs.get(input.text) ?? { name: `input ${inputs.size + 1}`, sql: input });
    if (column) inputs.set(column.sql.text, column);
    const name = `${part} of ${column?.name ?? 'rows'}`;
    partials.set(name, {
      name,
      part,
      sql: partial(part, column ? identifier(column.name) : raw('*')),
    });
    return identifier(name);
  }

  const planned = metrics.map((metric) => {
    const { value, where } = measureOf(metric);
    const ownFilter = isFlagged(where) ? undefined : where?.sql;
    const passing = (result: Sql): Sql => sql`case when ${ownFilter ?? true} then ${result} end`;
    const input = ownFilter ? passing(value?.sql ?? raw('1')) : sharedInputs.get(value?.sql.text);
    const parts = new Map(AGGREGATE_STEPS[metric.aggregate].parts.map((part) => [part, partialOf(part, input)]));
    const groups = ownFilter
      ? sql`${partialOf('count', passing(raw('1')))} > 0`
      : where && flagTests.get(where.sql.text);
    return [metric.name, { where: groups, parts }] as const;
  });
  const reads = measures.flatMap(({ value, where }) => [value, where]);
  return { flags, reads, inputs: [...inputs.values()], partials: [...partials.values()], metrics: new Map(planned) };
}

/**
 * Filters on the same columns, like `kind = 'new'` and `kind = 'churn'`, split rows into few classes, and
 * grouping by the class is cheaper than an aggregate per filter. Unrelated filters would multiply the classes,
 * so only the largest such family is flagged.
 */
function flagFilters(measures: readonly Measure[]): { flags: ScanColumn[]; flagTests: Map<string, Sql> } {
  const filters = new Map(measures.flatMap(({ where }) => (where ? [[where.sql.text, where] as const] : [])));
  const [family = []] = groupBy(filters.values(), (filter) => filter.columns).sort((a, b) => b.length - a.length);
  const flags: ScanColumn[] = [];
  const flagTests = new Map<string, Sql>();
  for (let start = 0; family.length >= FEWEST_FLAGGED_FILTERS && start < family.length; start += BITS_PER_FLAG) {
    const name = `filters passed ${flags.length + 1}`;
    const bits = family.slice(start, start + BITS_PER_FLAG).map((filter, bit) => {
      flagTests.set(filter.sql.text, sql`(${identifier(name)} & ${2 ** bit}) > 0`);
      return sql`case when ${filter.sql} then ${2 ** bit} else 0 end`;
    });
    flags.push({ name, sql: join(bits, '\n  + ') });
  }
  return { flags, flagTests };
}

/** An expression may fail, as a cast can, on rows that none of its metrics reads. It must not be run on those. */
function sharedInput(sharers: readonly [Measure, ...Measure[]]): Sql | undefined {
  const { value } = sharers[0];
  return value && onlyWhere(anyOf(sharers.map(({ where }) => where)), value).sql;
}
