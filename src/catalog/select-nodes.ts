import { MetricubeError } from '../diagnostics/metricube-error.js';
import { suggest } from '../diagnostics/nearest-name.js';
import type { DataTest, Node, Relation } from '../project/relations.js';
import type { RelationGraph } from './relation-graph.js';

type Selectable = Relation | DataTest;

const SELECTOR = /^(@)?(?:(\d*)(\+))?(?:([\w.]+):)?(.*?)(?:(\+)(\d*))?$/s;

/** The texts of a node that each method compares. A path or a dotted name also stands for all that lies below it. */
const METHODS: Readonly<Record<string, (node: Selectable) => readonly string[]>> = {
  fqn: ({ name, fqn, resource }) =>
    resource === 'source' ? [name] : [name, ...starts(fqn, '.'), ...starts(fqn.slice(1), '.')],
  tag: ({ config }) => config.texts('tags').map(({ text }) => text),
  path: ({ place }) => starts(place.file.path.normalize().split('/'), '/'),
  file: ({ place }) => place.file.path.normalize().split('/').slice(-1),
  source: (node) =>
    'shortName' in node && node.resource === 'source'
      ? [node.name, node.name.slice(0, -node.shortName.length - 1)]
      : [],
  resource_type: ({ resource }) => [resource],
  test_name: (node) => ('generic' in node && node.generic ? [node.generic, node.generic.replace(/^\w+\./, '')] : []),
  test_type: (node) => ('generic' in node ? ['data', node.generic ? 'generic' : 'singular'] : []),
  'config.materialized': ({ config }) => [config.text('materialized')?.text ?? []].flat(),
};

function starts(parts: readonly string[], separator: string): string[] {
  return parts.map((_, index) => parts.slice(0, index + 1).join(separator));
}

/** dbt's selectors: spaces mean "or", commas "and". The tests of a selected table come with it. */
export function selectNodes(graph: RelationGraph, selectors: readonly string[]): Set<Node> {
  if (selectors.length === 0) return new Set();
  const all = [...graph.ordered, ...graph.tests];
  const readers = new Map<Node, Selectable[]>(all.map((node) => [node, []]));
  for (const node of all) for (const input of graph.inputsOf(node)) readers.get(input)?.push(node);
  const readersOf = (node: Selectable): readonly Selectable[] => readers.get(node) ?? [];
  const inputsOf = (node: Selectable): readonly Selectable[] => graph.inputsOf(node);

  function select(selector: string): Set<Selectable> {
    const [, isAround, upSteps, isUp, method, pattern = '', isDown, downSteps] = SELECTOR.exec(selector) ?? [];
    const matched = matching(all, method, pattern);
    const below = isDown || isAround ? reach(matched, readersOf, downSteps) : matched;
    const above = isUp || isAround ? reach(isAround ? below : matched, inputsOf, upSteps) : [];
    const found = [...above, ...below];
    return new Set([...found, ...found.flatMap(readersOf).filter(({ resource }) => resource === 'test')]);
  }
  return new Set(
    selectors
      .flatMap((it) => it.trim().split(/\s+/))
      .flatMap((group) => {
        const [first = [], ...rest] = group.split(',').map(select);
        return [...first].filter((node) => rest.every((set) => set.has(node)));
      }),
  );
}

function matching(all: readonly Selectable[], written: string | undefined, pattern: string): Selectable[] {
  const method = written ?? (/[\\/]/.test(pattern) ? 'path' : /\.(sql|csv|py)$/i.test(pattern) ? 'file' : 'fqn');
  const textsOf = Object.hasOwn(METHODS, method) && METHODS[method];
  if (!textsOf)
    throw new MetricubeError(
      'INVALID_ARGUMENT',
      `The selector "${method}:" is not supported.`,
      suggest(method, Object.keys(METHODS)),
    );
  const wanted = pattern
    .normalize()
    .replaceAll('\\', '/')
    .replace(/^\.\/|\/$/g, '');
  const expression = new RegExp(
    `^${wanted
      .split(/\*+/)
      .map((part) => part.replace(/\W/g, '\\$&'))
      .join('.*')}$`,
    'i',
  );
  const matched = all.filter((node) => textsOf(node).some((text) => expression.test(text)));
  if (matched.length > 0) return matched;
  const shown = written ? `${written}:${pattern}` : pattern;
  throw new MetricubeError(
    'UNKNOWN_MODEL',
    `"${shown}" selects nothing.`,
    suggest(wanted, new Set(all.flatMap(textsOf))),
  );
}

function reach(
  from: readonly Selectable[],
  next: (node: Selectable) => readonly Selectable[],
  steps: string | undefined,
): Selectable[] {
  const distances = new Map(from.map((node) => [node, 0]));
  for (const [node, distance] of distances) {
    if (steps && distance >= Number(steps)) continue;
    for (const other of next(node)) if (!distances.has(other)) distances.set(other, distance + 1);
  }
  return [...distances.keys()];
}
