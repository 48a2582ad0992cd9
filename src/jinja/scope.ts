import type { Place } from '../diagnostics/place.js';
import { JINJA_GLOBALS } from './globals.js';
import type { Template } from './syntax.js';
import { fail, TemplateError } from './template-error.js';
import { Undefined, type Value } from './values.js';

/** What the program gives to a template. */
export interface Globals {
  lookUp(name: string): Value | undefined;
  hintFor(name: string): string | undefined;
}

const MOST_STEPS = 2_000_000;
const DEEPEST_CALL = 200;

/** One rendering, across all the macros that it calls. */
export class Run {
  /** Whether a part of an undefined value is undefined too, as when dbt reads a model before it has any data. */
  isLenient = false;
  onUndefinedPrinted: (name: string, place: Place) => void = () => {};
  /** The calls under way that the user wrote, the outermost first. */
  readonly calls: Place[] = [];
  #steps = 0;

  /** Counts a turn of a loop, or a call. */
  step(): void {
    if (++this.#steps > MOST_STEPS) fail('The template is past the limit of 2 million calls and turns of loops.');
    if (this.calls.length > DEEPEST_CALL) fail(`Macros call each other over ${DEEPEST_CALL} deep.`);
  }
}

/** The variables of a template, a macro or one turn of a loop. */
export class Scope {
  readonly run: Run;
  readonly template: Template;
  readonly variables = new Map<string, Value>();
  readonly #outer: Scope | Globals;

  constructor(run: Run, template: Template, outer: Scope | Globals) {
    this.run = run;
    this.template = template;
    this.#outer = outer;
  }

  inner(): Scope {
    return new Scope(this.run, this.template, this);
  }

  lookUp(name: string): Value {
    if (this.variables.has(name)) return this.variables.get(name) as Value;
    const outer = this.#outer;
    const value = outer.lookUp(name);
    if (value !== undefined) return value;
    return JINJA_GLOBALS.get(name) ?? new Undefined(name, () => (outer as Globals).hintFor(name));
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
