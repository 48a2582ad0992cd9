import type { Place } from '../diagnostics/place.js';
import { jinjaGlobal } from './globals.js';
import { Budget, HEAVY_STEP, spend } from './limits.js';
import { Markup } from './markup.js';
import type { Template } from './syntax.js';
import { fail, TemplateError, unsupported } from './template-error.js';
import { Undefined, type Value } from './values.js';

/** What the program gives to a template. */
export interface Globals {
  lookUp(name: string): Value | undefined;
  hintFor(name: string): string | undefined;
}

const DEEPEST_CALL = 200;

/** One rendering, across all the macros that it calls. */
export class Run {
  /** Whether a part of an undefined value is undefined too, as when dbt reads a model before it has any data. */
  isLenient = false;
  onUndefinedPrinted: (name: string, place: Place) => void = () => {};
  /** The calls under way that the user wrote, the outermost first. */
  readonly calls: Place[] = [];
  readonly budget = new Budget();
  readonly markup = new Markup();

  /** Counts a turn of a loop, or a call. */
  step(): void {
    spend(HEAVY_STEP);
    if (this.calls.length > DEEPEST_CALL) fail(`Macros call each other over ${DEEPEST_CALL} deep.`);
  }
}

/** The variables of a template, a macro or one turn of a loop. */
export class Scope {
  readonly run: Run;
  readonly template: Template;
  readonly variables = new Map<string, Value>();
  readonly #outer: Scope | Globals;
  /** The globals read so far, and whether that was only inside inner scopes. */
  #globalsRead: Map<string, boolean> | undefined;

  constructor(run: Run, template: Template, outer: Scope | Globals) {
    this.run = run;
    this.template = template;
    this.#outer = outer;
  }

  inner(): Scope {
    return new Scope(this.run, this.template, this);
  }

  lookUp(name: string): Value {
    const passed: Scope[] = [];
    let outer: Scope | Globals = this;
    for (; outer instanceof Scope; outer = outer.#outer) {
      const own = outer.variables.get(name);
      if (own !== undefined) return own;
      passed.push(outer);
      spend(1 / 4);
    }
    const globals = outer;
    const given = globals.lookUp(name);
    const value = given === undefined ? jinjaGlobal(name) : given;
    if (value === undefined) return new Undefined(name, () => globals.hintFor(name));
    for (const scope of passed) {
      scope.#globalsRead ??= new Map();
      scope.#globalsRead.set(name, scope !== this && scope.#globalsRead.get(name) !== false);
    }
    return value;
  }

  set(name: string, value: Value): void {
    // Jinja looks ahead for the names that a scope sets, and may hide such a global from the blocks before the `set`.
    if (this.#globalsRead?.get(name))
      unsupported(`Setting "${name}" after a block has read the built-in "${name}"`, 'Give the variable another name.');
    this.variables.set(name, value);
  }

  /** Inside a built-in macro, the place of the user's call. */
  placeOf(at: number): Place {
    return (this.template.isBuiltIn && this.run.calls.at(-1)) || this.template.placeOf(at);
  }

  /** Gives an error its place, on its way out. */
  blame(error: unknown, at: number): never {
    const failure =
      error instanceof RangeError ? new TemplateError('A value is too large or too deeply nested.') : error;
    if (failure instanceof TemplateError && !failure.place) {
      failure.place = this.placeOf(at);
      failure.calledFrom = this.run.calls[0];
    }
    throw failure;
  }
}
