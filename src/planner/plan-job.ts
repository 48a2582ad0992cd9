import { dimensionsOf, type Metric, type Slicing, TOTAL } from '../catalog/catalog.js';
import { type Choice, chooseSlicings, coveringSlicing, listed, type Source } from './choose-source.js';
import { baseTablesFor, type Layout, type Need } from './layout.js';
import { formulaTablesFor } from './plan-layout.js';
import type { Built, Plan } from './plan-question.js';
import { daysReached } from './reach.js';
import { readingsOf } from './readings.js';
import { type DateRange, type Days, PERIOD, type Window } from './window.js';

/** A small build, made for one question, of the values that the cube does not hold. */
export interface Job {
  readonly plan: Plan;
  readonly layout: Layout;
  /** The one asked for, and the total too where a formula reads it. */
  readonly slicings: readonly Slicing[];
  /** No row outside these days can change the answer. */
  readonly bounds: DateRange;
  /** The one period of the grain `all`. */
  readonly range: Days | undefined;
  readonly sources: readonly Source[];
  /** For values, or only to find the slices. */
  readonly readsRows: boolean;
}

/** The days of the grain `all`, with a missing end from the span of some facts. */
export function rangeOf(built: Built, facts: readonly string[], { from, to }: DateRange): Days {
  // Facts without rows have no span, and then any day gives the same values.
  const { first, last } = built.spanOf(facts) ?? { first: '2000-01-01', last: '2000-01-01' };
  return { first: from ?? (to && to < first ? to : first), last: to ?? (from && from > last ? from : last) };
}

/** The window in which a metric's formula starts. */
export function rootWindow(built: Built, plan: Plan, metric: Metric): Window {
  return plan.grain === 'all' ? { ...PERIOD, range: rangeOf(built, metric.facts, plan) } : PERIOD;
}

export function planJob(built: Built, plan: Plan): Job {
  const { catalog, metrics, grain } = plan;
  const windowOf = (metric: Metric): Window => rootWindow(built, plan, metric);
  const slicings = [...new Set([plan.slicing, ...(metrics.some(({ uses }) => uses.includes('total')) ? [TOTAL] : [])])];
  const choose = ({ metric, window }: Omit<Need, 'grains'>): Choice =>
    chooseSlicings(catalog.fact(metric.fact), metric, window, plan, slicings);
  const readings = metrics.map((metric) => readingsOf(catalog, metric, windowOf(metric)));
  const bases = baseTablesFor(
    readings.flat().map((reading) => ({ ...reading, grains: [grain] })),
    {
      keyOf: (metric) => metric.sharingKey,
      slicingsOf: () => slicings,
      fromCube(need) {
        const choice = choose(need);
        return 'slicings' in choice ? { kind: 'cube', ...choice } : undefined;
      },
    },
  );
  const formulas = formulaTablesFor(catalog, metrics, windowOf, () => ({
    facts: plan.facts,
    grains: [grain],
    slicings,
  }));
  const range = grain === 'all' ? rangeOf(built, plan.facts, plan) : undefined;
  return {
    plan,
    layout: { bases, formulas },
    slicings,
    bounds: daysReached(plan, built.spanOf(plan.facts), range),
    range,
    readsRows:
      bases.some(({ origin }) => origin.kind === 'rows') ||
      plan.facts.some((fact) => coveringSlicing(catalog.fact(fact), plan, plan.slicing) === undefined),
    sources: metrics.map(({ name }, index) => sourceOf(name, plan, readings[index]?.map(choose) ?? [])),
  };
}

function sourceOf(metric: string, plan: Plan, choices: readonly Choice[]): Source {
  const obstacle = choices.find((choice) => 'obstacle' in choice)?.obstacle;
  if (obstacle) return { metric, source: 'fact_rows', reason: obstacle };
  const read = new Set(choices.flatMap((choice) => ('slicings' in choice ? choice.slicings.slice(0, 1) : [])));
  read.delete(plan.slicing);
  // Those of a caller with a row filter have its dimension, which may be hidden.
  const named = plan.facts.some((fact) => plan.catalog.fact(fact).rowFilter) ? [] : [...read];
  const finer = named.map((slicing) => listed(dimensionsOf(slicing))).join(' and ');
  return { metric, source: 'cube', reason: `Computed from the parts that were built${finer && ` by ${finer}`}.` };
}

export function storedSource({ name }: Metric): Source {
  return { metric: name, source: 'cube', reason: 'Built ahead for this grain and slice.' };
}
