import type { Located } from '../diagnostics/place.js';
import { callOf, evaluate, evaluateCall } from './evaluate.js';
import { applyFilter } from './filters.js';
import { loopAt } from './globals.js';
import { print } from './print.js';
import type { Scope } from './scope.js';
import { matchArguments } from './signature.js';
import type { Body, Expression, MacroSyntax, Statement } from './syntax.js';
import { checkSize, fail } from './template-error.js';
import { type Callable, isThing, isTrue, itemsOf, tuple, Undefined, type Value } from './values.js';

/** Thrown by dbt's `return()`, and caught by the macro that it ends. */
export class Returned {
  readonly value: Value;

  constructor(value: Value) {
    this.value = value;
  }
}

class Output {
  text = '';
  /** Where each stretch of the text came from. A copied one maps character by character. */
  readonly pieces: { readonly start: number; readonly at: number; readonly isCopied: boolean }[] = [];

  write(text: string, at: number, isCopied = false): void {
    checkSize(this.text.length + text.length);
    this.pieces.push({ start: this.text.length, at, isCopied });
    this.text += text;
  }
}

/** The template's text. An error found in it later still points at what the user wrote. */
export function render(scope: Scope): Located {
  const output = new Output();
  execute(scope.template.body, scope, output);
  return {
    text: output.text,
    placeOf(index = 0) {
      const piece = output.pieces.findLast(({ start }) => start <= index);
      return scope.template.placeOf(piece ? piece.at + (piece.isCopied ? index - piece.start : 0) : 0);
    },
  };
}

/** Like `render`, but a template that is one expression gives that value, whatever its type. */
export function renderValue(scope: Scope): Value {
  const [only, second] = scope.template.body;
  return only?.kind === 'output' && !second ? evaluate(only.value, scope) : render(scope).text;
}

export function macroOf({ name, parameters, body, reads }: MacroSyntax, outer: Scope): Callable {
  const names = parameters.map((parameter) => parameter.name);
  return (call) => {
    const scope = outer.inner();
    const keywords = new Map(call.keywords);
    const caller = reads.has('caller') ? keywords.get('caller') : undefined;
    if (caller && keywords.delete('caller')) scope.variables.set('caller', caller);
    const { values, varargs, kwargs } = matchArguments(name, names, { args: call.args, keywords }, (it) =>
      reads.has(it),
    );
    scope.variables.set('varargs', tuple(varargs)).set('kwargs', kwargs);
    for (const [index, { name: parameter, fallback }] of parameters.entries()) {
      const missing = (): Value =>
        fallback ? evaluate(fallback, scope) : new Undefined(parameter, () => `"${name}" was called without it.`);
      scope.variables.set(parameter, values[index] === undefined ? missing() : values[index]);
    }
    try {
      return capture(body, scope);
    } catch (thrown) {
      if (thrown instanceof Returned) return thrown.value;
      throw thrown;
    }
  };
}

function capture(body: Body, scope: Scope): string {
  const output = new Output();
  execute(body, scope, output);
  return output.text;
}

type Jump = 'break' | 'continue' | undefined;

function execute(body: Body, scope: Scope, output: Output): Jump {
  for (const statement of body) {
    try {
      const jump = executeOne(statement, scope, output);
      if (jump) return jump;
    } catch (error) {
      scope.blame(error, statement.at);
    }
  }
  return undefined;
}

function executeOne(node: Statement, scope: Scope, output: Output): Jump {
  switch (node.kind) {
    case 'text':
      return void output.write(node.text, node.at, true);
    case 'output': {
      const value = evaluate(node.value, scope);
      if (value instanceof Undefined && value.name) {
        if (scope.template.isBuiltIn) value.fail();
        scope.run.onUndefinedPrinted(value.name, scope.placeOf(node.at));
      }
      return void output.write(print(value), node.at);
    }
    case 'do':
      return void evaluate(node.value, scope);
    case 'if':
      return execute(isTrue(evaluate(node.test, scope)) ? node.body : node.otherwise, scope, output);
    case 'for':
      return loop(node, scope, output);
    case 'break':
    case 'continue':
      return node.kind;
    case 'set':
      return void assign(node.target, evaluate(node.value, scope), scope);
    case 'capture': {
      const text = capture(node.body, scope.inner());
      const value = node.filters.reduce<Value>(
        (it, filter) => applyFilter(filter.name, it, callOf(filter, scope)),
        text,
      );
      return void (node.target ? assign(node.target, value, scope) : output.write(print(value), node.at));
    }
    case 'with': {
      const inner = scope.inner();
      for (const [target, value] of node.values) assign(target, evaluate(value, scope), inner);
      return execute(node.body, inner, output);
    }
    case 'macro':
      return void scope.variables.set(node.macro.name, macroOf(node.macro, scope));
    case 'call':
      return void output.write(print(evaluateCall(node.call, scope, macroOf(node.caller, scope))), node.at);
    default:
      return fail(`A "${node.kind}" block cannot stand here.`);
  }
}

function loop(node: Statement & { kind: 'for' }, scope: Scope, output: Output): Jump {
  function turn(item: Value): Scope {
    const inner = scope.inner();
    scope.run.step();
    assign(node.target, item, inner);
    return inner;
  }
  const { test } = node;
  const all = itemsOf(evaluate(node.items, scope));
  const items = test ? all.filter((item) => isTrue(evaluate(test, turn(item)))) : all;
  if (items.length === 0) return execute(node.otherwise, scope.inner(), output);
  for (const [index, item] of items.entries()) {
    const inner = turn(item);
    inner.variables.set('loop', loopAt(items, index));
    if (execute(node.body, inner, output) === 'break') break;
  }
  return undefined;
}

function assign(target: Expression, value: Value, scope: Scope): void {
  if (target.kind === 'name') scope.variables.set(target.name, value);
  else if (target.kind === 'tuple') {
    const items = itemsOf(value);
    if (items.length !== target.items.length)
      fail(`Expected ${target.items.length} values, and found ${items.length}.`);
    for (const [index, part] of target.items.entries()) assign(part, items[index] as Value, scope);
  } else {
    const owner = target.kind === 'attribute' ? evaluate(target.of, scope) : null;
    if (target.kind === 'attribute' && isThing(owner) && owner.assign) owner.assign(target.name, value);
    else fail('Only a name, or an attribute of a namespace(), can be set.', 'To change a dict, call its "update".');
  }
}
