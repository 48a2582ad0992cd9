import { createHash } from 'node:crypto';
import { didYouMean, suggest } from '../diagnostics/nearest-name.js';
import { type Located, locatedAt, type Place } from '../diagnostics/place.js';
import { parseTemplate } from '../jinja/parse-template.js';
import { print, printJson } from '../jinja/print.js';
import { macroOf, Returned, render, renderValue } from '../jinja/render.js';
import { type Globals, Run, Scope } from '../jinja/scope.js';
import { asDict, asString, native } from '../jinja/signature.js';
import type { Template } from '../jinja/syntax.js';
import { fail, unsupported } from '../jinja/template-error.js';
import {
  type Call,
  type Callable,
  copyOf,
  Dict,
  isTrue,
  itemsOf,
  thing,
  tuple,
  Undefined,
  type Value,
} from '../jinja/values.js';
import { databaseNames } from './adapter.js';
import { datetimeModule, instantAt } from './dates.js';
import { fromJson } from './from-json.js';
import type { Environment, Host } from './host.js';
import type { Macro } from './macros.js';

/** dbt defines these. Taken for undefined, they could quietly render something else. */
const NOT_SUPPORTED = new Set(
  `context database_schemas debug diff_of_two_dicts fromyaml graph invocation_args_dict metric post_hooks pre_hooks results
  schemas selected_resources set set_strict sql store_result thread_id toyaml try_or_compiler_error write zip_strict`.split(
    /\s+/,
  ),
);

/** The release of dbt whose behaviour is followed. */
const DBT_VERSION = '1.11.0';
const HAS_JINJA = /\{[{%#]/;

/** The names that dbt gives to a template, for one rendering. Without a host, it is for a value in YAML. */
export class Context implements Globals {
  /** What the template logged, and where it printed something undefined. */
  readonly remarks: { readonly place: Place; readonly text: string }[] = [];
  readonly #run = new Run();
  readonly #environment: Environment;
  readonly #host: Host | undefined;
  #names: Map<string, Value> | undefined;

  constructor(environment: Environment, host?: Host) {
    this.#environment = environment;
    this.#host = host;
    this.#run.isLenient = host !== undefined && !host.warehouse;
    this.#run.onUndefinedPrinted = (name, place) =>
      this.remarks.push({ place, text: `"${name}" is undefined, and was rendered as nothing.` });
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
    const { macros } = this.#environment;
    this.#names ??= new Map(Object.entries({ ...this.#sharedNames(), ...(this.#host && this.#nodeNames(this.#host)) }));
    const macro =
      macros.find(macros.projectName, name) ?? (this.#names.has(name) ? undefined : macros.find('dbt', name));
    if (macro) return this.#callable(macro);
    if (this.#names.has(name)) return this.#names.get(name);
    if (NOT_SUPPORTED.has(name)) unsupported(`dbt's "${name}"`);
    if (!macros.hasPackage(name)) return undefined;
    const member = (key: Value): Value => {
      const found = macros.find(name, print(key));
      return found
        ? this.#callable(found)
        : new Undefined(`${name}.${print(key)}`, () => this.#hintIn(name, print(key)));
    };
    return { kind: `the package ${name}`, attribute: member };
  }

  hintFor(name: string): string | undefined {
    const { macros } = this.#environment;
    const near = didYouMean(name, [
      ...(this.#names?.keys() ?? []),
      ...macros.names(macros.projectName),
      ...macros.names('dbt'),
    ]);
    return near ?? 'If it is a package, put it in dbt_packages/, as "dbt deps" does.';
  }

  #hintIn(packageName: string, name: string): string {
    const near = didYouMean(name, this.#environment.macros.names(packageName));
    const advice =
      packageName === 'dbt'
        ? 'It is not supported.'
        : `It is not built in, nor in dbt_packages/${packageName}, where "dbt deps" puts that package.`;
    return near ?? advice;
  }

  #callable({ syntax, template }: Macro): Callable {
    return macroOf(syntax, new Scope(this.#run, template, this));
  }

  #sharedNames(): Record<string, Value> {
    const { target, macros, docs, fullRefresh, startedAt, timezone, invocationId } = this.#environment;
    const remark = (text: Value, call: Call): string => {
      this.remarks.push({ place: call.placeOf(), text: print(text).trim() });
      return '';
    };
    const raise = native('raise_compiler_error msg node?', ([message]) => fail(print(message).trim()));
    return {
      var: native('var name default?', ([name, fallback], call) =>
        this.#variable(asString(name), fallback, call.placeOf(0)),
      ),
      env_var: native('env_var name default?', ([name, fallback]) =>
        this.#environmentVariable(asString(name), fallback),
      ),
      doc: native('doc name package?', ([first, second], call) => {
        const name = asString(second ?? first);
        const block = docs.get(name) ?? fail(`Unknown doc "${name}".`, suggest(name, docs.keys()), call.placeOf(0));
        return print(this.evaluate(block)).trim();
      }),
      target: copyOf(target),
      project_name: macros.projectName,
      dbt_version: DBT_VERSION,
      invocation_id: invocationId,
      run_started_at: instantAt(startedAt),
      flags: thing('flags', { FULL_REFRESH: fullRefresh, WHICH: 'build', EMPTY: false, STORE_FAILURES: false }),
      modules: {
        kind: 'modules',
        attribute: (name) => (name === 'datetime' ? datetimeModule(startedAt, timezone) : undefined),
      },
      return: native('return value', ([value]) => {
        throw new Returned(value);
      }),
      log: native('log msg info?', ([text, isShown], call) => (isTrue(isShown) ? remark(text, call) : '')),
      print: native('print msg', ([text], call) => remark(text, call)),
      exceptions: thing('exceptions', {
        raise_compiler_error: raise,
        raise_not_implemented: raise,
        warn: native('warn msg node?', ([text], call) => remark(text, call)),
      }),
      tojson: native('tojson value default? sort_keys?', ([value, , sortKeys]) => printJson(value, isTrue(sortKeys))),
      fromjson: native('fromjson string default?', ([text, fallback = null]) => fromJson(asString(text), fallback)),
      local_md5: native('local_md5 value', ([text]) => createHash('md5').update(asString(text)).digest('hex')),
      zip: ({ args }) => {
        const lists = args.map(itemsOf);
        const length = Math.min(...lists.map((list) => list.length), lists[0]?.length ?? 0);
        return Array.from({ length }, (_, at) => tuple(lists.map((list) => list[at] as Value)));
      },
    };
  }

  #nodeNames(host: Host): Record<string, Value> {
    const { macros, target } = this.#environment;
    const dispatch = native('dispatch macro_name macro_namespace?', ([name, namespace = null]) => {
      const found = macros.dispatch(asString(name), namespace === null ? undefined : asString(namespace));
      return found ? this.#callable(found) : fail(`There is no macro "duckdb__${name}" or "default__${name}".`);
    });
    const builtins = {
      ref: native('ref name second? version? v?', ([first, second, version, v], call) => {
        if ((version ?? v ?? null) !== null) unsupported('A version of a model');
        if (second !== undefined && first !== macros.projectName)
          unsupported(`A model of the package "${print(first)}"`);
        return host.relation(locatedAt(call.placeOf(second === undefined ? 0 : 1), print(second ?? first)), 'ref');
      }),
      source: native('source source_name table_name', ([source, table], call) =>
        host.relation(locatedAt(call.placeOf(0), `${print(source)}.${print(table)}`), 'source'),
      ),
      config: configValue(host),
    };
    return {
      ...builtins,
      ...databaseNames(host.warehouse, dispatch),
      builtins: thing('builtins', builtins),
      _tables_like: native(
        'get_relations_by_pattern database schema table exclude',
        ([database, schema, table, exclude]) =>
          host.tablesLike({
            database: print(database ?? ''),
            schema: print(schema),
            table: print(table),
            exclude: print(exclude),
          }),
      ),
      this: host.self,
      model: host.node(),
      database: target.get('database') ?? null,
      schema: target.get('schema') ?? null,
      execute: host.warehouse !== undefined,
      is_incremental: native('is_incremental', () => host.isIncremental),
      render: native('render string', ([text], call) =>
        print(this.evaluate(locatedAt(call.placeOf(0), asString(text)))),
      ),
    };
  }

  #variable(name: string, fallback: Value | undefined, place: Place): Value {
    const { vars } = this.#environment;
    const value = vars.get(name);
    if (value !== undefined)
      return typeof value === 'string' ? print(this.evaluate(locatedAt(place, value))) : copyOf(value);
    if (fallback !== undefined) return fallback;
    const near = didYouMean(name, vars.keys());
    return fail(
      `The variable "${name}" is not set.`,
      near ?? 'Set it under "vars" in dbt_project.yml, or with --vars.',
      place,
    );
  }

  #environmentVariable(name: string, fallback: Value | undefined): Value {
    // What a model renders is stored with the build.
    if (this.#host && name.startsWith('DBT_ENV_SECRET'))
      fail(`"${name}" is a secret, which a model cannot read.`, 'Use it in profiles.yml.');
    const value = Object.hasOwn(process.env, name) ? process.env[name] : undefined;
    if (value === undefined)
      return fallback === undefined ? fail(`The environment variable "${name}" is not set.`) : fallback;
    this.#environment.onEnvVar(name, value);
    return value;
  }
}

function configValue(host: Host): Value {
  const read = (name: Value): Value | undefined => host.setting(asString(name));
  const inMeta = (name: Value): Value | undefined => asDict(host.setting('meta') ?? new Dict()).get(name);
  const getter = (find: typeof read): Callable =>
    native('get name default?', ([name, fallback = null]) => find(name) ?? fallback);
  const requirer = (find: typeof read): Callable =>
    native('require name', ([name]) => find(name) ?? (host.warehouse ? fail(`The config "${name}" is not set.`) : ''));
  const call: Callable = ({ args: [first], keywords, placeOf }) => {
    for (const [name, value] of first === undefined ? keywords : asDict(first).entries())
      host.configure(asString(name), value, placeOf(asString(name)));
    return '';
  };
  return thing(
    'config',
    { get: getter(read), require: requirer(read), meta_get: getter(inMeta), meta_require: requirer(inMeta) },
    { call },
  );
}
