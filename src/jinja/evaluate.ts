import { applyFilter } from './filters.js';
import { spend } from './limits.js';
import { attributeOf, itemOf, sliceOf } from './members.js';
import { COMPARISONS, operate } from './operators.js';
import type { Scope } from './scope.js';
import { asDict, asString } from './signature.js';
import type { Applied, Expression } from './syntax.js';
import { fail, unsupported } from './template-error.js';
import { passes } from './tests.js';
import {
  type Call,
  Dict,
  isNumeric,
  isThing,
  isTrue,
  itemsOf,
  kindOf,
  tuple,
  Undefined,
  type Value,
} from './values.js';

export function evaluate(node: Expression, scope: Scope): Value {
  try {
    spend(1);
    return evaluateNode(node, scope);
  } catch (error) {
    return scope.blame(error, node.at);
  }
}

function evaluateNode(node: Expression, scope: Scope): Value {
  const of = (part: Expression): Value => evaluate(part, scope);
  switch (node.kind) {
    case 'literal':
      return node.value;
    case 'name':
      return scope.lookUp(node.name);
    case 'list':
      return node.items.map(of);
    case 'tuple':
      return tuple(node.items.map(of));
    case 'dict':
      return new Dict(node.entries.map(([key, value]) => [of(key), of(value)]));
    case 'attribute':
    case 'item':
    case 'slice': {
      const owner = of(node.of);
      if (scope.run.isLenient && owner instanceof Undefined) return owner;
      if (node.kind === 'slice')
        return sliceOf(
          owner,
          node.bounds.map((bound) => (bound ? of(bound) : null)),
        );
      if (node.kind === 'item') return itemOf(owner, of(node.key));
      scope.run.markup.beforeAttribute(owner, node.name);
      return attributeOf(owner, node.name);
    }
    case 'call':
      return evaluateCall(node, scope);
    case 'filter':
      return filtered(of(node.of), node, scope);
    case 'test':
      if (node.args.some(({ name }) => name)) unsupported('A named argument of a test');
      return passes(node.name, of(node.of), callOf(node, scope).args);
    case 'unary': {
      const value = of(node.of);
      if (node.operator === 'not') return !isTrue(value);
      if (!isNumeric(value)) return fail(`A ${kindOf(value)} cannot take the sign "${node.operator}".`);
      return operate('*', value, node.operator === '-' ? -1n : 1n);
    }
    case 'binary': {
      const left = of(node.left);
      if (node.operator === 'and' || node.operator === 'or')
        return isTrue(left) === (node.operator === 'or') ? left : of(node.right);
      const right = of(node.right);
      const result = operate(node.operator, left, right);
      scope.run.markup.afterOperator(node.operator, [left, right], result);
      return result;
    }
    case 'compare': {
      let right = of(node.first);
      return node.rest.every(([operator, operand]) => {
        const left = right;
        right = of(operand);
        return COMPARISONS[operator]?.(left, right);
      });
    }
    case 'choice':
      return isTrue(of(node.test)) ? of(node.yes) : node.no ? of(node.no) : new Undefined();
  }
}

export function filtered(value: Value, filter: Applied, scope: Scope): Value {
  const result = applyFilter(filter.name, value, callOf(filter, scope));
  scope.run.markup.afterFilter(filter.name, value, result);
  return result;
}

export function evaluateCall(node: Expression & { kind: 'call' }, scope: Scope, caller?: Value): Value {
  const named = evaluate(node.of, scope);
  const callee = (isThing(named) && named.call) || named;
  const call = callOf(node, scope);
  if (caller) call.keywords.set('caller', caller);
  if (callee instanceof Undefined) return scope.run.isLenient ? callee : callee.fail();
  if (typeof callee !== 'function') return fail(`A ${kindOf(callee)} cannot be called.`);
  scope.run.step();
  scope.run.calls.push(scope.placeOf(node.at));
  try {
    return callee(call);
  } finally {
    scope.run.calls.pop();
  }
}

export function callOf(
  { args: written, at }: Omit<Applied, 'name'>,
  scope: Scope,
): Call & { keywords: Map<string, Value> } {
  const args: Value[] = [];
  const keywords = new Map<string, Value>();
  for (const { name, value: node } of written) {
    const value = evaluate(node, scope);
    if (name === undefined) args.push(value);
    else if (name === '*') for (const item of itemsOf(value)) args.push(item);
    else {
      for (const [key, item] of name === '**' ? asDict(value).entries() : [[name, value] as const]) {
        if (keywords.has(asString(key))) fail(`The argument "${key}" is given twice.`);
        keywords.set(asString(key), item);
      }
    }
  }
  return {
    args,
    keywords,
    placeOf: (argument) =>
      scope.placeOf(written.find(({ name }, index) => argument === (name ?? index))?.value.at ?? at),
  };
}
