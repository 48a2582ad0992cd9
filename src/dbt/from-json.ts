import { isMap, isScalar, isSeq, parseDocument } from 'yaml';
import { Dict, type Value } from '../jinja/values.js';

/** dbt's `fromjson`. It is read as YAML, of which JSON is a part, since that parser keeps the order of keys and tells 1.0 from 1. */
export function fromJson(text: string, fallback: Value): Value {
  try {
    JSON.parse(text);
  } catch {
    return fallback;
  }
  return convert(parseDocument(text, { schema: 'json', intAsBigInt: true, uniqueKeys: false }).contents);
}

function convert(node: unknown): Value {
  if (isMap(node)) return new Dict(node.items.map(({ key, value }) => [convert(key), convert(value)]));
  if (isSeq(node)) return node.items.map(convert);
  return isScalar(node) ? (node.value as Value) : null;
}
