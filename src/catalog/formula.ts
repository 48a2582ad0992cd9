import type { Duration } from './grain.js';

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
      const by = formula.by ? `, '${formula.by.count} ${formula.by.unit}s'` : '';
      return `${formula.direction}(${printFormula(formula.operands[0])}${by})`;
    }
    default:
      return `${formula.kind}(${printFormula(formula.operands[0])})`;
  }
}
