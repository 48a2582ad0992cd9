import { isGrain } from '../../catalog/grain.js';
import { DIFFERENCES } from '../differences.js';
import { bracketed } from '../expressions.js';
import { allOf, type Condition, conditionOf, joinsOf } from '../facts/conditions.js';
import type { Field } from '../facts/fields.js';
import { LeftOut } from '../findings.js';
import type { Filter } from '../read/filter.js';
import type { Input, Measure, NonAdditive } from '../read/manifest.js';
import { atom, type Base, type Build, differing, orElse, type Term, unlessZero } from './terms.js';
import type { Workbench } from './workbench.js';

/** A measure, and which of its rows a metric takes. */
export interface Rows {
  readonly measure: Measure;
  readonly time: Field;
  readonly granularity: string;
  readonly conditions: readonly Condition[];
  readonly fill: number | undefined;
}

/** `input` is a measure, or a simple metric that stands for one. */
export function rowsOf(bench: Workbench, input: Input, outerFilters: readonly Filter[]): Rows {
  const filters = [...input.filters, ...outerFilters];
  if (input.offset ?? input.offsetToGrain) throw new LeftOut('Only derived and ratio metrics take an offset.');
  if (input.of === 'metric') {
    const { calculation, filters: own, fill } = bench.metric(input.name);
    if (calculation?.type !== 'simple') throw new LeftOut('Its input must be a simple metric.', input.name.placeOf());
    const rows = rowsOf(bench, calculation.inputs[0], [...own, ...filters]);
    return { ...rows, fill: rows.fill ?? fill };
  }
  const measure = input.of === 'measure' ? bench.measure(input.name) : input.of;
  const { model } = measure;
  if (model.flaw) throw new LeftOut(`It reads the semantic model "${model.name}", which is left out.`);
  if (measure.flaw) throw new LeftOut(`It reads the measure "${measure.name}", which is left out.`);
  if (!measure.time) throw new LeftOut('Nothing dates its rows: it has no "agg_time_dimension".', measure.place);
  const time = bench.own(model, measure.time);
  const granularity = time.element.kind === 'dimension' && time.element.granularity;
  if (!granularity) throw new LeftOut(`"${time.element.name}" is not a time dimension.`, measure.time.placeOf());
  const conditions = filters.map((filter) => conditionOf(bench.graph.expressions, bench.reach(model), time, filter));
  return { measure, time, granularity, conditions, fill: input.fill };
}

/** The aggregate as a metric of its own, with `fill` where it would be null. */
export function measureTerm(bench: Workbench, rows: Rows, name: string, keepsNull: boolean): Term {
  const { measure, time, conditions, fill } = rows;
  const base = baseOf(bench, rows, name);
  const isZero = ['sum', 'count', 'count_distinct'].includes(base.agg);
  const fields = conditions.flatMap((it) => it.fields);
  const like = differing(
    {
      ...atom(0),
      gap: isZero ? 'zero' : 'null',
      filtersTime: fields.some((it) => !it.join && it.element === time.element),
    },
    measure.isApproximate && base.agg !== 'sum' && DIFFERENCES.approximate,
    base.snapshot && DIFFERENCES.snapshotDate,
    base.snapshot && rows.granularity === 'week' && DIFFERENCES.snapshotOfWeeks,
    fields.some(({ join }) => join?.validFrom ?? join?.from?.validFrom) && DIFFERENCES.versions,
  );
  // A snapshot's sum is null in a period in which its fact has no rows.
  if (fill === 0 && isZero && !base.snapshot)
    return bench.refer({ base }, name, { ...like, gap: 'null', isFilled: true });

  const value = bench.refer({ base }, fill === undefined && !(keepsNull && isZero) ? name : `${name}_value`, like);
  // MetricFlow's sum of nulls is null, but its counts are null only without any row.
  const count = { ...base, agg: 'count', expr: measure.agg === 'sum' && base.agg === 'sum' ? base.expr : undefined };
  const build: Build = (isStrict) =>
    isStrict && isZero
      ? { ...unlessZero(value, bench.refer({ base: count }, `${name}_rows`, like)), gap: 'null' }
      : value;
  return fill === undefined ? build(keepsNull) : filled(build, fill);
}

export function filled(build: Build, fill: number): Term {
  return { ...orElse(build, atom(fill)), isFilled: true };
}

function baseOf(bench: Workbench, rows: Rows, name: string): Base {
  const { measure, time, conditions } = rows;
  const { agg, model, nonAdditive } = measure;
  if (measure.isDiscrete && (agg === 'percentile' || agg === 'median')) {
    throw new LeftOut('Percentiles here interpolate, and this one is discrete.', measure.place);
  }
  const { text: expr } = bench.graph.expressions.onRow(measure.expr);
  const aggregate =
    expr === '1' && (agg === 'sum' || agg === 'count')
      ? { agg: 'count' }
      : agg === 'sum_boolean'
        ? { agg: 'sum', expr: `case when ${bracketed({ text: expr, isCompound: false })} then 1 else 0 end` }
        : {
            agg: agg === 'average' ? 'avg' : agg,
            percentile: measure.percentile && Number(measure.percentile.text),
            expr,
          };
  const [where, joins] = [allOf(conditions), joinsOf(conditions)];
  if (!nonAdditive) return { fact: bench.fact(model, time), joins, ...aggregate, where };
  // MetricFlow picks the date among the rows that pass the filters. Only a fact's own `where` does that here.
  return {
    fact: bench.fact(model, time, where && name, where),
    joins,
    ...aggregate,
    ...snapshotOf(bench, rows, nonAdditive),
  };
}

function snapshotOf(
  bench: Workbench,
  { measure, time, granularity }: Rows,
  { dimension, edge, entities }: NonAdditive,
) {
  if (dimension.text.toLowerCase() !== time.element.name) {
    const why = `A snapshot here goes by the date of its fact, which is "${time.element.name}" and not "${dimension.text}".`;
    throw new LeftOut(why, dimension.placeOf());
  }
  if (!isGrain(granularity)) {
    throw new LeftOut(
      `A snapshot here takes all the rows of a day, and not of one ${granularity}.`,
      dimension.placeOf(),
    );
  }
  const keys = entities.map((entity) => bench.own(measure.model, entity).sql);
  return {
    // MetricFlow loses the rows that have no key.
    where: allOf(keys.map((key) => ({ text: `${bracketed(key)} is not null`, isCompound: false }))),
    snapshot: edge,
    snapshot_by: keys.length > 0 ? keys.map(({ text }) => text) : undefined,
  };
}
