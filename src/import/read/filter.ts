import type { Located, Place } from '../../diagnostics/place.js';
import { rewrite } from '../../diagnostics/rewrite.js';
import { LeftOut } from '../findings.js';

/** A `Dimension()`, `TimeDimension()` or `Entity()` in a filter. */
export interface Mention {
  readonly place: Place;
  /** As MetricFlow writes it, with the entities that lead to it: `order__customer__region`. */
  readonly name: string;
  readonly grain: string | undefined;
  readonly datePart: string | undefined;
}

export interface Filter {
  /** The condition, with a column in the place of each mention, so that it can be parsed as SQL. */
  readonly sql: Located;
  readonly mentions: ReadonlyMap<string, Mention>;
}

const PARAMETERS = new Map([
  ['Dimension', ['name', 'entity_path']],
  ['TimeDimension', ['time_dimension_name', 'time_granularity_name', 'entity_path', 'descending', 'date_part_name']],
  ['Entity', ['entity_name', 'entity_path']],
  ['.grain', ['time_granularity_name']],
  ['.date_part', ['date_part_name']],
]);
const TAG = /\{\{-?(.*?)-?\}\}|\{#.*?#\}|\{[{%#]/gs;
const CALL = /\s*(\.?)\s*(\w+)\s*\(([^()]*)\)\s*/gy;
const ARGUMENT = /\s*(?:(\w+)\s*=\s*)?('\w+'|"\w+"|\[[\w\s,'"]*\]|[Nn]one)\s*(?:,\s*|$)/gy;
const GRAIN_SUFFIX = /__((?:nano|micro|milli)?second|minute|hour|day|week|month|quarter|year)$/;
const OTHER_JINJA = 'A filter can hold only Dimension(), TimeDimension() and Entity(), with plain names.';

/** dbt leaves a filter's Jinja to MetricFlow, which knows only these calls. */
export function parseFilter(written: Located): Filter {
  const mentions = new Map<string, Mention>();
  const edits = [...written.text.matchAll(TAG)].map(({ 0: tag, 1: calls, index }) => {
    const edit = { start: index, end: index + tag.length, text: '' };
    if (tag.startsWith('{#') && tag.endsWith('#}')) return edit;
    const column = `mention_${mentions.size}_`;
    mentions.set(column, parseMention(calls ?? '', written.placeOf(index)));
    return { ...edit, text: column };
  });
  return { sql: rewrite(written, edits), mentions };
}

function parseMention(text: string, place: Place): Mention {
  if (/^\s*Metric\b/.test(text)) {
    throw new LeftOut('A filter here cannot read a metric. Compute it for each entity in a model.', place);
  }
  const whole = (source: string, pattern: RegExp): RegExpExecArray[] => {
    const matches = [...source.matchAll(pattern)];
    if (matches.map(([match]) => match).join('') !== source) throw new LeftOut(OTHER_JINJA, place);
    return matches;
  };
  const given = new Map<string, string[]>();
  for (const [, dot, callee, list = ''] of whole(text, CALL)) {
    const parameters = PARAMETERS.get(`${dot}${callee}`) ?? [];
    for (const [position, [, keyword, value = '']] of whole(list.trim(), ARGUMENT).entries()) {
      const parameter = keyword ?? parameters[position];
      if (!parameter || !parameters.includes(parameter)) throw new LeftOut(OTHER_JINJA, place);
      const words = /^none$/i.test(value) ? [] : (value.toLowerCase().match(/\w+/g) ?? []);
      given.set(!dot && parameter === parameters[0] ? 'name' : parameter, words);
    }
  }
  const [name] = given.get('name') ?? [];
  if (!name) throw new LeftOut(OTHER_JINJA, place);
  // In `order__month`, the last part is the dimension itself.
  const suffix = /^metric_time__|__.*__/.test(name) ? GRAIN_SUFFIX.exec(name) : null;
  return {
    place,
    name: [...(given.get('entity_path') ?? []), name.slice(0, suffix?.index)].join('__'),
    grain: given.get('time_granularity_name')?.[0] ?? suffix?.[1],
    datePart: given.get('date_part_name')?.[0],
  };
}
