import { DIFFERENCES } from '../differences.js';
import { LeftOut } from '../findings.js';
import type { Filter } from '../read/filter.js';
import type { Calculation, Conversion, Input, Metric } from '../read/manifest.js';
import { conversionsTerm } from './conversions.js';
import { derivedTerm } from './derived.js';
import { filled, measureTerm, rowsOf } from './measures.js';
import { type Build, differing, operation, type Term, unlessZero } from './terms.js';
import { cumulativeTerm, offsetTerm } from './windows.js';
import type { Workbench } from './workbench.js';

/** How a metric is read. */
interface Use {
  readonly name: string;
  /** Those of the metrics that read it. MetricFlow passes filters down to the rows. */
  readonly filters: readonly Filter[];
  readonly keepsNull: boolean;
}

/** A term that is one reference, to the draft of the metric. Throws LeftOut. */
export function metricTerm(bench: Workbench, metric: Metric, use: Use): Term {
  const key = [
    'metric',
    metric.name,
    use.keepsNull,
    use.filters.map(({ sql, mentions }) => [sql.text, [...mentions.values()].map((it) => ({ ...it, place: 0 }))]),
  ];
  return bench.once(key, () => {
    const calculation = metric.calculation as Calculation;
    const term = calculate(bench, metric, calculation, { ...use, filters: [...metric.filters, ...use.filters] });
    const isOwnBase = term.parts.length === 1 && calculation.type !== 'derived';
    return isOwnBase ? term : bench.refer({ formula: term.parts }, use.name, term);
  });
}

function calculate(bench: Workbench, metric: Metric, calculation: Calculation, use: Use): Term {
  const { name, filters, keepsNull } = use;
  if (metric.fill !== undefined && calculation.type !== 'simple' && calculation.type !== 'cumulative') {
    throw new LeftOut('"fill_nulls_with" has a meaning only for simple and cumulative metrics.');
  }
  switch (calculation.type) {
    case 'simple': {
      const rows = rowsOf(bench, calculation.inputs[0], filters);
      return measureTerm(bench, { ...rows, fill: rows.fill ?? metric.fill }, name, keepsNull);
    }
    case 'ratio': {
      const [numerator, denominator] = calculation.inputs;
      const top = inputTerm(bench, numerator, use, 'numerator')(keepsNull);
      return operation(top, '/', inputTerm(bench, denominator, use, 'denominator')(keepsNull));
    }
    case 'derived': {
      const { expr, inputs } = calculation;
      const named = inputs.map((input) => [(input.alias ?? input.name.text).toLowerCase(), input] as const);
      const builds = new Map(named.map(([alias, input]) => [alias, inputTerm(bench, input, use, alias)]));
      if (builds.size < inputs.length) throw new LeftOut('Two of its inputs have one name. Give one an alias.');
      return derivedTerm(expr, bench.graph.expressions.tree(expr), builds, keepsNull);
    }
    case 'cumulative': {
      const [input] = calculation.inputs;
      const rows = rowsOf(bench, input, filters);
      const value = measureTerm(bench, { ...rows, fill: rows.fill ?? metric.fill }, partName(input, use), keepsNull);
      return differing(
        cumulativeTerm(calculation, rows, value),
        input.filters.length > 0 && DIFFERENCES.inputFilter,
        bench.reach(rows.measure.model).joins.some((it) => it.validFrom) && DIFFERENCES.windowOfVersions,
      );
    }
    case 'conversion':
      return conversionTerm(bench, calculation, use);
  }
}

function inputTerm(bench: Workbench, input: Input, use: Use, role: string): Build {
  const { offset, offsetToGrain } = input;
  if (offsetToGrain) {
    const why = `"offset_to_grain" reads the start of each ${offsetToGrain.text}, and offsets here have a fixed length.`;
    throw new LeftOut(why, offsetToGrain.placeOf());
  }
  const metric = bench.metric(input.name);
  const filters = [...input.filters, ...use.filters];
  const name = filters.length === 0 ? metric.name : `${use.name}_${role}`;
  const read: Build = (keepsNull) => {
    const plain = metricTerm(bench, metric, { name, filters, keepsNull: false });
    return keepsNull && plain.gap !== 'null'
      ? metricTerm(bench, metric, { name: `${name}_or_null`, filters, keepsNull })
      : plain;
  };
  if (!offset) return read;
  // An offset is null outside the data, which MetricFlow fills like any other null.
  const { calculation } = metric;
  const isOfRows = calculation?.type === 'simple' || calculation?.type === 'cumulative';
  const fill = isOfRows ? (rowsOf(bench, calculation.inputs[0], []).fill ?? metric.fill) : undefined;
  const moved: Build = (keepsNull) => offsetTerm(read(keepsNull), offset);
  if (fill !== undefined) return () => filled(moved, fill);
  return (keepsNull) => differing(moved(keepsNull), read(false).isFilled && DIFFERENCES.offsetFill);
}

function conversionTerm(bench: Workbench, conversion: Conversion, use: Use): Term {
  const [baseInput, goalInput] = conversion.inputs;
  // A metric's filters choose among its base events, and never among the conversions.
  const [base, goal] = [rowsOf(bench, baseInput, use.filters), rowsOf(bench, goalInput, [])];
  const isPlain = !conversion.isRate && !use.keepsNull && !goal.fill;
  const count = conversionsTerm(bench, conversion, base, goal, isPlain ? use.name : `${use.name}_conversions`);
  const build: Build = (keepsNull) => (keepsNull ? { ...unlessZero(count, count), gap: 'null' } : count);
  const value: Term = goal.fill
    ? filled(build, goal.fill)
    : goal.fill === 0
      ? { ...count, gap: 'null', isFilled: true }
      : build(use.keepsNull);
  const events = measureTerm(bench, base, partName(baseInput, use), false);
  return differing(
    { ...(conversion.isRate ? operation(value, '/', events) : value), filtersTime: events.filtersTime },
    ...events.differences,
    (baseInput.filters.length > 0 || goal.conditions.length > 0) && DIFFERENCES.inputFilter,
  );
}

function partName({ name, filters }: Input, use: Use): string {
  return filters.length + use.filters.length === 0 ? name.text : `${use.name}_${name.text}`;
}
