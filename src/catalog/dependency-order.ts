/**
 * The nodes, each after all that it depends on. Each cycle is reported as a path that ends where it starts,
 * and its nodes are still listed, one of them too early.
 */
export function dependencyOrder<Node>(
  nodes: Iterable<Node>,
  dependenciesOf: (node: Node) => readonly Node[],
  onCycle: (path: readonly [Node, ...Node[]]) => void = () => {},
): Node[] {
  const ordered = new Set<Node>();
  // The path being explored, each node with what it still waits for. A loop, since chains can be long.
  const path: { node: Node; waiting: Node[] }[] = [];
  const onPath = new Map<Node, number>();
  function enter(node: Node): void {
    if (ordered.has(node)) return;
    const depth = onPath.get(node);
    if (depth !== undefined) {
      onCycle([node, ...path.slice(depth + 1).map((step) => step.node), node]);
      return;
    }
    onPath.set(node, path.length);
    path.push({ node, waiting: dependenciesOf(node).toReversed() });
  }
  for (const root of nodes) {
    enter(root);
    for (let step = path.at(-1); step; step = path.at(-1)) {
      const next = step.waiting.pop();
      if (next !== undefined) enter(next);
      else {
        ordered.add(step.node);
        onPath.delete(step.node);
        path.pop();
      }
    }
  }
  return [...ordered];
}
