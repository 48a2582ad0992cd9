import { wholeNumber } from './numbers.js';
import type { Applied, Argument, Expression } from './syntax.js';
import { unsupported } from './template-error.js';
import type { Tokens } from './tokens.js';

type Parse = (tokens: Tokens) => Expression;

export function parseExpression(tokens: Tokens): Expression {
  let yes = parseCondition(tokens);
  while (tokens.skip('if')) {
    const choice = { kind: 'choice', test: parseCondition(tokens), yes, at: yes.at } as const;
    yes = tokens.skip('else') ? { ...choice, no: parseExpression(tokens) } : choice;
  }
  return yes;
}

/** One expression, or several with commas between them, which make a tuple. */
export function parseTuple(tokens: Tokens, parseItem: Parse = parseExpression): Expression {
  const first = parseItem(tokens);
  if (!tokens.sees(',')) return first;
  const items = [first];
  while (tokens.skip(',') && tokens.peek().kind !== 'close' && !tokens.sees(')')) items.push(parseItem(tokens));
  return { kind: 'tuple', items, at: first.at };
}

function leftToRight(operators: readonly string[], parseOperand: Parse): Parse {
  return (tokens) => {
    let left = parseOperand(tokens);
    while (operators.some((operator) => tokens.sees(operator))) {
      const { text: operator, at } = tokens.take();
      left = { kind: 'binary', operator, left, right: parseOperand(tokens), at };
    }
    return left;
  };
}

const parseSum = [['**'], ['*', '/', '//', '%'], ['~'], ['+', '-']].reduce<Parse>(
  (parseOperand, operators) => leftToRight(operators, parseOperand),
  (tokens) => parseFilters(tokens, parseSigned(tokens)),
);

/** An expression that stops before `if`. */
export const parseCondition = leftToRight(['or'], leftToRight(['and'], parseNegation));

function parseNegation(tokens: Tokens): Expression {
  const { at } = tokens.peek();
  if (tokens.skip('not')) return { kind: 'unary', operator: 'not', of: parseNegation(tokens), at };
  const first = parseSum(tokens);
  const rest: [string, Expression][] = [];
  for (;;) {
    const isNegated = tokens.sees('not') && tokens.sees('in', 1) && tokens.skip('not');
    const operator = ['==', '!=', '<', '<=', '>', '>=', 'in'].find((it) => tokens.skip(it));
    if (!operator) return rest.length > 0 ? { kind: 'compare', first, rest, at } : first;
    rest.push([isNegated ? 'not in' : operator, parseSum(tokens)]);
  }
}

function parseSigned(tokens: Tokens): Expression {
  if (!tokens.sees('-') && !tokens.sees('+')) return parsePostfix(tokens);
  const { text: operator, at } = tokens.take();
  return { kind: 'unary', operator, of: parseSigned(tokens), at };
}

function parseFilters(tokens: Tokens, operand: Expression): Expression {
  for (let of = operand; ; ) {
    if (tokens.skip('|')) of = { kind: 'filter', of, ...parseApplied(tokens) };
    else if (tokens.skip('is')) of = parseTest(tokens, of);
    else if (tokens.skip('(')) of = { kind: 'call', of, args: parseArguments(tokens), at: of.at };
    else return of;
  }
}

export function parseApplied(tokens: Tokens): Applied {
  const { at } = tokens.peek();
  return { name: tokens.name(), args: tokens.skip('(') ? parseArguments(tokens) : [], at };
}

function parseTest(tokens: Tokens, of: Expression): Expression {
  const isNegated = tokens.skip('not');
  const hasBrackets = tokens.sees('(', 1);
  let applied = parseApplied(tokens);
  const { kind, text } = tokens.peek();
  // One argument can follow without brackets, as in `is divisibleby 3`.
  const isValue = kind === 'symbol' ? '[{'.includes(text) : kind !== 'close' && !['else', 'or', 'and'].includes(text);
  if (!hasBrackets && isValue) applied = { ...applied, args: [{ name: undefined, value: parsePostfix(tokens) }] };
  const test: Expression = { kind: 'test', of, ...applied };
  return isNegated ? { kind: 'unary', operator: 'not', of: test, at: test.at } : test;
}

export function parsePostfix(tokens: Tokens): Expression {
  for (let of = parsePrimary(tokens); ; ) {
    const { at } = of;
    if (tokens.skip('(')) of = { kind: 'call', of, args: parseArguments(tokens), at };
    else if (tokens.skip('[')) of = parseSubscript(tokens, of);
    else if (!tokens.skip('.')) return of;
    else if (tokens.peek().kind === 'integer') of = { kind: 'item', of, key: parsePrimary(tokens), at };
    else of = { kind: 'attribute', of, name: tokens.name(), at };
  }
}

function parseSubscript(tokens: Tokens, of: Expression): Expression {
  const bounds: (Expression | undefined)[] = [];
  do bounds.push(tokens.sees(':') || tokens.sees(']') ? undefined : parseTuple(tokens));
  while (bounds.length < 3 && tokens.skip(':'));
  const [key] = bounds;
  if (bounds.length === 1 && !key) tokens.unexpected('a value');
  tokens.expect(']');
  return key && bounds.length === 1 ? { kind: 'item', of, key, at: of.at } : { kind: 'slice', of, bounds, at: of.at };
}

/** Items up to a closing bracket, which may follow a last comma. */
export function parseItems<Item>(tokens: Tokens, closer: string, parseItem: () => Item): Item[] {
  const items: Item[] = [];
  while (!tokens.skip(closer)) {
    items.push(parseItem());
    if (!tokens.sees(closer) && !tokens.skip(',')) tokens.unexpected(`"," or "${closer}"`);
  }
  return items;
}

function parseArguments(tokens: Tokens): Argument[] {
  let isPastPlaces = false;
  return parseItems(tokens, ')', () => {
    const isKeyword = tokens.peek().kind === 'name' && tokens.sees('=', 1);
    const name = isKeyword || tokens.sees('*') || tokens.sees('**') ? tokens.take().text : undefined;
    if (isKeyword) tokens.take();
    if (name) isPastPlaces = true;
    else if (isPastPlaces) tokens.unexpected('a named argument');
    return { name, value: parseExpression(tokens) };
  });
}

const CONSTANTS = new Map(
  Object.entries({ true: true, True: true, false: false, False: false, none: null, None: null }),
);

function parsePrimary(tokens: Tokens): Expression {
  const { kind, text, at } = tokens.peek();
  if (tokens.skip('[')) return { kind: 'list', items: parseItems(tokens, ']', () => parseExpression(tokens)), at };
  if (tokens.skip('{')) return { kind: 'dict', entries: parseItems(tokens, '}', () => parseEntry(tokens)), at };
  if (tokens.skip('(')) {
    const inner: Expression = tokens.sees(')') ? { kind: 'tuple', items: [], at } : parseTuple(tokens);
    tokens.expect(')');
    return inner;
  }
  if (kind === 'string') {
    let value = '';
    while (tokens.peek().kind === 'string') value += unescaped(tokens.take().text.slice(1, -1));
    return { kind: 'literal', value, at: at + 1 };
  }
  if (kind === 'integer' || kind === 'float') {
    const digits = tokens.take().text.replaceAll('_', '');
    return { kind: 'literal', value: kind === 'integer' ? wholeNumber(digits) : Number(digits), at };
  }
  if (kind !== 'name') tokens.unexpected('a value');
  tokens.lastUses.set(tokens.take().text, at);
  const constant = CONSTANTS.get(text);
  return constant === undefined ? { kind: 'name', name: text, at } : { kind: 'literal', value: constant, at };
}

function parseEntry(tokens: Tokens): [Expression, Expression] {
  const key = parseExpression(tokens);
  tokens.expect(':');
  return [key, parseExpression(tokens)];
}

const ESCAPES: Readonly<Record<string, string>> = {
  a: '\x07',
  b: '\b',
  f: '\f',
  n: '\n',
  r: '\r',
  t: '\t',
  v: '\v',
  '\n': '',
};

/** As in Python, a backslash that starts no escape stays. */
function unescaped(text: string): string {
  return text.replace(
    /\\(?:(x[\da-fA-F]{2}|u(?![dD][^0-7])[\da-fA-F]{4}|U00(?:0[\da-fA-F]|10)[\da-fA-F]{4}|[0-7]{1,3}|[abfnrtv\n\\'"])|[xuUN\x80-\uffff])/g,
    (written, code: string | undefined) => {
      if (code === undefined) return unsupported(`This "${written}" in a string`, 'For a backslash, write two.');
      if (/^\d/.test(code)) return String.fromCodePoint(Number.parseInt(code, 8));
      return code.length > 1 ? String.fromCodePoint(Number.parseInt(code.slice(1), 16)) : (ESCAPES[code] ?? code);
    },
  );
}
