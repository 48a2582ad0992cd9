import { suggest } from '../diagnostics/nearest-name.js';
import type { Located } from '../diagnostics/place.js';
import { checkDepth } from './limits.js';
import {
  parseApplied,
  parseCondition,
  parseExpression,
  parseItems,
  parsePostfix,
  parseTuple,
} from './parse-expression.js';
import type { Applied, Body, Expression, MacroSyntax, Statement, Template } from './syntax.js';
import { fail, TemplateError } from './template-error.js';
import { Tokens } from './tokens.js';

/** Throws a TemplateError at the first mistake. */
export function parseTemplate(source: Located): Template {
  let tokens: Tokens | undefined;
  try {
    tokens = new Tokens(source);
    return { body: parseBody(tokens, []), placeOf: source.placeOf };
  } catch (error) {
    const place = source.placeOf(tokens?.peek(-1).at);
    if (error instanceof RangeError) fail('The Jinja is too long or too deeply nested.', undefined, place);
    if (error instanceof TemplateError) error.place ??= place;
    throw error;
  }
}

interface Tag {
  readonly name: string;
  readonly at: number;
}

/** Statements up to one of the tags that end a block. The name of that tag is left to be taken. */
function parseBody(tokens: Tokens, ends: readonly string[], opened?: Tag): Statement[] {
  const body: Statement[] = [];
  for (;;) {
    const { kind, text, at } = tokens.take();
    if (kind === 'end') return opened ? tokens.fail(opened.at, `This "${opened.name}" has no "${ends.at(-1)}".`) : body;
    if (kind === 'text') body.push({ kind, text, at });
    else if (text === '{%' && ends.some((end) => tokens.sees(end))) return body;
    else {
      body.push(text === '{{' ? { kind: 'output', value: parseTuple(tokens), at } : parseTag(tokens, ends, at));
      tokens.close();
    }
  }
}

function parseTag(tokens: Tokens, ends: readonly string[], at: number): Statement {
  const name = tokens.name();
  const parse = TAGS.get(name);
  if (parse) return parse(tokens, { name, at });
  if (['include', 'import', 'from', 'extends', 'block', 'autoescape', 'print'].includes(name))
    return tokens.fail(at, `The Jinja tag "${name}" is not supported.`);
  return tokens.fail(at, `Unexpected tag "${name}".`, suggest(name, /^e[nl]/.test(name) ? ends : TAGS.keys()));
}

/** The rest of a block's first tag, its body, and the name of its end tag. */
function parseBlock(tokens: Tokens, tag: Tag): Body {
  const body = parseBranch(tokens, tag, []);
  tokens.take();
  return body;
}

function parseBranch(tokens: Tokens, tag: Tag, otherEnds: readonly string[]): Body {
  tokens.skip(':');
  tokens.close();
  checkDepth(++tokens.depth, 'Blocks');
  const body = parseBody(tokens, [...otherEnds, `end${tag.name}`], tag);
  tokens.depth--;
  return body;
}

function parseElse(tokens: Tokens, tag: Tag): Body {
  return tokens.take().text === 'else' ? parseBlock(tokens, tag) : [];
}

function parseIf(tokens: Tokens, tag: Tag): Statement {
  const test = parseTuple(tokens, parseCondition);
  const body = parseBranch(tokens, tag, ['elif', 'else']);
  const otherwise = tokens.skip('elif') ? [parseIf(tokens, tag)] : parseElse(tokens, tag);
  return { kind: 'if', test, body, otherwise, at: tag.at };
}

function parseFor(tokens: Tokens, tag: Tag): Statement {
  const target = parseTuple(tokens, parsePostfix);
  tokens.expect('in');
  const items = parseTuple(tokens, parseCondition);
  const test = tokens.skip('if') ? parseExpression(tokens) : undefined;
  if (tokens.sees('recursive'))
    tokens.fail(tag.at, 'A recursive "for" is not supported.', 'Use a macro that calls itself.');
  const body = parseBranch(tokens, tag, ['else']);
  return { kind: 'for', target, items, test, body, otherwise: parseElse(tokens, tag), at: tag.at };
}

function parseSet(tokens: Tokens, tag: Tag): Statement {
  const target = parseTuple(tokens, parsePostfix);
  if (tokens.skip('=')) return { kind: 'set', target, value: parseTuple(tokens), at: tag.at };
  return { kind: 'capture', target, filters: parsePipe(tokens), body: parseBlock(tokens, tag), at: tag.at };
}

function parsePipe(tokens: Tokens): Applied[] {
  const filters: Applied[] = [];
  while (tokens.skip('|')) filters.push(parseApplied(tokens));
  return filters;
}

function parseFilter(tokens: Tokens, tag: Tag): Statement {
  const filters = [parseApplied(tokens), ...parsePipe(tokens)];
  return { kind: 'capture', filters, body: parseBlock(tokens, tag), at: tag.at };
}

function parseWith(tokens: Tokens, tag: Tag): Statement {
  const values: [Expression, Expression][] = [];
  while (tokens.peek().kind !== 'close') {
    if (values.length > 0) tokens.expect(',');
    const target = parsePostfix(tokens);
    tokens.expect('=');
    values.push([target, parseExpression(tokens)]);
  }
  return { kind: 'with', values, body: parseBlock(tokens, tag), at: tag.at };
}

function parseParameters(tokens: Tokens): MacroSyntax['parameters'] {
  if (!tokens.skip('(')) return [];
  return parseItems(tokens, ')', () => ({
    name: tokens.name(),
    fallback: tokens.skip('=') ? parseExpression(tokens) : undefined,
  }));
}

function parseMacroBody(tokens: Tokens, tag: Tag, name: string, parameters: MacroSyntax['parameters']): MacroSyntax {
  const start = tokens.peek().at;
  const body = parseBlock(tokens, tag);
  const reads = ['varargs', 'kwargs', 'caller'].filter(
    (it) => (tokens.lastUses.get(it) ?? -1) > start && !parameters.some((parameter) => parameter.name === it),
  );
  return { at: tag.at, name, parameters, body, reads: new Set(reads) };
}

/** dbt's `{% test x %}` is a macro named `test_x`. */
function parseMacro(tokens: Tokens, tag: Tag): Statement {
  const name = (tag.name === 'test' ? 'test_' : '') + tokens.name();
  return { kind: 'macro', macro: parseMacroBody(tokens, tag, name, parseParameters(tokens)), at: tag.at };
}

function parseCall(tokens: Tokens, tag: Tag): Statement {
  const parameters = parseParameters(tokens);
  const call = parseExpression(tokens);
  if (call.kind !== 'call') return tokens.fail(call.at, 'Expected a call of a macro.');
  return { kind: 'call', call, caller: parseMacroBody(tokens, tag, 'caller', parameters), at: tag.at };
}

function parseNamedBlock(tokens: Tokens, tag: Tag): Statement {
  const name = tokens.name();
  while (tokens.peek().kind !== 'close') tokens.take();
  return { kind: tag.name as 'snapshot' | 'materialization', name, body: parseBlock(tokens, tag), at: tag.at };
}

const TAGS = new Map<string, (tokens: Tokens, tag: Tag) => Statement>([
  ['if', parseIf],
  ['for', parseFor],
  ['set', parseSet],
  ['do', (tokens, { at }) => ({ kind: 'do', value: parseTuple(tokens), at })],
  ['break', (_, { at }) => ({ kind: 'break', at })],
  ['continue', (_, { at }) => ({ kind: 'continue', at })],
  ['filter', parseFilter],
  ['with', parseWith],
  ['macro', parseMacro],
  ['test', parseMacro],
  ['call', parseCall],
  ['snapshot', parseNamedBlock],
  ['materialization', parseNamedBlock],
]);
