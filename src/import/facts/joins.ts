import { DIFFERENCES } from '../differences.js';
import type { Expressions } from '../expressions.js';
import { attempt, type Findings, LeftOut } from '../findings.js';
import type { Dimension, Entity, SemanticModel } from '../read/manifest.js';

export interface Join {
  /** The entities that lead to it from the fact. */
  readonly path: readonly string[];
  readonly model: SemanticModel;
  readonly from: Join | undefined;
  readonly alias: string;
  readonly keys: readonly (readonly [string, string])[];
  readonly validFrom: string | undefined;
  readonly validTo: string | undefined;
  readonly differences: readonly string[];
  /** Whether it, or the join that it starts from, has partitions that are not matched, so that its key may repeat. */
  readonly mayRepeat: boolean;
}

export interface Graph {
  /** Those that can be used. */
  readonly models: readonly SemanticModel[];
  readonly expressions: Expressions;
  readonly findings: Findings;
}

const MOST_HOPS = 2;

export function tableOf({ relation }: SemanticModel): string {
  return relation.slice(relation.lastIndexOf('.') + 1);
}

/** Every join that MetricFlow would make from a model, each after the one that it starts from. */
export function joinsFrom(graph: Graph, own: SemanticModel): Join[] {
  const joins: Join[] = [];
  const aliases = new Set([tableOf(own).toLowerCase()]);

  function add(from: Join | undefined, left: Entity, model: SemanticModel, right: Entity): undefined {
    const path = [...(from?.path ?? []), left.name];
    const condition = attempt(() => conditionOf(graph, from?.model ?? own, left, model, right));
    const what = `the join from "${(from?.model ?? own).name}" to "${model.name}"`;
    if (condition instanceof LeftOut) return graph.findings.leftOut(left.place, what, condition);
    let alias = tableOf(model);
    while (aliases.has(alias.toLowerCase())) alias = `${path[0]}_${alias}`;
    aliases.add(alias.toLowerCase());
    joins.push({ path, model, from, alias, ...condition, mayRepeat: condition.mayRepeat || !!from?.mayRepeat });
  }

  function extend(from: Join | undefined): void {
    const start = from?.model ?? own;
    for (const left of start.entities.filter(({ name }) => !from?.path.includes(name))) {
      for (const model of graph.models.filter((it) => it !== own && it !== start)) {
        const right = model.entities.find(({ name }) => name === left.name);
        if (right && isToOne(start, left, model, right)) add(from, left, model, right);
      }
    }
  }

  extend(undefined);
  for (const join of joins) if (join.path.length < MOST_HOPS) extend(join);
  return joins;
}

function isToOne(start: SemanticModel, left: Entity, model: SemanticModel, right: Entity): boolean {
  const isVersioned = ({ dimensions }: SemanticModel): boolean => dimensions.some(({ validity }) => validity);
  if (right.type === 'foreign' || (isVersioned(start) && isVersioned(model))) return false;
  return right.type !== 'natural' || (isVersioned(model) && left.type !== 'natural');
}

function conditionOf(
  { expressions }: Graph,
  start: SemanticModel,
  left: Entity,
  model: SemanticModel,
  right: Entity,
): Pick<Join, 'keys' | 'validFrom' | 'validTo' | 'differences' | 'mayRepeat'> {
  function column({ name, expr, flaw }: Entity | Dimension): string {
    if (flaw) throw flaw;
    const found = expressions.column(expr);
    if (found) return found;
    throw new LeftOut(
      `Joins here match columns, and "${name}" is computed. Make it a column of its model.`,
      expr.placeOf(),
    );
  }
  function edge(validity: Dimension['validity']): string | undefined {
    const dimension = model.dimensions.find((it) => it.validity === validity);
    if (dimension?.flaw) throw dimension.flaw;
    return dimension && expressions.onRow(dimension.expr).text;
  }
  // MetricFlow also matches the partitions that both sides have.
  const partitions = start.dimensions.flatMap((ours) => {
    const theirs = model.dimensions.find(({ name, isPartition }) => name === ours.name && isPartition);
    return ours.isPartition && theirs ? [[ours, theirs] as const] : [];
  });
  const [validFrom, validTo] = [edge('start'), edge('end')];
  if (Boolean(validFrom) !== Boolean(validTo)) throw new LeftOut('Versions need both a start and an end.', model.place);
  return {
    keys: [[left, right] as const, ...partitions].map(([ours, theirs]) => [column(ours), column(theirs)]),
    validFrom,
    validTo,
    mayRepeat: !validFrom && partitions.length < model.dimensions.filter((it) => it.isPartition).length,
    differences: [
      ...(validFrom ? [DIFFERENCES.versions] : []),
      ...(partitions.some(([{ granularity }]) => granularity) ? [DIFFERENCES.partitions] : []),
    ],
  };
}
