import type { Feature, Metric } from './catalog.js';
import type { Duration, Grain } from './grain.js';

export type Operator = '+' | '-' | '*' | '/';
export type MathFunction = 'abs' | 'power' | 'least' | 'greatest' | 'coalesce';

export interface Offset {
  readonly kind: 'offset';
  readonly direction: 'prior' | 'next';
  /** Absent for one period of the grain asked for. */
  readonly by?: Duration;
  readonly operands: readonly [Formula];
}

export type Formula =
  | { readonly kind: 'number'; readonly value: number }
  | { readonly kind: 'metric'; readonly name: string }
  | { readonly kind: 'negate'; readonly operands: readonly [Formula] }
  | { readonly kind: 'arithmetic'; readonly operator: Operator; readonly operands: readonly [Formula, Formula] }
  | { readonly kind: 'function'; readonly name: MathFunction; readonly operands: readonly Formula[] }
  | { readonly kind: 'cumulative'; readonly operands: readonly [Formula] }
  | { readonly kind: 'rolling'; readonly length: Duration; readonly operands: readonly [Formula] }
  | { readonly kind: 'to_date'; readonly unit: Grain; readonly operands: readonly [Formula] }
  | { readonly kind: 'total'; readonly operands: readonly [Formula] }
  | Offset;

/** The formula and all its parts, without following metric names. */
export function partsOf(formula: Formula, parts: Formula[] = []): Formula[] {
  parts.push(formula);
  if ('operands' in formula) for (const operand of formula.operands) partsOf(operand, parts);
  return parts;
}

export function metricsIn(formula: Formula): string[] {
  return [...new Set(partsOf(formula).flatMap((part) => (part.kind === 'metric' ? [part.name] : [])))];
}

type MetricNamed = (name: string) => Metric;

/** Sorted names of the facts that a formula reads. */
export function factsIn(formula: Formula, metricNamed: MetricNamed): string[] {
  return [...new Set(metricsIn(formula).flatMap((name) => metricNamed(name).facts))].sort();
}

export function featuresIn(formula: Formula, metricNamed: MetricNamed): Feature[] {
  const features = partsOf(formula).flatMap((part): readonly Feature[] => {
    if (part.kind === 'metric') return metricNamed(part.name).uses;
    const { kind } = part;
    return kind === 'number' || kind === 'negate' || kind === 'arithmetic' || kind === 'function' ? [] : [kind];
  });
  return [...new Set(features)];
}

export function printDuration({ count, unit }: Duration): string {
  return `'${count} ${unit}s'`;
}

/** Two formulas print alike only if they mean the same, so the text can serve as a key. */
export function printFormula(formula: Formula): string {
  const grouped = (part: Formula): string =>
    part.kind === 'arithmetic' ? `(${printFormula(part)})` : printFormula(part);
  switch (formula.kind) {
    case 'number':
      return String(formula.value);
    case 'metric':
      return formula.name;
    case 'negate':
      return `-${grouped(formula.operands[0])}`;
    case 'arithmetic':
      return formula.operands.map(grouped).join(` ${formula.operator} `);
    case 'function':
      return `${formula.name}(${formula.operands.map(printFormula).join(', ')})`;
    case 'offset': {
      const by = formula.by ? `, ${printDuration(formula.by)}` : '';
      return `${formula.direction}(${printFormula(formula.operands[0])}${by})`;
    }
    case 'rolling':
      return `rolling(${printFormula(formula.operands[0])}, ${printDuration(formula.length)})`;
    case 'to_date':
      return `to_date(${printFormula(formula.operands[0])}, '${formula.unit}')`;
    default:
      return `${formula.kind}(${printFormula(formula.operands[0])})`;
  }
}
