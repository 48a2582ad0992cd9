import { suggest } from '../diagnostics/nearest-name.js';
import { formatPercent } from './format.js';
import { generator, mapped } from './iteration.js';
import { spend } from './limits.js';
import { eachIfAny, LIST_FILTERS, pick } from './list-filters.js';
import { floatOf, integerOf, round } from './numbers.js';
import { operate, order } from './operators.js';
import { print, printJson } from './print.js';
import { asInteger, asString, type Methods, methods } from './signature.js';
import { fail } from './template-error.js';
import { capitalize, joined, linesOf, repeated, replace, SPACES, strip } from './text.js';
import { type Call, type Callable, Dict, isTrue, kindOf, tuple, Undefined, type Value } from './values.js';

function mapping(value: Value): Callable {
  return (call) => {
    const [name, ...args] = call.args;
    const apply = (item: Value): Value => {
      if (name !== undefined) return applyFilter(asString(name), item, { ...call, args });
      const path = call.keywords.get('attribute') ?? fail('"map" needs the name of a filter, or an attribute.');
      return pick(item, path, call.keywords.get('default'));
    };
    return generator(mapped(eachIfAny(value), apply));
  };
}

function formatting(value: Value): Callable {
  return ({ args, keywords }) => {
    if (args.length > 0 && keywords.size > 0) fail('"format" takes values by place or by name, but not both.');
    return formatPercent(print(value), keywords.size > 0 ? new Dict(keywords) : tuple([...args]));
  };
}

function indent(text: string, width: Value, first: Value, blank: Value): string {
  const margin = typeof width === 'string' ? width : repeated(' ', asInteger(width));
  const isIndented = (line: string, index: number): boolean => isTrue(index === 0 ? first : line || blank);
  return joined(linesOf(`${text}\n`).entries(), '\n', ([index, line]) =>
    isIndented(line, index) ? margin + line : line,
  );
}

function escapedForHtml(json: string): string {
  spend(json.length);
  return json.replace(/[<>&']/g, (it) => `\\u00${it.charCodeAt(0).toString(16)}`);
}

const TITLE_WORD = new RegExp(`([^-${SPACES}({[<])([^-${SPACES}({[<]*)`, 'gu');

function title(text: string): string {
  spend(text.length * 4);
  return text.replace(TITLE_WORD, (_, first: string, rest: string) => first.toUpperCase() + rest.toLowerCase());
}

const orDefault = (value: Value, [fallback = '', ifFalse]: readonly Value[]): Value =>
  value instanceof Undefined || (isTrue(ifFalse) && !isTrue(value)) ? fallback : value;

const FILTERS: Methods<Value> = new Map([
  ...LIST_FILTERS,
  ['map', mapping],
  ['format', formatting],
  ...methods<Value>({
    'default default_value? boolean?': orDefault,
    'd default_value? boolean?': orDefault,
    string: (value) => print(value),
    safe: (value) => print(value),
    lower: (value) => print(value).toLowerCase(),
    upper: (value) => print(value).toUpperCase(),
    capitalize: (value) => capitalize(print(value)),
    title: (value) => title(print(value)),
    'trim chars?': (value, [characters = null]) =>
      strip(print(value), characters === null ? null : asString(characters)),
    'replace old new count?': (value, [old, by, count]) =>
      replace(print(value), print(old), print(by), asInteger(count ?? -1n)),
    'indent width? first? blank?': (value, [width = 4n, first, blank]) => indent(asString(value), width, first, blank),
    tojson: (value) => escapedForHtml(printJson(value, true)),
    'int default?': (value, [fallback = 0n]) => integerOf(value) ?? fallback,
    'float default?': (value, [fallback = 0]) => floatOf(value) ?? fallback,
    abs: (value) =>
      typeof value === 'number' ? Math.abs(value) : operate('*', value, order(value, 0n) < 0 ? -1n : 1n),
    'round precision? method?': (value, [decimals = 0n, method = 'common']) =>
      round(value, asInteger(decimals), method),
    is_list: (value) => kindOf(value) === 'list',
    // dbt's own. They change nothing in SQL, and in YAML each setting reads its value as the type that it needs.
    as_text: (value) => value,
    as_native: (value) => value,
    as_bool: (value) => value,
    as_number: (value) => value,
  }),
]);

export function applyFilter(name: string, value: Value, call: Call): Value {
  const filter =
    FILTERS.get(name) ?? fail(`The Jinja filter "${name}" is not supported.`, suggest(name, FILTERS.keys()));
  return filter(value)(call);
}
