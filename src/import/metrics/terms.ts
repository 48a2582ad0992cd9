import type { Field, Reach } from '../facts/fields.js';
import type { SemanticModel } from '../read/manifest.js';

/** A fact to be written. Facts that are equal are the same object. */
export interface Fact {
  readonly model: SemanticModel;
  readonly reach: Reach;
  readonly time: Field;
  readonly where: string | undefined;
  /** What sets it apart from the plain fact of its model and time, for its name. */
  readonly purpose: string | undefined;
}

/** The keys of a base metric. */
export interface Base {
  readonly fact: Fact;
  /** The aliases of the joins that its filters read. */
  readonly joins: readonly string[];
  readonly agg: string;
  readonly percentile?: number | undefined;
  readonly expr?: string | undefined;
  readonly where?: string | undefined;
  readonly snapshot?: string | undefined;
  readonly snapshot_by?: readonly string[] | undefined;
  readonly conversion?: {
    readonly entity: string;
    readonly within: string;
    readonly step: Pick<Base, 'fact' | 'joins' | 'where'> & { readonly entity: string };
  };
}

/** A metric to be written, before it has a name. Drafts that are equal are the same object. */
export type Draft = { readonly base: Base } | { readonly formula: readonly Part[] };

export interface Reference {
  readonly draft: Draft;
  /** The name that suits it here. */
  readonly name: string;
}

export type Part = string | Reference;

/** What a value can be here where MetricFlow's is null, from the least to the most apart. */
const GAPS = ['null', 'zero', 'any'] as const;

/** A piece of a formula, and how it stands to MetricFlow's. */
export interface Term {
  readonly parts: readonly Part[];
  /** 0 for a sum, 1 for a product, 2 for what never needs brackets. */
  readonly binding: number;
  readonly gap: (typeof GAPS)[number];
  readonly differences: readonly string[];
  /** Whether a filter within it reads the date of its rows. */
  readonly filtersTime: boolean;
  /** Whether fill_nulls_with applies anywhere within it. */
  readonly isFilled: boolean;
  readonly hasWindow: boolean;
}

function combined(operands: readonly Term[], parts: readonly Part[], binding: number): Term {
  return {
    parts,
    binding,
    gap: GAPS.findLast((gap) => operands.some((it) => it.gap === gap)) ?? 'null',
    differences: [...new Set(operands.flatMap((it) => it.differences))],
    filtersTime: operands.some((it) => it.filtersTime),
    isFilled: operands.some((it) => it.isFilled),
    hasWindow: operands.some((it) => it.hasWindow),
  };
}

function within({ parts, binding }: Term, least: number): readonly Part[] {
  return binding < least ? ['(', ...parts, ')'] : parts;
}

export function atom(part: Part | number): Term {
  return combined([], [typeof part === 'number' ? String(part) : part], 2);
}

export function differing(term: Term, ...differences: readonly (string | false | undefined)[]): Term {
  return {
    ...term,
    differences: [...new Set([...term.differences, ...(differences.filter((it) => !!it) as string[])])],
  };
}

/** For an operation that does not keep a 0 at 0. */
export function widened(term: Term): Term {
  return term.gap === 'zero' ? { ...term, gap: 'any' } : term;
}

export function operation(left: Term, operator: string, right: Term): Term {
  const binding = '+-'.includes(operator) ? 0 : 1;
  // Division by 0 is null here, so a divisor that is 0 for null does no harm.
  const second: Term = operator === '/' && right.gap === 'zero' ? { ...right, gap: 'null' } : right;
  const term = combined(
    [left, second],
    [...within(left, binding), ` ${operator} `, ...within(right, binding + 1)],
    binding,
  );
  return binding === 0 ? widened(term) : term;
}

export function negated(operand: Term): Term {
  return combined([operand], ['-', ...within(operand, 2)], 1);
}

export function call(name: string, operands: readonly Term[], text?: string): Term {
  const list = operands.flatMap(({ parts }, index) => (index === 0 ? parts : [', ', ...parts]));
  return combined(operands, [`${name}(`, ...list, text ? `, '${text}')` : ')'], 2);
}

/** `value`, but null where `test` is 0. Formulas have no conditions, but 0 / 0 is null. */
export function unlessZero(value: Term, test: Term): Term {
  return { ...operation(value, '+', operation(atom(0), '/', test)), gap: value.gap };
}

/** Makes a term. If `keepsNull`, it is null wherever MetricFlow's is, at the price of a longer formula. */
export type Build = (keepsNull: boolean) => Term;

/** The first that is not null. A 0 that stands for null would hide the fallback, unless that is 0 too. */
export function orElse(first: Build, fallback: Term): Term {
  const plain = first(false);
  const isSafe = plain.gap === 'null' || (plain.gap === 'zero' && fallback.parts.join() === '0');
  return { ...call('coalesce', [isSafe ? plain : first(true), fallback]), gap: fallback.gap };
}
