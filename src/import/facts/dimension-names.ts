import { LeftOut } from '../findings.js';
import type { SemanticModel } from '../read/manifest.js';
import { type Field, keysOf, type Reach } from './fields.js';

export interface FactShape {
  readonly model: SemanticModel;
  readonly time: Field;
  readonly reach: Reach;
}

/**
 * The dimensions of each fact by name. A formula matches its facts' dimensions by name, so two have one name
 * just where they are one thing. A dimension keeps its own short name unless another thing has that name too.
 */
export function nameDimensions<Fact extends FactShape>(
  facts: readonly Fact[],
  models: readonly SemanticModel[],
): Map<Fact, Map<string, Field>> {
  const gates = gatesOf(models);
  const reached = facts.map((fact) => {
    const fields = [...fact.reach.fields.values()].filter((it): it is Field => !(it instanceof LeftOut));
    const byIdentity = new Map<string, Field>();
    for (const field of [...fields.filter((it) => !it.isDetour), ...fields.filter((it) => it.isDetour)]) {
      const identity = identityOf(field, fact.model, gates);
      if (!byIdentity.has(identity)) byIdentity.set(identity, field);
    }
    return { fact, fields: [...byIdentity] };
  });

  // A detour is worth a name only where another fact has it for a dimension.
  const wanted = new Map<string, Set<string>>();
  for (const { fields } of reached) {
    for (const [identity, { element, isDetour }] of fields) {
      if (isDetour) continue;
      wanted.set(element.name, (wanted.get(element.name) ?? new Set()).add(identity));
    }
  }
  return new Map(
    reached.map(({ fact, fields }) => {
      const named = fields.flatMap(([identity, field]): [string, Field][] => {
        const namesakes = [...(wanted.get(field.element.name) ?? [])];
        if (!namesakes.includes(identity) || !isDimension(field, fact.time)) return [];
        // The others are then the same column, reached by a longer way.
        const isPlainest = namesakes.every((other) => `__${other}`.endsWith(`__${identity}`));
        return [[isPlainest ? field.element.name : identity, field]];
      });
      return [fact, new Map(named)];
    }),
  );
}

/** MetricFlow moves a fact's own date along with offsets and windows, which would not happen to a dimension. */
function isDimension({ join, element }: Field, time: Field): boolean {
  return join ? !join.mayRepeat : element !== time.element;
}

/** For each entity that only one model refers to, that model, if only one entity leads to it in turn. */
function gatesOf(models: readonly SemanticModel[]): Map<string, SemanticModel | undefined> {
  const gates = new Map<string, SemanticModel | undefined>();
  for (const model of models) {
    for (const { name } of model.entities.filter(({ type }) => type === 'foreign')) {
      gates.set(name, gates.has(name) || keysOf(model).length > 1 ? undefined : model);
    }
  }
  return gates;
}

/**
 * MetricFlow's name, less the steps that say nothing. If only orders have a customer, an item's `order__customer`
 * is the order's `customer`. If visits have a user and so do listings, `listing__user` is somebody else.
 */
function identityOf(
  { path, element }: Field,
  own: SemanticModel,
  gates: Map<string, SemanticModel | undefined>,
): string {
  const steps = [...path, element.name];
  const isNeedless = ([step, next = '']: readonly string[]): boolean => {
    const gate = gates.get(next);
    return !!gate && keysOf(gate)[0] === step && (gate === own || !own.entities.some(({ name }) => name === next));
  };
  while (steps.length > (element.kind === 'entity' ? 1 : 2) && isNeedless(steps)) steps.shift();
  return steps.join('__');
}
