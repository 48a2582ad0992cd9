import { isAlias, isCollection, isNode, isPair, type Node } from 'yaml';

const DEEPEST = 100;
const MOST_REPEATED = 1_000_000;

/** Of a value with its aliases written out. */
interface Extent {
  readonly size: number;
  readonly height: number;
}

interface Aliases {
  readonly targets: Map<Node, Node>;
  readonly unknown: { readonly node: Node; readonly anchor: string }[];
  /** Where the document passes a limit. */
  excess?: Node;
}

/**
 * Finds what each alias stands for. Anchors can repeat a value many times over, or inside itself,
 * so the limits are checked here, and readers may recurse freely.
 */
export function resolveAliases(root: unknown): Aliases {
  const aliases: Aliases = { targets: new Map(), unknown: [] };
  const anchors = new Map<string, Node>();
  const extents = new Map<Node, Extent>();
  let repeated = 0;

  function measure(node: unknown, depth: number): Extent {
    let [size, height] = [1, 0];
    if (!isNode(node) || aliases.excess) return { size, height };
    if (node.anchor) anchors.set(node.anchor, node);
    if (isAlias(node)) {
      const target = anchors.get(node.source);
      if (target) {
        aliases.targets.set(node, target);
        // A target that has no extent yet holds this alias.
        ({ size, height } = extents.get(target) ?? { size, height: Infinity });
        repeated += size;
      } else aliases.unknown.push({ node, anchor: node.source });
    }
    if (depth + height > DEEPEST || repeated > MOST_REPEATED) aliases.excess = node;
    const items: readonly unknown[] = isCollection(node) ? node.items : [];
    for (const child of items.flatMap((item) => (isPair(item) ? [item.key, item.value] : [item]))) {
      const extent = measure(child, depth + 1);
      [size, height] = [size + extent.size, Math.max(height, extent.height + 1)];
    }
    if (node.anchor) extents.set(node, { size, height });
    return { size, height };
  }

  measure(root, 0);
  return aliases;
}
