import { print } from '../jinja/print.js';
import { native } from '../jinja/signature.js';
import { Dict, isTrue, type Thing, thing, type Value } from '../jinja/values.js';
import type { Column } from '../sql/column-type.js';
import { identifier, type TableName } from '../sql/sql.js';

/** What dbt's `ref()`, `source()` and `this` are. `hidden` lists the parts that it does not print. */
export function relationValue(name: TableName, type: string | null = null, hidden: readonly string[] = []): Thing {
  const parts = { database: name.database ?? null, schema: name.schema, identifier: name.table };
  const text = (): string =>
    identifier(...Object.entries(parts).flatMap(([key, part]) => (part && !hidden.includes(key) ? part : []))).text;
  const include = (...flags: (Value | undefined)[]): Thing =>
    relationValue(
      name,
      type,
      Object.keys(parts).filter((key, at) => (flags[at] == null ? hidden.includes(key) : !isTrue(flags[at]))),
    );
  const attributes = {
    ...parts,
    name: name.table,
    table: name.table,
    type,
    is_table: type === 'table',
    is_view: type === 'view',
    is_cte: type === 'cte',
    render: text,
    // Packages tell a relation from text by this.
    get: native('get key default?', ([key, fallback = null]) =>
      key === 'metadata' ? new Dict([['type', 'DuckDBRelation']]) : fallback,
    ),
    include: native('include database? schema? identifier?', (flags) => include(...flags)),
    without_identifier: () => include(null, null, false),
  };
  return thing('relation', attributes, { text });
}

export function relationOf([database = null, schema = null, table = null, type = null]: readonly Value[]): Thing {
  const part = (value: Value): string => (value === null ? '' : print(value));
  return relationValue({ database: part(database), schema: part(schema), table: part(table) }, part(type) || null);
}

/** An item of `adapter.get_columns_in_relation()`. */
export function columnValue({ name, type }: Column): Thing {
  const isInteger = type.family === 'exact' && !type.name.startsWith('DECIMAL');
  return thing('column', {
    name,
    column: name,
    quoted: identifier(name).text,
    dtype: type.name,
    data_type: type.name,
    is_string: () => type.name === 'VARCHAR',
    is_integer: () => isInteger,
    is_float: () => type.family === 'float',
    is_numeric: () => type.family === 'exact' && !isInteger,
    is_number: () => type.family === 'exact' || type.family === 'float',
  });
}

/** dbt's `api`. */
export const API = thing('api', {
  Relation: thing('api.Relation', { create: native('create database? schema? identifier? type?', relationOf) }),
  Column: thing('api.Column', {
    translate_type: native('translate_type dtype', ([type]) =>
      print(type).toLowerCase() === 'string' ? 'TEXT' : type,
    ),
    string_type: native('string_type size', ([size]) => `character varying(${print(size)})`),
    numeric_type: native('numeric_type dtype precision scale', ([type, precision, scale]) =>
      precision === null || scale === null ? type : `${print(type)}(${print(precision)},${print(scale)})`,
    ),
  }),
});
