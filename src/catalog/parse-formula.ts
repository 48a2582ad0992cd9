import jsep from 'jsep';
import { suggest } from '../diagnostics/nearest-name.js';
import type { Located, Place } from '../diagnostics/place.js';
import type { Problems } from '../diagnostics/problems.js';
import { type Formula, type MathFunction, metricsIn, type Operator } from './formula.js';
import { GRAINS, parseDuration } from './grain.js';

/** The fewest and most arguments of each function. */
const ARITIES = new Map<string, readonly [number, number]>([
  ['abs', [1, 1]],
  ['power', [2, 2]],
  ['least', [2, Infinity]],
  ['greatest', [2, Infinity]],
  ['coalesce', [2, Infinity]],
  ['cumulative', [1, 1]],
  ['rolling', [2, 2]],
  ['to_date', [2, 2]],
  ['total', [1, 1]],
  ['prior', [1, 2]],
  ['next', [1, 2]],
]);
const OF_METRICS = ['cumulative', 'rolling', 'to_date', 'total', 'prior', 'next'];
const TO_DATE_UNITS = GRAINS.filter((grain) => grain !== 'day');
const OPERATORS = ['+', '-', '*', '/'];
const MOST_OPERATIONS = 250;
const WHAT_FITS = 'A formula is made of metrics, numbers, + - * /, brackets and functions.';

export interface ParsedFormula {
  /** Undefined where a problem was reported. */
  readonly formula: Formula | undefined;
  /** Every metric that it names, so that names are checked even in a formula with other mistakes. */
  readonly names: ReadonlySet<string>;
}

/** Where a name first stands in a formula, as a whole word. */
export function placeOfWord(source: Located, word: string): Place {
  const words = [...source.text.matchAll(/'[^']*'|"[^"]*"|[\p{L}\p{N}_$]+|[^\s\w]/gu)];
  return source.placeOf(words.find(([text]) => text === word)?.index ?? Math.max(0, source.text.indexOf(word)));
}

export function parseFormula(source: Located, problems: Problems): ParsedFormula {
  const names = new Set<string>();
  const refuse = (word: string, message: string, hint?: string): undefined =>
    problems.add(placeOfWord(source, word), message, hint);

  function metric(name: string): Formula {
    names.add(name);
    return { kind: 'metric', name };
  }

  function convert(expression: jsep.Expression): Formula | undefined {
    const node = expression as jsep.CoreExpression;
    switch (node.type) {
      case 'Identifier':
        return metric(node.name);
      case 'ThisExpression':
        return metric('this');
      case 'Literal':
        if (typeof node.value === 'string') return refuse(node.raw, `Unexpected text ${node.raw}.`, WHAT_FITS);
        if (typeof node.value !== 'number') return metric(node.raw);
        if (!Number.isFinite(node.value)) return refuse(node.raw, `${node.raw} is not a finite number.`);
        return { kind: 'number', value: node.value };
      case 'UnaryExpression': {
        const operand = convert(node.argument);
        if (node.operator === '+') return operand;
        if (node.operator !== '-') return refuse(node.operator, `Unknown operator "${node.operator}".`, WHAT_FITS);
        return operand && { kind: 'negate', operands: [operand] };
      }
      case 'BinaryExpression': {
        const [left, right] = [convert(node.left), convert(node.right)];
        if (!OPERATORS.includes(node.operator)) {
          const hint = ['^', '**'].includes(node.operator) ? 'Write power(a, b).' : WHAT_FITS;
          return refuse(node.operator, `Unknown operator "${node.operator}".`, hint);
        }
        return left && right && { kind: 'arithmetic', operator: node.operator as Operator, operands: [left, right] };
      }
      case 'CallExpression':
        return node.callee.type === 'Identifier' ? call(String(node.callee.name), node.arguments) : malformed();
      default:
        return malformed();
    }
  }

  function malformed(): undefined {
    return problems.add(source.placeOf(), 'This is not one arithmetic expression.', WHAT_FITS);
  }

  function call(written: string, args: readonly jsep.Expression[]): Formula | undefined {
    const name = written.toLowerCase();
    const arity = ARITIES.get(name);
    if (!arity) return refuse(written, `Unknown function "${written}".`, suggest(name, ARITIES.keys()));
    const operands = (OF_METRICS.includes(name) ? args.slice(0, 1) : args).map(convert);
    const [fewest, most] = arity;
    if (args.length < fewest || args.length > most) {
      const wanted = fewest === most ? fewest : `${fewest} or ${most === Infinity ? 'more' : most}`;
      return refuse(written, `${name}() takes ${wanted} ${most === 1 ? 'argument' : 'arguments'}, not ${args.length}.`);
    }
    const [first] = operands;
    if (!first || !operands.every((operand) => operand !== undefined)) return undefined;
    if (!OF_METRICS.includes(name)) return { kind: 'function', name: name as MathFunction, operands };
    if (metricsIn(first).length === 0) return refuse(written, `${name}() needs a metric to work on.`);
    if (name === 'cumulative' || name === 'total') return { kind: name, operands: [first] };
    const direction = name === 'next' ? name : 'prior';
    if (!args[1]) return { kind: 'offset', direction, operands: [first] };
    const [text, blamed] = [String(args[1].value), String(args[1].raw ?? written)];
    if (name === 'to_date') {
      const unit = TO_DATE_UNITS.find((it) => it === text.toLowerCase());
      if (unit) return { kind: name, unit, operands: [first] };
      return refuse(blamed, "to_date() needs 'week', 'month', 'quarter' or 'year' as its second argument.");
    }
    const length = parseDuration(text);
    if (length && name === 'rolling') return { kind: name, length, operands: [first] };
    if (length) return { kind: 'offset', direction, by: length, operands: [first] };
    const hint = "Write 1 to 9999 days, weeks, months, quarters or years in quotes, as in '12 months'.";
    return refuse(blamed, `${name}() needs a length of time as its second argument.`, hint);
  }

  function parse(): Formula | undefined {
    if ((source.text.match(/[^\w\s.)']/g)?.length ?? 0) > MOST_OPERATIONS) {
      const message = `The formula is over the limit of ${MOST_OPERATIONS} operators, commas and brackets.`;
      return problems.add(source.placeOf(), message, 'Give some of its parts metrics of their own.');
    }
    // jsep takes `f(a b)` for `f(a, b)`, and ignores a stray semicolon or a last comma.
    const gap = /[\w)'"]\s+(?=[\w'".])|\)(?=[\w'"])|(?=;|,\s*$)/.exec(source.text.replace(/'[^']*'|"[^"]*"/g, blank));
    if (gap) return problems.add(source.placeOf(gap.index + gap[0].length), 'Expected an operator here.', WHAT_FITS);
    let tree: jsep.Expression;
    try {
      tree = jsep(source.text);
    } catch (error) {
      const { index, description } = error as { index?: number; description?: string };
      return problems.add(
        // After a last backslash, jsep counts one character too many.
        source.placeOf(Math.min(index ?? 0, source.text.length)),
        `Invalid formula: ${description?.trim() ?? 'it cannot be read'}.`,
        WHAT_FITS,
      );
    }
    const formula = convert(tree);
    return formula && names.size === 0 ? problems.add(source.placeOf(), 'A formula must read a metric.') : formula;
  }

  return { formula: parse(), names };
}

function blank(quoted: string): string {
  return `'${'_'.repeat(quoted.length - 2)}'`;
}
