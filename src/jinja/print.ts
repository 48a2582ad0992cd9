import { checkSize, fail, unsupported } from './template-error.js';
import { Dict, isThing, kindOf, Undefined, type Value } from './values.js';

/** Python's `str`. */
export function print(value: Value): string {
  if (typeof value === 'string') return value;
  if (value instanceof Undefined) return '';
  return isThing(value) && value.text ? value.text() : represent(value);
}

/** Python's `repr`. */
export function represent(value: Value): string {
  if (typeof value === 'string') return quoted(value);
  if (typeof value === 'bigint') return String(value);
  if (typeof value === 'number') return printFloat(value);
  if (typeof value === 'boolean') return value ? 'True' : 'False';
  if (value === null) return 'None';
  if (value instanceof Undefined) return 'Undefined';
  if (value instanceof Dict)
    return `{${joined(
      value.entries().map((entry) => entry.map(represent).join(': ')),
      ', ',
    )}}`;
  if (!Array.isArray(value)) {
    const hint =
      typeof value === 'function' ? 'Call it, with brackets.' : 'Print its parts, or use "| list" or "| join".';
    return fail(`A ${kindOf(value)} cannot be printed here.`, hint);
  }
  const items = joined(value.map(represent), ', ');
  return Object.isFrozen(value) ? `(${items}${value.length === 1 ? ',' : ''})` : `[${items}]`;
}

export function joined(texts: readonly string[], separator: string): string {
  checkSize(texts.reduce((sum, text) => sum + text.length + separator.length, 0));
  return texts.join(separator);
}

const ESCAPES: Readonly<Record<string, string>> = { '\n': 'n', '\r': 'r', '\t': 't', '\\': '\\' };

function quoted(text: string): string {
  const quote = text.includes("'") && !text.includes('"') ? '"' : "'";
  const escaped = text.replace(/[\\\p{C}]|(?! )\p{Z}/gu, (character) => {
    const code = character.codePointAt(0) ?? 0;
    const [letter, width] = code < 0x100 ? ['x', 2] : code < 0x10000 ? ['u', 4] : ['U', 8];
    return `\\${ESCAPES[character] ?? letter + code.toString(16).padStart(width, '0')}`;
  });
  return quote + escaped.replaceAll(quote, `\\${quote}`) + quote;
}

function printFloat(value: number): string {
  if (!Number.isFinite(value)) return Number.isNaN(value) ? 'nan' : value > 0 ? 'inf' : '-inf';
  const size = Math.abs(value);
  if (size >= 1e16 || (size > 0 && size < 1e-4)) return value.toExponential().replace(/(?<=e.)\d$/, '0$&');
  return Object.is(value, -0) ? '-0.0' : Number.isInteger(value) ? `${value}.0` : String(value);
}

/** Like `toFixed`, but an exact half goes to the even digit, as in Python. */
export function fixed(value: number, decimals: number): string {
  if (!(Math.abs(value) < 1e21) || decimals < 0 || decimals > 20)
    unsupported(`Rounding ${value} to ${decimals} decimals`);
  const exact = value.toFixed(100);
  const cut = exact.indexOf('.') + 1 + decimals;
  const kept = exact.slice(0, cut).replace(/\.$/, '');
  return /^50*$/.test(exact.slice(cut)) && /[02468]$/.test(kept) ? kept : value.toFixed(decimals);
}

/** Python's `json.dumps`. */
export function printJson(value: Value, sortKeys: boolean): string {
  if (typeof value === 'string')
    return JSON.stringify(value).replace(
      /[\x80-\uffff]/g,
      (it) => `\\u${it.charCodeAt(0).toString(16).padStart(4, '0')}`,
    );
  if (Array.isArray(value))
    return `[${joined(
      value.map((item) => printJson(item, sortKeys)),
      ', ',
    )}]`;
  if (value instanceof Dict) {
    const entries = value
      .entries()
      .map(([key, item]) => ({ key: typeof key === 'string' ? key : printJson(key, false), item }));
    if (sortKeys) entries.sort((a, b) => (a.key < b.key ? -1 : 1));
    return `{${joined(
      entries.map(({ key, item }) => `${printJson(key, false)}: ${printJson(item, sortKeys)}`),
      ', ',
    )}}`;
  }
  if (value === null || typeof value === 'boolean') return String(value);
  return typeof value === 'bigint' || typeof value === 'number'
    ? represent(value)
    : fail(`A ${kindOf(value)} has no JSON form.`);
}
