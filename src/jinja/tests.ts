import { suggest } from '../diagnostics/nearest-name.js';
import { areEqual, COMPARISONS, operate } from './operators.js';
import { print } from './print.js';
import { fail, unsupported } from './template-error.js';
import { isLower, isUpper } from './text.js';
import { Dict, isNumeric, isThing, kindOf, Undefined, type Value } from './values.js';

type Test = (value: Value, other: Value) => boolean;

const leaves = (value: Value, divisor: Value, remainder: bigint): boolean =>
  areEqual(operate('%', value, divisor), remainder);
const isCollection = (value: Value): boolean =>
  typeof value === 'string' || Array.isArray(value) || value instanceof Dict || value instanceof Undefined;
/** Whether two equal strings or numbers are one object is up to Python's implementation. */
function isSame(value: Value, other: Value): boolean {
  const isCertain = value !== other || !['string', 'bigint', 'number'].includes(typeof value);
  return isCertain && kindOf(other) !== 'tuple'
    ? value === other
    : unsupported(`"sameas" on a ${kindOf(other)}`, 'Use "==".');
}

const ALIASES = {
  eq: '==',
  equalto: '==',
  ne: '!=',
  lt: '<',
  lessthan: '<',
  le: '<=',
  gt: '>',
  greaterthan: '>',
  ge: '>=',
};

const TESTS = new Map<string, Test>(
  Object.entries({
    ...COMPARISONS,
    ...Object.fromEntries(Object.entries(ALIASES).map(([name, operator]) => [name, COMPARISONS[operator] as Test])),
    defined: (value) => !(value instanceof Undefined),
    undefined: (value) => value instanceof Undefined,
    none: (value) => value === null,
    true: (value) => value === true,
    false: (value) => value === false,
    boolean: (value) => typeof value === 'boolean',
    integer: (value) => typeof value === 'bigint',
    float: (value) => typeof value === 'number',
    number: (value) => isNumeric(value) || kindOf(value) === 'decimal',
    string: (value) => typeof value === 'string',
    // dbt's relations answer to this too, and macros use it to tell them from strings.
    mapping: (value) => value instanceof Dict || kindOf(value) === 'relation',
    sequence: (value) => isCollection(value) || (isThing(value) && Boolean(value.items && value.item)),
    iterable: (value) => isCollection(value) || (isThing(value) && Boolean(value.items)),
    callable: (value) =>
      typeof value === 'function' || value instanceof Undefined || (isThing(value) && Boolean(value.call)),
    sameas: isSame,
    even: (value) => leaves(value, 2n, 0n),
    odd: (value) => leaves(value, 2n, 1n),
    divisibleby: (value, divisor) => leaves(value, divisor, 0n),
    lower: (value) => isLower(print(value)),
    upper: (value) => isUpper(print(value)),
  } satisfies Record<string, Test>),
);

/** `value is name(args)` */
export function passes(name: string, value: Value, args: readonly Value[]): boolean {
  const test = TESTS.get(name) ?? fail(`The Jinja test "${name}" is not supported.`, suggest(name, TESTS.keys()));
  if (args.length !== test.length - 1) fail(`The test "${name}" takes ${test.length === 1 ? 'no' : 'one'} argument.`);
  return test(value, args[0] ?? null);
}
