import type { Located } from '../diagnostics/place.js';
import { evaluate, evaluateCall, filtered } from './evaluate.js';
import { each, where } from './iteration.js';
import { checkSize, spend, spendOnText, within } from './limits.js';
import { Loop } from './loop.js';
import { print } from './print.js';
import type { Scope } from './scope.js';
import { matchArguments } from './signature.js';
import type { Body, Expression, MacroSyntax, Statement } from './syntax.js';
import { fail, unsupported } from './template-error.js';
import { type Callable, isThing, isTrue, itemsOf, kindOf, lengthOf, tuple, Undefined, type Value } from './values.js';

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
    spendOnText(text.length);
    if (text) this.pieces.push({ start: this.text.length, at, isCopied });
    this.text += text;
  }
}

/** The template's text. An error found in it later still points at what the user wrote. */
export function render(scope: Scope): Located {
  const output = within(scope.run.budget, () => capture(scope.template.body, scope));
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
  if (only?.kind !== 'output' || second) return render(scope).text;
  return within(scope.run.budget, () => evaluate(only.value, scope));
}

export function macroOf({ name, parameters, body, reads }: MacroSyntax, outer: Scope): Callable {
  const names = parameters.map((parameter) => parameter.name);
  return (call) => {
    const scope = outer.inner();
    const keywords = new Map(call.keywords);
    if (reads.has('caller')) {
      scope.variables.set('caller', keywords.get('caller') ?? new Undefined('caller'));
      keywords.delete('caller');
    }
    const { values, varargs, kwargs } = matchArguments(name, names, { args: call.args, keywords }, (it) =>
      reads.has(it),
    );
    if (reads.has('varargs')) scope.variables.set('varargs', tuple(varargs));
    if (reads.has('kwargs')) scope.variables.set('kwargs', kwargs);
    // A default sees every parameter, so `schema=schema` does not reach the global of that name.
    for (const [index, parameter] of names.entries()) {
      const given = values[index];
      const hint = (): string => `"${name}" was called without it.`;
      scope.variables.set(parameter, given === undefined ? new Undefined(parameter, hint) : given);
    }
    for (const [index, { name: parameter, fallback }] of parameters.entries())
      if (fallback && values[index] === undefined) scope.variables.set(parameter, evaluate(fallback, scope));
    try {
      return capture(body, scope).text;
    } catch (thrown) {
      if (thrown instanceof Returned) return thrown.value;
      throw thrown;
    }
  };
}

function capture(body: Body, scope: Scope): Output {
  const output = new Output();
  const jump = execute(body, scope, output);
  if (jump) unsupported(`"${jump.kind}" that is not directly inside a loop`, undefined, scope.placeOf(jump.at));
  return output;
}

type Jump = (Statement & { kind: 'break' | 'continue' }) | undefined;

function execute(body: Body, scope: Scope, output: Output): Jump {
  for (const statement of body) {
    try {
      spend(1);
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
      return node;
    case 'set':
      return void assign(node.target, evaluate(node.value, scope), scope);
    case 'capture': {
      const inner = scope.inner();
      const { text } = capture(node.body, inner);
      const value = node.filters.reduce<Value>((it, filter) => filtered(it, filter, inner), text);
      return void (node.target ? assign(node.target, value, scope) : output.write(print(value), node.at));
    }
    case 'with': {
      const inner = scope.inner();
      for (const [target, value] of node.values) assign(target, evaluate(value, scope), inner);
      return execute(node.body, inner, output);
    }
    case 'macro':
      return void scope.set(node.macro.name, macroOf(node.macro, scope));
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
  const all = evaluate(node.items, scope);
  const turns = test
    ? new Loop(where(each(all), (item) => isTrue(evaluate(test, turn(item)))))
    : new Loop(each(all), kindOf(all) === 'generator' ? undefined : () => lengthOf(all));
  // Jinja runs the `else` unless some turn reached the end of the body.
  let hasFinishedTurn = false;
  for (let item = turns.advance(); item !== undefined; item = turns.advance()) {
    const inner = turn(item);
    inner.variables.set('loop', turns);
    const jump = execute(node.body, inner, output);
    if (jump?.kind === 'break') break;
    hasFinishedTurn ||= !jump;
  }
  return hasFinishedTurn ? undefined : execute(node.otherwise, scope.inner(), output);
}

function assign(target: Expression, value: Value, scope: Scope): void {
  if (target.kind === 'name') scope.set(target.name, value);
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
