import type { Metric } from './catalog.js';
import { type Formula, partsOf } from './formula.js';

/** `number` is any constant but 0. `varies` is always a safe verdict: it only costs space. */
type Known = Metric['whenEmpty'] | 'number';

/** What a formula gives in a cell where none of its operands has a row. */
export function whenEmpty(formula: Formula, metricNamed: (name: string) => Metric): Metric['whenEmpty'] {
  function known(part: Formula): Known {
    if (part.kind === 'number') return part.value === 0 ? 'zero' : 'number';
    if (part.kind === 'metric') return metricNamed(part.name).whenEmpty;
    const operands = part.operands.map(known);
    const [left = 'varies', right] = operands;
    const operation = part.kind === 'arithmetic' ? part.operator : part.kind === 'function' ? part.name : part.kind;
    if (operation === 'coalesce') return operands.find((operand) => operand !== 'null') ?? 'null';
    if (operands.includes('null') || (operation === '/' && right === 'zero')) return 'null';
    if (operands.includes('varies') || operation === 'power') return 'varies';
    if (operation === 'negate' || operation === 'abs') return left;
    const isZero = operation === '*' || operation === '/' ? operands.includes('zero') : !operands.includes('number');
    return isZero ? 'zero' : 'varies';
  }
  const readsOtherCells = partsOf(formula).some((part) =>
    part.kind === 'metric'
      ? metricNamed(part.name).whenEmpty === 'varies'
      : ['cumulative', 'rolling', 'to_date', 'offset', 'total'].includes(part.kind),
  );
  const verdict = readsOtherCells ? 'varies' : known(formula);
  return verdict === 'number' ? 'varies' : verdict;
}
