import { didYouMean } from '../diagnostics/nearest-name.js';
import { type Located, locatedAt, type Place } from '../diagnostics/place.js';
import { parseTemplate } from '../jinja/parse-template.js';
import { macroOf, render, renderValue } from '../jinja/render.js';
import { type Globals, Run, Scope } from '../jinja/scope.js';
import type { Template } from '../jinja/syntax.js';
import { unsupported } from '../jinja/template-error.js';
import { type Callable, Dict, Undefined, type Value } from '../jinja/values.js';
import type { Environment, Host } from './host.js';
import { type Macro, notInstalled } from './macros.js';
import { NODE_NAMES, type NodeRendering } from './node-names.js';
import { PROJECT_NAMES, type Rendering } from './project-names.js';

/** dbt defines these. Taken for undefined, they could quietly render something else. */
const NOT_SUPPORTED =
  /^(context|database_schemas|debug|diff_of_two_dicts|(from|to)yaml|graph|invocation_args_dict|metric|(pre|post)_hooks|results|schemas|selected_resources|set|(set|zip)_strict|sql|store_result|thread_id|try_or_compiler_error|write)$/;
const HAS_JINJA = /\{[{%#]/;

/** One rendering, with the names that dbt gives to a template. Without a host, it is of a value in YAML. */
export class Context implements Globals {
  /** What the template logged, and where it printed something undefined. */
  readonly remarks: { readonly place: Place; readonly text: string }[] = [];
  readonly #run = new Run();
  readonly #rendering: Rendering;
  readonly #ofNode: NodeRendering | undefined;
  readonly #known = new Map<string, Value | undefined>();

  constructor(environment: Environment, host?: Host) {
    const remark = (place: Place, text: string): void => void this.remarks.push({ place, text });
    this.#rendering = { environment, isOfNode: host !== undefined, evaluate: (text) => this.evaluate(text), remark };
    this.#ofNode = host && { ...this.#rendering, host, results: new Map(), callable: (macro) => this.#callable(macro) };
    this.#run.isLenient = host !== undefined && !host.warehouse;
    this.#run.onUndefinedPrinted = (name, place) =>
      remark(place, `"${name}" is undefined, and was rendered as nothing.`);
  }

  render(template: Template): Located {
    return render(new Scope(this.#run, template, this));
  }

  /** Text that may hold Jinja. If it is all one expression, the value keeps its type. */
  evaluate(text: Located): Value {
    return HAS_JINJA.test(text.text) ? renderValue(new Scope(this.#run, parseTemplate(text), this)) : text.text;
  }

  /** Calls a macro, such as `dbt_utils.star`, as if the call were written at a place. */
  call(name: string, place: Place, args: readonly Value[], keywords: ReadonlyMap<string, Value> = new Map()): Value {
    const scope = new Scope(this.#run, parseTemplate(locatedAt(place, `{{ ${name}(*args, **keywords) }}`)), this);
    scope.variables.set('args', [...args]).set('keywords', new Dict(keywords));
    return renderValue(scope);
  }

  lookUp(name: string): Value | undefined {
    if (!this.#known.has(name)) this.#known.set(name, this.#find(name));
    return this.#known.get(name);
  }

  hintFor(name: string): string | undefined {
    const { macros } = this.#rendering.environment;
    const names = [
      ...PROJECT_NAMES.keys(),
      ...NODE_NAMES.keys(),
      ...macros.names(macros.projectName),
      ...macros.names('dbt'),
    ];
    return (
      didYouMean(
        name,
        names.filter((it) => it !== name),
      ) ?? 'If it is a package, put it in dbt_packages/, as "dbt deps" does.'
    );
  }

  /** A project's macro wins over dbt's names, and those over dbt's macros. */
  #find(name: string): Value | undefined {
    const { macros } = this.#rendering.environment;
    const own = macros.find(macros.projectName, name);
    if (own) return this.#callable(own);
    const [ofProject, ofNode] = [PROJECT_NAMES.get(name), NODE_NAMES.get(name)];
    if (ofProject) return ofProject(this.#rendering);
    if (ofNode && this.#ofNode) return ofNode(this.#ofNode);
    const builtIn = macros.find('dbt', name);
    if (builtIn) return this.#callable(builtIn);
    if (NOT_SUPPORTED.test(name)) unsupported(`dbt's "${name}"`);
    return macros.hasPackage(name)
      ? { kind: `the package ${name}`, attribute: (key) => this.#member(name, key) }
      : undefined;
  }

  #member(packageName: string, name: string): Value {
    const { macros } = this.#rendering.environment;
    const found = macros.find(packageName, name);
    return found
      ? this.#callable(found)
      : new Undefined(
          `${packageName}.${name}`,
          () => didYouMean(name, macros.names(packageName)) ?? notInstalled(packageName),
        );
  }

  #callable({ syntax, template }: Macro): Callable {
    return macroOf(syntax, new Scope(this.#run, template, this));
  }
}
