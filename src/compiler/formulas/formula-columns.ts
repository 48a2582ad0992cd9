import type { BaseMetric } from '../../catalog/catalog.js';
import { type Formula, factsIn, featuresIn, type Offset, printFormula } from '../../catalog/formula.js';
import type { Frame } from '../../planner/frame.js';
import { isRunning } from '../../planner/readings.js';
import { isInPlace, nameIn, PERIOD, type Window, windowInside } from '../../planner/window.js';
import { identifier, raw, type Sql, sql } from '../../sql/sql.js';
import { AGGREGATE_STEPS, merge, type Part, partColumn } from '../aggregates.js';
import { add, choose, divide, literal, multiply, negate, power, storedAs, type Value } from '../arithmetic.js';
import { offsetPeriods, touchesSpan } from '../calendar.js';
import { type CubeSchema, columnOf, precisionOf, TOTAL_SLICE_ID } from '../schema.js';
import { definedIn, withinSpan } from './guards.js';
import { GROUND, highest, Layers, type Level } from './layers.js';

interface Term {
  readonly value: Value;
  readonly level: Level;
  /** A column or a constant, which is free to repeat. */
  readonly isAtom: boolean;
  /** An exact sum of sums and counts: its value over many periods is the sum of its values in each. */
  readonly isAdditive: boolean;
}

const IN_TIME = raw('partition by date_grain, slice_id order by anchor_date');
const SO_FAR = sql`over (${IN_TIME} rows unbounded preceding)`;

/** A base metric's value from the columns of its base table. */
export function baseValue(schema: CubeSchema, metric: BaseMetric, window: Window, merged?: (part: Part) => Sql): Value {
  const stored = (part: Part): Sql => identifier(partColumn(metric.name, window, part));
  return AGGREGATE_STEPS[metric.aggregate].final(merged ?? stored, precisionOf(schema, metric), metric.percentile);
}

/** Turns formulas into layers of columns over the joined cubes of their operands. */
export class FormulaColumns {
  readonly layers = new Layers();
  readonly #schema: CubeSchema;
  readonly #frame: Frame;
  readonly #columns = new Map<string, Term>();

  constructor(schema: CubeSchema, frame: Frame) {
    this.#schema = schema;
    this.#frame = frame;
  }

  valueOf(name: string, window: Window): Value {
    return this.#term({ kind: 'metric', name }, window).value;
  }

  #term(formula: Formula, window: Window): Term {
    const name = nameOf(formula, window);
    const known = this.#columns.get(name);
    if (known) return known;
    const { catalog } = this.#schema;
    if (
      window.extent.kind === 'cumulative' &&
      isInPlace(window) &&
      featuresIn(formula, (it) => catalog.metric(it)).length === 0
    ) {
      const each = this.#term(formula, PERIOD);
      if (each.isAdditive) return this.#window(name, each, (it) => sql`sum(${it}) ${SO_FAR}`);
    }
    switch (formula.kind) {
      case 'number':
        return { value: literal(formula.value), level: GROUND, isAtom: true, isAdditive: false };
      case 'metric': {
        const metric = catalog.metric(formula.name);
        const term = metric.kind === 'base' ? this.#base(metric, window) : this.#term(metric.formula, window);
        return this.#column(name, term, 'plain');
      }
      case 'cumulative':
      case 'rolling':
      case 'to_date':
        return this.#term(formula.operands[0], windowInside(catalog, formula, window));
      case 'total':
        return this.#window(name, this.#term(formula.operands[0], window), totalOf);
      case 'offset':
        return this.#offset(formula, window);
      default:
        return this.#operation(formula, window);
    }
  }

  #base(metric: BaseMetric, window: Window): Term {
    if (!isRunning(metric, window)) {
      const value = baseValue(this.#schema, metric, window);
      const term = {
        value,
        level: GROUND,
        isAtom: false,
        isAdditive: value.kind === 'exact' && metric.whenEmpty === 'zero',
      };
      return guarded(term, definedIn(this.#schema, metric, window, this.#frame.grains));
    }
    let level = GROUND;
    const value = baseValue(this.#schema, metric, window, (part) => {
      const column = partColumn(metric.name, PERIOD, part);
      level = this.layers.add(`${column} so far`, sql`${merge(part, identifier(column))} ${SO_FAR}`, GROUND, 'window');
      return identifier(`${column} so far`);
    });
    return { value, level, isAtom: false, isAdditive: false };
  }

  #operation(formula: Extract<Formula, { kind: 'negate' | 'arithmetic' | 'function' }>, window: Window): Term {
    const operator = formula.kind === 'arithmetic' ? formula.operator : undefined;
    const terms = formula.operands.map((operand, index) => {
      const term = this.#term(operand, window);
      const isRepeated = formula.kind === 'function' || (operator === '/' && index === 1);
      return isRepeated && !term.isAtom ? this.#column(nameOf(operand, window), term, 'plain') : term;
    });
    const value = operate(
      formula,
      terms.map((term) => term.value),
    );
    const additive = terms.map((term) => term.isAdditive);
    const constant = terms.map((term) => isConstant(term.value));
    const isLinear =
      operator === '*' || operator === '/'
        ? (additive[0] && constant[1]) || (operator === '*' && constant[0] && additive[1])
        : formula.kind !== 'function' && !additive.includes(false);
    return {
      value,
      level: highest(terms.map((term) => term.level)),
      isAtom: isConstant(value),
      isAdditive: value.kind === 'exact' && isLinear === true,
    };
  }

  #offset(offset: Offset, window: Window): Term {
    const { catalog, tables } = this.#schema;
    const inside = windowInside(catalog, offset, window);
    const [name, operand] = [nameOf(offset, window), this.#term(offset.operands[0], inside)];
    const facts = factsIn(offset, (it) => catalog.metric(it));
    if (inside !== window)
      return this.#column(name, guarded(operand, withinSpan(this.#schema, facts, inside, this.#frame.grains)), 'plain');

    // The calendar has no gaps, so a step of rows is a step of periods, and past its ends there is null.
    const shift = raw(offset.direction === 'prior' ? 'lag' : 'lead');
    const isNarrower = facts.length < this.#frame.facts.length;
    return this.#window(
      name,
      guarded(operand, isNarrower ? touchesSpan(tables, facts) : undefined),
      (value) => sql`${shift}(${value}, ${offsetPeriods(offset.direction, offset.by)}) over (${IN_TIME})`,
    );
  }

  #window(name: string, operand: Term, over: (value: Sql) => Sql): Term {
    const value = storedAs(operand.value, over(operand.value.sql));
    return this.#column(name, { ...operand, value, isAdditive: false }, 'window');
  }

  #column(name: string, term: Term, kind: 'plain' | 'window'): Term {
    const { value } = term;
    const column = value.kind === 'exact' && value.divisor !== 1n ? `${name} times ${value.divisor}` : name;
    const level = this.layers.add(column, value.sql, term.level, kind);
    const stored = { ...term, value: storedAs(value, identifier(column)), level, isAtom: true };
    this.#columns.set(name, stored);
    return stored;
  }
}

function nameOf(formula: Formula, window: Window): string {
  return nameIn(window, formula.kind === 'metric' ? columnOf(formula.name) : printFormula(formula));
}

function guarded(term: Term, condition: Sql | undefined): Term {
  if (!condition) return term;
  const value = storedAs(term.value, sql`case when ${condition} then ${term.value.sql} end`);
  return { ...term, value, isAtom: false, isAdditive: false };
}

function isConstant(value: Value): boolean {
  return value.kind === 'exact' && value.constant !== undefined;
}

function totalOf(value: Sql): Sql {
  return sql`max(case when slice_id = ${TOTAL_SLICE_ID} then ${value} end) over (partition by date_grain, anchor_date)`;
}

function operate(
  formula: Extract<Formula, { kind: 'negate' | 'arithmetic' | 'function' }>,
  values: readonly Value[],
): Value {
  const [left, right] = values as [Value, Value];
  if (formula.kind === 'negate') return negate(left);
  if (formula.kind === 'function') return formula.name === 'power' ? power(left, right) : choose(formula.name, values);
  if (formula.operator === '*') return multiply(left, right);
  return formula.operator === '/' ? divide(left, right) : add(left, formula.operator, right);
}
