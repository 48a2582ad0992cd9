import { locatedAt } from '../diagnostics/place.js';
import { attributeOf } from '../jinja/members.js';
import { print } from '../jinja/print.js';
import { asDict, asString, native } from '../jinja/signature.js';
import { fail, unsupported } from '../jinja/template-error.js';
import { type Callable, Dict, isTrue, itemsOf, thing, type Value } from '../jinja/values.js';
import { identifier } from '../sql/sql.js';
import type { Host } from './host.js';
import type { Macro } from './macros.js';
import type { Rendering } from './project-names.js';
import { queryTable } from './query-table.js';
import { API, columnValue, relationOf } from './relation-value.js';

export interface NodeRendering extends Rendering {
  readonly host: Host;
  /** Those of `{% call statement(name) %}`. */
  readonly results: Map<string, Value>;
  callable(macro: Macro): Callable;
}

/**
 * The further names of a model, test or hook.
 * Those that reach the database give nothing before there is one, as in dbt.
 */
export const NODE_NAMES = new Map<string, (rendering: NodeRendering) => Value>(
  Object.entries({
    ref,
    source,
    config,
    builtins: (it) => thing('builtins', { ref: ref(it), source: source(it), config: config(it) }),
    this: ({ host }) => host.self(),
    model: ({ host }) => host.node(),
    database: ({ environment }) => environment.target.get('database') ?? null,
    schema: ({ environment }) => environment.target.get('schema') ?? null,
    execute: ({ host }) => host.warehouse !== undefined,
    is_incremental: ({ host }) => native('is_incremental', () => host.isIncremental),
    render: (it) =>
      native('render string', ([text], call) => print(it.evaluate(locatedAt(call.placeOf(0), asString(text))))),
    adapter,
    api: () => API,
    get_columns_in_relation: getColumns,
    load_relation: loadRelation,
    load_cached_relation: loadRelation,
    run_query: ({ host }) => native('run_query sql', ([text]) => runQuery(host, text)),
    statement,
    load_result: ({ results }) => native('load_result name', ([name]) => results.get(print(name))),
    _tables_like: ({ host }) =>
      native('get_relations_by_pattern database schema table exclude', ([database, schema, table, exclude]) =>
        host.tablesLike({
          database: print(database ?? ''),
          schema: print(schema),
          table: print(table),
          exclude: print(exclude),
        }),
      ),
  } satisfies Record<string, (rendering: NodeRendering) => Value>),
);

function ref({ host, environment }: NodeRendering): Callable {
  return native('ref name second? version? v?', ([first, second, version, v], call) => {
    if ((version ?? v ?? null) !== null) unsupported('A version of a model');
    if (second !== undefined && first !== environment.macros.projectName)
      unsupported(`A model of the package "${print(first)}"`);
    return host.relation(locatedAt(call.placeOf(second === undefined ? 0 : 1), print(second ?? first)), 'ref');
  });
}

function source({ host }: NodeRendering): Callable {
  return native('source source_name table_name', ([name, table], call) =>
    host.relation(locatedAt(call.placeOf(0), `${print(name)}.${print(table)}`), 'source'),
  );
}

function config({ host }: NodeRendering): Value {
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

function adapter(rendering: NodeRendering): Value {
  const dispatch = native('dispatch macro_name macro_namespace?', ([name, namespace = null]) => {
    const found = rendering.environment.macros.dispatch(
      asString(name),
      namespace === null ? undefined : asString(namespace),
    );
    return found ? rendering.callable(found) : fail(`There is no macro "duckdb__${name}" or "default__${name}".`);
  });
  return thing('adapter', {
    dispatch,
    type: () => 'duckdb',
    quote: native('quote identifier', ([name]) => identifier(print(name)).text),
    get_columns_in_relation: getColumns(rendering),
    get_relation: native('get_relation database schema identifier', (parts) => getRelation(rendering.host, parts)),
  });
}

function getColumns({ host }: NodeRendering): Callable {
  return native(
    'get_columns_in_relation relation',
    ([relation]) => host.warehouse?.columnsOf(print(relation))?.map(columnValue) ?? [],
  );
}

function getRelation({ warehouse }: Host, [database = null, schema = null, table = null]: readonly Value[]): Value {
  const type = warehouse?.typeOf(print(database ?? ''), print(schema), print(table));
  return type ? relationOf([database, schema, table, type]) : null;
}

function loadRelation({ host }: NodeRendering): Callable {
  return native('load_relation relation', ([relation]) =>
    getRelation(
      host,
      ['database', 'schema', 'identifier'].map((part) => attributeOf(relation, part)),
    ),
  );
}

function runQuery({ warehouse }: Host, text: Value): Value {
  return warehouse ? queryTable(warehouse.query(asString(text))) : null;
}

function statement({ host, results }: NodeRendering): Callable {
  return native('statement name? fetch_result? auto_begin? caller?', ([name = null, fetches, , body], call) => {
    if (!host.warehouse) return '';
    if (typeof body !== 'function') return unsupported('"statement" outside a {% call %} block');
    const table = runQuery(host, body({ ...call, args: [], keywords: new Map() }));
    results.set(
      print(name),
      new Dict(Object.entries({ table, data: isTrue(fetches) ? itemsOf(table).map(itemsOf) : [] })),
    );
    return '';
  });
}
