import { spendOnText } from './limits.js';
import { print } from './print.js';
import { unsupported } from './template-error.js';
import type { Value } from './values.js';

const MAKING = new Set(['tojson', 'safe']);
const ESCAPING_METHODS = new Set(['replace', 'format', 'join']);
const KEEPING = new Set(['string', 'trim', 'lower', 'upper', 'capitalize', 'indent']);

/**
 * Even without autoescaping, Jinja escapes text for HTML where `+`, `%` or a method joins it to what `tojson` or `safe` made.
 * Nobody wants that in SQL, so such texts are remembered, only to refuse it.
 */
export class Markup {
  readonly #starts = new Set<string>();

  afterFilter(name: string, value: Value, result: Value): void {
    if (MAKING.has(name) || (KEEPING.has(name) && this.#has(value))) this.#add(result);
  }

  afterOperator(operator: string, operands: readonly Value[], result: Value): void {
    if (operator === '~' || !operands.some((it) => this.#has(it))) return;
    if (operands.some((it) => !this.#has(it) && /[<>&'"]/.test(print(it))))
      unsupported(`"${operator}" between quotes and the result of "tojson" or "safe"`, 'Join text with "~".');
    this.#add(result);
  }

  beforeAttribute(owner: Value, name: string): void {
    if (ESCAPING_METHODS.has(name) && this.#has(owner))
      unsupported(`The method "${name}" on the result of "tojson" or "safe"`, `Use the filter "${name}".`);
  }

  #add(value: Value): void {
    if (typeof value === 'string') this.#starts.add(startOf(value));
  }

  #has(value: Value): boolean {
    return this.#starts.size > 0 && typeof value === 'string' && this.#starts.has(startOf(value));
  }
}

/** Enough to know a text again. V8 is slow to tell long texts of one length apart. */
function startOf(text: string): string {
  spendOnText(text.length);
  return `${text.length} ${text.slice(0, 1000)}`;
}
