import {
  type DocumentNode,
  type FragmentDefinitionNode,
  GraphQLError,
  Kind,
  parse,
  type SelectionSetNode,
} from 'graphql';
import { MetricubeError } from '../../diagnostics/metricube-error.js';
import { type Limits, overLimit } from '../../policy/limits.js';
import { forCaller } from './mask-error.js';

/** Validation compares every two fields under one name, with their arguments, and every two fragments side by side. */
const CHARACTERS_PER_PAIR = 20;
/** Each of these is answered for every type and field of the schema. GraphiQL asks for about 250. */
const MOST_INTROSPECTED = 1000;

/** Refuses a query that is too large before it is validated, which is what would take long. */
export function parseWithin(limits: Limits, query: string): DocumentNode {
  try {
    const document = parse(query, { maxTokens: limits.tokens });
    checkShape(document, limits);
    return document;
  } catch (error) {
    if (error instanceof RangeError) throw forCaller(overLimit(limits, 'depth'));
    if (error instanceof GraphQLError && /contains more than \d+ tokens/.test(error.message))
      throw forCaller(overLimit(limits, 'tokens'));
    throw error instanceof MetricubeError ? forCaller(error) : error;
  }
}

/** A place in the answer, and how many selections fall on it. */
interface Place {
  count: number;
  readonly within: Map<string, Place>;
}

/** Fragments that each use the next one twice make a short query into an enormous one, so they are written out. */
function checkShape({ definitions }: DocumentNode, limits: Limits): void {
  const fragments = definitions.filter((it) => it.kind === Kind.FRAGMENT_DEFINITION);
  const byName = new Map(fragments.map((it) => [it.name.value, it]));
  const [used, open] = [new Set<FragmentDefinitionNode>(), new Set<FragmentDefinitionNode>()];
  let [fields, pairs, introspected] = [0, 0, 0];

  function enter(parent: Place, name: string, characters = 0): Place {
    const place = parent.within.getOrInsertComputed(name, () => ({ count: 0, within: new Map() }));
    pairs += place.count++ * (1 + characters / CHARACTERS_PER_PAIR);
    if (pairs > limits.repeats) throw overLimit(limits, 'repeats');
    return place;
  }
  function walk({ selections }: SelectionSetNode, place: Place, depth: number): void {
    if (depth > limits.depth) throw overLimit(limits, 'depth');
    for (const it of selections) {
      if (++fields > limits.fields) throw overLimit(limits, 'fields');
      if (it.kind === Kind.FIELD) {
        const characters = (it.arguments?.at(-1)?.loc?.end ?? 0) - (it.arguments?.[0]?.loc?.start ?? 0);
        const own = enter(place, (it.alias ?? it.name).value, characters);
        const before = fields;
        if (it.selectionSet) walk(it.selectionSet, own, depth + 1);
        if (it.name.value.startsWith('__')) introspected += fields - before;
        if (introspected > MOST_INTROSPECTED)
          throw new MetricubeError('TOO_LARGE', `Introspection is over the limit of ${MOST_INTROSPECTED} fields.`);
        continue;
      }
      enter(place, '...');
      if (it.kind === Kind.INLINE_FRAGMENT) walk(it.selectionSet, place, depth);
      const fragment = it.kind === Kind.FRAGMENT_SPREAD && byName.get(it.name.value);
      // A cycle, or a fragment that is not there, is left to GraphQL's own rules.
      if (!fragment || open.has(fragment)) continue;
      used.add(fragment);
      open.add(fragment);
      walk(fragment.selectionSet, place, depth);
      open.delete(fragment);
    }
  }
  const operations = definitions.filter((it) => it.kind === Kind.OPERATION_DEFINITION);
  for (const it of [...operations, ...fragments])
    if (it.kind === Kind.OPERATION_DEFINITION || !used.has(it))
      walk(it.selectionSet, { count: 0, within: new Map() }, 1);
}
