import { checkDepth, spend } from '../jinja/limits.js';
import { wholeNumber } from '../jinja/numbers.js';
import { unsupported } from '../jinja/template-error.js';
import { Dict, type Value } from '../jinja/values.js';

const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[-+.\deE]*/g;

/** dbt's `fromjson`. */
export function fromJson(text: string, fallback: Value): Value {
  spend(text.length);
  try {
    JSON.parse(text);
  } catch {
    return /(^|[\s,:[])-?(NaN|Infinity)\b/.test(text) ? unsupported('"NaN" or "Infinity" in JSON') : fallback;
  }
  // Marked as strings, keys such as "2" keep their order, 1.0 stays a float and a long number keeps its digits.
  const marked = text.replace(STRING_OR_NUMBER, (it) => (it.startsWith('"') ? `"s${it.slice(1)}` : `"n${it}"`));
  return convert(JSON.parse(marked), 0);
}

function convert(node: unknown, depth: number): Value {
  checkDepth(depth, 'Lists and dicts');
  if (typeof node === 'string') {
    const text = node.slice(1);
    return node.startsWith('s') ? text : /[.eE]/.test(text) ? Number(text) : wholeNumber(text);
  }
  if (node === null || typeof node === 'boolean') return node;
  if (Array.isArray(node)) return node.map((item) => convert(item, depth + 1));
  return new Dict(Object.entries(node as object).map(([key, item]) => [key.slice(1), convert(item, depth + 1)]));
}
