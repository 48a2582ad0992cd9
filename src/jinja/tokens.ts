import type { Located } from '../diagnostics/place.js';
import { HEAVY_STEP, spend, spendOnText } from './limits.js';
import { fail } from './template-error.js';
import { SPACES, strip } from './text.js';

export interface Token {
  readonly kind: 'text' | 'open' | 'close' | 'name' | 'string' | 'integer' | 'float' | 'symbol' | 'end';
  readonly text: string;
  readonly at: number;
}

const LONGEST_TAG = 500_000;
const DIGITS = String.raw`\d+(?:_\d+)*`;
/** In the order in which they are tried. */
const PATTERNS = [
  ['symbol', /\*\*|\/\/|[=!<>]=|[-+*/%~[\](){}<>=.:|,]/y],
  ['name', /[\p{L}_][\p{L}\p{N}_]*/uy],
  ['string', /'[^'\\]*(?:\\.[^'\\]*)*'|"[^"\\]*(?:\\.[^"\\]*)*"/sy],
  ['float', new RegExp(String.raw`(?<!\.)${DIGITS}(?:(?:\.${DIGITS})?[eE][-+]?${DIGITS}|\.${DIGITS})`, 'y')],
  ['integer', /0[xX][\da-fA-F]+|[1-9]\d*(?:_\d+)*|0+/y],
] as const;
const SPACE = new RegExp(`[${SPACES}]*`, 'y');
const RAW = new RegExp(`${SPACE.source}raw${SPACE.source}(-?)%\\}`, 'y');
const END_OF_RAW = new RegExp(`\\{%([-+]?)${SPACE.source}endraw${SPACE.source}([-+]?)%\\}`, 'g');
const CLOSERS = { '{{': /(-?)\}\}/y, '{%': /([-+]?)%\}/y };

function matchAt(pattern: RegExp, text: string, at: number): RegExpExecArray | null {
  pattern.lastIndex = at;
  return pattern.exec(text);
}

function tokenAt(text: string, at: number): Token | undefined {
  for (const [kind, pattern] of PATTERNS) {
    pattern.lastIndex = at;
    if (pattern.test(text)) return { kind, text: text.slice(at, pattern.lastIndex), at };
  }
  return undefined;
}

function tokenize({ text: written, placeOf }: Located): Token[] {
  const text = written.replace(/\r\n?/g, '\n').replace(/\n$/, '');
  spendOnText(text.length);
  const tokens: Token[] = [];
  let at = 0;
  function skipSpace(): void {
    at += matchAt(SPACE, text, at)?.[0].length ?? 0;
  }
  /** Takes the text up to a tag, and the tag. A `-` on the tag's inside removes the space on its outside. */
  function takeText(end: number, mark: string | undefined): void {
    const piece = mark === '-' ? strip(text.slice(at, end), null, 'end') : text.slice(at, end);
    if (piece) tokens.push({ kind: 'text', text: piece, at });
  }
  function pass(match: RegExpExecArray, mark: string | undefined): void {
    at = match.index + match[0].length;
    if (mark === '-') skipSpace();
  }

  function takeTag(opener: keyof typeof CLOSERS, neverClosed: () => never): void {
    const first = tokens.length;
    for (let depth = 0; ; ) {
      skipSpace();
      const close = depth <= 0 && matchAt(CLOSERS[opener], text, at);
      if (close) {
        tokens.push({ kind: 'close', text: close[0], at });
        pass(close, close[1]);
        return;
      }
      if (at >= text.length) neverClosed();
      if (tokens.length - first >= LONGEST_TAG)
        fail('The tag is past the limit of 500,000 words and symbols.', undefined, placeOf(at));
      const token = tokenAt(text, at);
      if (!token) {
        const isQuote = `'"`.includes(text.charAt(at));
        fail(isQuote ? 'This string is never closed.' : `Unexpected "${text[at]}" in Jinja.`, undefined, placeOf(at));
      }
      if (token.kind === 'symbol') depth += Number('([{'.includes(token.text)) - Number(')]}'.includes(token.text));
      spend(HEAVY_STEP);
      tokens.push(token);
      at += token.text.length;
    }
  }

  const opening = /(\{[{%#])([-+]?)/g;
  for (let open = opening.exec(text); open; open = matchAt(opening, text, at)) {
    const { 1: opener, 2: mark, index } = open;
    const neverClosed = (): never => fail(`This "${opener}" is never closed.`, undefined, placeOf(index));
    spend(HEAVY_STEP);
    takeText(index, mark);
    pass(open, undefined);
    const raw = opener === '{%' && matchAt(RAW, text, at);
    if (raw) {
      pass(raw, raw[1]);
      const end = matchAt(END_OF_RAW, text, at) ?? neverClosed();
      takeText(end.index, end[1]);
      pass(end, end[2]);
    } else if (opener === '{{' || opener === '{%') {
      tokens.push({ kind: 'open', text: opener, at: index });
      takeTag(opener, neverClosed);
    } else {
      const end = matchAt(/([-+]?)#\}/g, text, at) ?? neverClosed();
      pass(end, end[1]);
    }
  }
  takeText(text.length, undefined);
  tokens.push({ kind: 'end', text: '', at: text.length });
  return tokens;
}

/** A template's tokens, read from first to last. */
export class Tokens {
  /** Where each name was last used as a variable. */
  readonly lastUses = new Map<string, number>();
  /** How many blocks are open. */
  depth = 0;
  readonly #source: Located;
  readonly #tokens: readonly Token[];
  #next = 0;

  constructor(source: Located) {
    this.#source = source;
    this.#tokens = tokenize(source);
  }

  peek(ahead = 0): Token {
    return this.#tokens[Math.min(this.#next + ahead, this.#tokens.length - 1)] as Token;
  }

  take(): Token {
    this.#next++;
    return this.peek(-1);
  }

  /** Whether a word or a symbol is next. */
  sees(text: string, ahead = 0): boolean {
    const token = this.peek(ahead);
    return token.text === text && (token.kind === 'name' || token.kind === 'symbol');
  }

  skip(text: string): boolean {
    return this.sees(text) && Boolean(this.take());
  }

  expect(text: string): void {
    if (!this.skip(text)) this.unexpected(`"${text}"`);
  }

  name(): string {
    return this.peek().kind === 'name' ? this.take().text : this.unexpected('a name');
  }

  close(): void {
    if (this.peek().kind !== 'close') this.unexpected('the end of the tag');
    this.take();
  }

  unexpected(wanted: string): never {
    const { text, at } = this.peek();
    const hint = text === '{' ? 'Inside a tag, a value needs no "{{ }}" around it.' : undefined;
    return this.fail(at, `Expected ${wanted} in Jinja, and found "${text}".`, hint);
  }

  fail(at: number, message: string, hint?: string): never {
    return fail(message, hint, this.#source.placeOf(at));
  }
}
