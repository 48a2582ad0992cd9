import { readFileSync } from 'node:fs';
import { whole } from '../diagnostics/place.js';
import { parseTemplate } from '../jinja/parse-template.js';
import type { MacroSyntax, Template } from '../jinja/syntax.js';

export interface Macro {
  readonly syntax: MacroSyntax;
  readonly template: Template;
}

export type MacroSet = ReadonlyMap<string, Macro>;

export function macrosIn(template: Template): Macro[] {
  return template.body.flatMap((node) => (node.kind === 'macro' ? { syntax: node.macro, template } : []));
}

const BUILT_IN = new Map([
  ['dbt', ['macros', 'tests']],
  ['dbt_utils', ['macros', 'tests']],
  ['dbt_date', ['macros']],
  ['dbt_expectations', ['tests']],
  ['activity_schema', ['macros']],
]);
const NONE: MacroSet = new Map();
const builtInFiles = new Map<string, MacroSet>();

/** A file is parsed when it is first needed. */
function builtIn(packageName: string, part: 'macros' | 'tests'): MacroSet {
  if (!BUILT_IN.get(packageName)?.includes(part)) return NONE;
  const path = `builtins/${packageName}/${part}.sql`;
  if (!builtInFiles.has(path)) {
    const file = { path, text: readFileSync(new URL(`../../${path}`, import.meta.url), 'utf8') };
    const parsed = parseTemplate(whole(file));
    builtInFiles.set(path, new Map(macrosIn({ ...parsed, isBuiltIn: true }).map((it) => [it.syntax.name, it])));
  }
  return builtInFiles.get(path) as MacroSet;
}

/** The hint for a macro or test that a package lacks. */
export function notInstalled(packageName: string): string {
  return packageName === 'dbt'
    ? 'It is not supported.'
    : `It is not built in, nor in dbt_packages/${packageName}, where "dbt deps" puts that package.`;
}

/** dbt has a DuckDB form of these, which wins over a project's `default__` one. */
const DUCKDB_FORMS =
  /^(any_value|current_timestamp|date|dateadd|datediff|generate_series|last_day|listagg|split_part)$/;

/** The macros of the project, of the packages that dbt has installed in it, and Metricube's own. */
export class MacroLibrary {
  readonly projectName: string;
  readonly #packages: ReadonlyMap<string, () => MacroSet>;
  readonly #searchOrders: ReadonlyMap<string, readonly string[]>;

  constructor(
    projectName: string,
    packages: ReadonlyMap<string, () => MacroSet> = new Map(),
    searchOrders: ReadonlyMap<string, readonly string[]> = new Map(),
  ) {
    this.projectName = projectName;
    this.#packages = packages;
    this.#searchOrders = searchOrders;
  }

  hasPackage(name: string): boolean {
    return BUILT_IN.has(name) || this.#packages.has(name);
  }

  names(packageName: string): string[] {
    const sets = [this.#packages.get(packageName)?.(), builtIn(packageName, 'macros'), builtIn(packageName, 'tests')];
    return sets.flatMap((set) => [...(set?.keys() ?? [])]).filter((name) => !name.startsWith('_'));
  }

  /**
   * What `package.name` means.
   * A project can replace a built-in macro, as dbt lets it, with `duckdb__name` or `default__name`.
   */
  find(packageName: string, name: string): Macro | undefined {
    const own = this.#builtIn(packageName, name);
    if (own) return this.dispatch(name, packageName) ?? own;
    return this.#defined(packageName, name);
  }

  /** What `adapter.dispatch(name, namespace)` means. */
  dispatch(name: string, namespace: string | undefined): Macro | undefined {
    const home = namespace ?? 'dbt';
    for (const packageName of this.#searchOrders.get(home) ?? [this.projectName, home]) {
      const isOutranked = packageName !== home && home === 'dbt' && DUCKDB_FORMS.test(name);
      const found =
        this.#builtIn(packageName, name) ??
        this.#defined(packageName, `duckdb__${name}`) ??
        (isOutranked ? undefined : this.#defined(packageName, `default__${name}`));
      if (found) return found;
    }
    return undefined;
  }

  #defined(packageName: string, name: string): Macro | undefined {
    const original = name.startsWith('default__')
      ? this.#builtIn(packageName, name.slice('default__'.length))
      : undefined;
    return original ?? this.#packages.get(packageName)?.().get(name);
  }

  #builtIn(packageName: string, name: string): Macro | undefined {
    // Of the other packages little is built in, so an installed one is used whole.
    if (packageName !== 'dbt' && packageName !== 'dbt_utils' && this.#packages.has(packageName)) return undefined;
    return builtIn(packageName, name.startsWith('test_') ? 'tests' : 'macros').get(name);
  }
}
