import { attributeOf } from '../jinja/members.js';
import { print } from '../jinja/print.js';
import { asString, native } from '../jinja/signature.js';
import { unsupported } from '../jinja/template-error.js';
import { type Call, type Callable, Dict, isTrue, itemsOf, thing, type Value } from '../jinja/values.js';
import { identifier } from '../sql/sql.js';
import type { Warehouse } from './host.js';
import { queryTable } from './query-table.js';
import { columnValue, relationOf } from './relation-value.js';

/** The names through which a template reaches the database. Before there is one, they give nothing, as in dbt. */
export function databaseNames(warehouse: Warehouse | undefined, dispatch: Callable): Record<string, Value> {
  const results = new Map<string, Value>();
  const runQuery = (text: Value): Value => (warehouse ? queryTable(warehouse.query(asString(text))) : null);

  function getRelation([database = null, schema = null, table = null]: readonly Value[]): Value {
    const type = warehouse?.typeOf(print(database ?? ''), print(schema), print(table));
    return type ? relationOf([database, schema, table, type]) : null;
  }
  const loadRelation = native('load_relation relation', ([relation]) =>
    getRelation(['database', 'schema', 'identifier'].map((part) => attributeOf(relation, part))),
  );
  const getColumns = native(
    'get_columns_in_relation relation',
    ([relation]) => warehouse?.columnsOf(print(relation))?.map(columnValue) ?? [],
  );

  function statement([name = null, fetches]: readonly Value[], call: Call): Value {
    if (!warehouse) return '';
    const body = call.keywords.get('caller');
    if (typeof body !== 'function') return unsupported('"statement" outside a {% call %} block');
    const table = runQuery(body({ ...call, args: [], keywords: new Map() }));
    const data = isTrue(fetches) ? itemsOf(table).map(itemsOf) : [];
    results.set(print(name), new Dict(Object.entries({ table, data })));
    return '';
  }

  return {
    adapter: thing('adapter', {
      dispatch,
      type: () => 'duckdb',
      quote: native('quote identifier', ([name]) => identifier(print(name)).text),
      get_columns_in_relation: getColumns,
      get_relation: native('get_relation database schema identifier', getRelation),
    }),
    api: thing('api', {
      Relation: thing('api.Relation', { create: native('create database? schema? identifier? type?', relationOf) }),
    }),
    get_columns_in_relation: getColumns,
    load_relation: loadRelation,
    load_cached_relation: loadRelation,
    run_query: native('run_query sql', ([text]) => runQuery(text)),
    statement: native('statement name? fetch_result? auto_begin? caller?', statement),
    load_result: native('load_result name', ([name]) => results.get(print(name))),
  };
}
