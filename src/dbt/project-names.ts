import { createHash } from 'node:crypto';
import { didYouMean, suggest } from '../diagnostics/nearest-name.js';
import { type Located, locatedAt, type Place } from '../diagnostics/place.js';
import { print, printJson } from '../jinja/print.js';
import { Returned } from '../jinja/render.js';
import { asString, native } from '../jinja/signature.js';
import { fail } from '../jinja/template-error.js';
import { type Callable, copyOf, isTrue, itemsOf, thing, tuple, type Value } from '../jinja/values.js';
import { datetimeModule, instantAt } from './dates.js';
import { fromJson } from './from-json.js';
import type { Environment } from './host.js';

/** What a name's value can use of the rendering that asks for it. */
export interface Rendering {
  readonly environment: Environment;
  /** False for a value in YAML. */
  readonly isOfNode: boolean;
  evaluate(text: Located): Value;
  remark(place: Place, text: string): void;
}

/** The release of dbt whose behaviour is followed. */
const DBT_VERSION = '1.11.0';

/** The names that every template has, in SQL and in YAML. Each value is made when it is first read. */
export const PROJECT_NAMES = new Map<string, (rendering: Rendering) => Value>(
  Object.entries({
    var: (it) =>
      native('var name default?', ([name, fallback], call) => variable(it, asString(name), fallback, call.placeOf(0))),
    env_var: (it) =>
      native('env_var name default?', ([name, fallback]) => environmentVariable(it, asString(name), fallback)),
    doc: (it) =>
      native('doc name package?', ([first, second], call) => doc(it, asString(second ?? first), call.placeOf(0))),
    target: ({ environment }) => copyOf(environment.target),
    project_name: ({ environment }) => environment.macros.projectName,
    dbt_version: () => DBT_VERSION,
    invocation_id: ({ environment }) => environment.invocationId,
    run_started_at: ({ environment }) => instantAt(environment.startedAt),
    flags: ({ environment }) =>
      thing('flags', { FULL_REFRESH: environment.fullRefresh, WHICH: 'build', EMPTY: false, STORE_FAILURES: false }),
    modules: ({ environment }) =>
      thing('modules', { datetime: datetimeModule(environment.startedAt, environment.timezone) }),
    return: () =>
      native('return value', ([value]) => {
        throw new Returned(value);
      }),
    log: (it) => remarking(it, 'log msg info?', false),
    print: (it) => remarking(it, 'print msg', true),
    exceptions(it) {
      const raise = native('raise_compiler_error msg node?', ([message]) => fail(print(message).trim()));
      return thing('exceptions', {
        raise_compiler_error: raise,
        raise_not_implemented: raise,
        warn: remarking(it, 'warn msg node?', true),
      });
    },
    tojson: () =>
      native('tojson value default? sort_keys?', ([value, , sortKeys]) => printJson(value, isTrue(sortKeys))),
    fromjson: () => native('fromjson string default?', ([text, fallback = null]) => fromJson(asString(text), fallback)),
    local_md5: () => native('local_md5 value', ([text]) => createHash('md5').update(asString(text)).digest('hex')),
    zip: () => zip,
  } satisfies Record<string, (rendering: Rendering) => Value>),
);

const zip: Callable = ({ args }) => {
  const lists = args.map(itemsOf);
  const length = Math.min(...lists.map((list) => list.length), lists[0]?.length ?? 0);
  return Array.from({ length }, (_, at) => tuple(lists.map((list) => list[at] as Value)));
};

function remarking(rendering: Rendering, signature: string, isAlwaysShown: boolean): Callable {
  return native(signature, ([text, isShown], call) => {
    if (isAlwaysShown || isTrue(isShown)) rendering.remark(call.placeOf(), print(text).trim());
    return '';
  });
}

function doc(rendering: Rendering, name: string, place: Place): string {
  const { docs } = rendering.environment;
  return print(
    rendering.evaluate(docs.get(name) ?? fail(`Unknown doc "${name}".`, suggest(name, docs.keys()), place)),
  ).trim();
}

function variable(rendering: Rendering, name: string, fallback: Value | undefined, place: Place): Value {
  const { vars } = rendering.environment;
  const value = vars.get(name);
  if (value !== undefined)
    return typeof value === 'string' ? print(rendering.evaluate(locatedAt(place, value))) : copyOf(value);
  if (fallback !== undefined) return fallback;
  const hint = didYouMean(name, vars.keys()) ?? 'Set it under "vars" in dbt_project.yml, or with --vars.';
  return fail(`The variable "${name}" is not set.`, hint, place);
}

function environmentVariable({ environment, isOfNode }: Rendering, name: string, fallback: Value | undefined): Value {
  // What a model renders is stored with the build.
  if (isOfNode && name.startsWith('DBT_ENV_SECRET'))
    fail(`"${name}" is a secret, which a model cannot read.`, 'Use it in profiles.yml.');
  const value = Object.hasOwn(process.env, name) ? process.env[name] : undefined;
  if (value === undefined)
    return fallback === undefined ? fail(`The environment variable "${name}" is not set.`) : fallback;
  environment.onEnvVar(name, value);
  return value;
}
