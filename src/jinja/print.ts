import { checkDepth, spend } from './limits.js';
import { spendOnInteger } from './numbers.js';
import { fail } from './template-error.js';
import { joined, orderTexts } from './text.js';
import { Dict, isNumeric, isThing, kindOf, Undefined, type Value } from './values.js';

/** Python's `str`. */
export function print(value: Value): string {
  if (typeof value === 'string') return value;
  if (value instanceof Undefined) return '';
  return isThing(value) && value.text ? value.text() : represent(value);
}

/** Python's `repr`. */
export function represent(value: Value): string {
  return represented(value, 0);
}

function represented(value: Value, depth: number): string {
  checkDepth(depth, 'Lists and dicts');
  spend(1);
  const inner = (item: Value): string => represented(item, depth + 1);
  if (typeof value === 'string') return quoted(value);
  if (typeof value === 'bigint') {
    spendOnInteger(value);
    return String(value);
  }
  if (typeof value === 'number') return printFloat(value);
  if (typeof value === 'boolean') return value ? 'True' : 'False';
  if (value === null) return 'None';
  if (value instanceof Undefined) return 'Undefined';
  if (value instanceof Dict) return `{${joined(value.entries(), ', ', (entry) => entry.map(inner).join(': '))}}`;
  if (!Array.isArray(value)) {
    const hint =
      typeof value === 'function' ? 'Call it, with brackets.' : 'Print its parts, or use "| list" or "| join".';
    return fail(`A ${kindOf(value)} cannot be printed here.`, hint);
  }
  const items = joined(value, ', ', inner);
  return Object.isFrozen(value) ? `(${items}${value.length === 1 ? ',' : ''})` : `[${items}]`;
}

const ESCAPES: Readonly<Record<string, string>> = { '\n': 'n', '\r': 'r', '\t': 't', '\\': '\\' };

function quoted(text: string): string {
  spend(text.length);
  const quote = text.includes("'") && !text.includes('"') ? '"' : "'";
  const escaped = text.replace(/[\\\p{C}]|(?! )\p{Z}/gu, (character) => {
    spend(4);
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

/** Python's `json.dumps`. */
export function printJson(value: Value, sortKeys: boolean): string {
  function json(part: Value, depth: number): string {
    checkDepth(depth, 'Lists and dicts');
    if (typeof part === 'string') return jsonString(part);
    if (Array.isArray(part)) return `[${joined(part, ', ', (item) => json(item, depth + 1))}]`;
    if (!(part instanceof Dict)) return jsonScalar(part);
    const entries = sortKeys ? part.entries().sort(([a], [b]) => orderKeys(a, b)) : part.entries();
    const keyText = (key: Value): string => jsonString(typeof key === 'string' ? key : jsonScalar(key));
    return `{${joined(entries, ', ', ([key, item]) => `${keyText(key)}: ${json(item, depth + 1)}`)}}`;
  }
  return json(value, 0);
}

function orderKeys(a: Value, b: Value): number {
  if (typeof a === 'string' && typeof b === 'string') return orderTexts(a, b);
  return isNumeric(a) && isNumeric(b) ? (a < b ? -1 : 1) : fail(`A ${kindOf(a)} and a ${kindOf(b)} have no order.`);
}

function jsonString(text: string): string {
  spend(text.length);
  return JSON.stringify(text).replace(/[\x7f-\uffff]/g, (it) => {
    spend(4);
    return `\\u${it.charCodeAt(0).toString(16).padStart(4, '0')}`;
  });
}

function jsonScalar(value: Value): string {
  if (value === null || typeof value === 'boolean') return String(value);
  if (typeof value === 'number' && !Number.isFinite(value)) return String(value);
  return isNumeric(value) ? represent(value) : fail(`A ${kindOf(value)} has no JSON form.`);
}
