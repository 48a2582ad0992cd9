import type { Located, Place } from '../diagnostics/place.js';
import type { Dict, Value } from '../jinja/values.js';
import type { Column, Rows } from '../sql/column-type.js';
import type { TableName } from '../sql/sql.js';
import type { MacroLibrary } from './macros.js';

/** What all the templates of a project see. */
export interface Environment {
  readonly macros: MacroLibrary;
  readonly target: Dict;
  /** As written: dbt renders a variable's Jinja when it is read. */
  readonly vars: ReadonlyMap<string, Value>;
  /** The `{% docs %}` blocks, by name. */
  readonly docs: ReadonlyMap<string, Located>;
  readonly fullRefresh: boolean;
  readonly timezone: string;
  readonly startedAt: number;
  readonly invocationId: string;
  /** Told of each environment variable that is read. */
  onEnvVar(name: string, value: string): void;
}

/** The model, test or hook whose template is being rendered. */
export interface Host {
  /** dbt's `model`. */
  node(): Value;
  /** dbt's `this`. */
  self(): Value;
  readonly isIncremental: boolean;
  setting(name: string): Value | undefined;
  configure(name: string, value: Value, place: Place): void;
  /** `name` for a ref, `source.table` for a source. */
  relation(name: Located, kind: 'ref' | 'source'): Value;
  /** The tables whose names fit SQL's `ilike` patterns. */
  tablesLike(pattern: TablePattern): Value[];
  /** Undefined while the project is being read, when dbt's `execute` is false. */
  readonly warehouse: Warehouse | undefined;
}

export interface Warehouse {
  query(statements: string): Rows;
  /** Undefined where there is no such table. */
  columnsOf(table: string): readonly Column[] | undefined;
  /** `table` or `view`, or undefined where there is neither. */
  typeOf(database: string, schema: string, table: string): string | undefined;
}

export interface TablePattern {
  readonly database: string;
  readonly schema: string;
  readonly table: string;
  readonly exclude: string;
}

export function fitsPattern({ database, schema, table, exclude }: TablePattern, name: TableName): boolean {
  const isLike = (text: string, pattern: string): boolean =>
    new RegExp(
      `^${pattern.replace(/%+|\W|_/g, (it) => (it === '_' ? '.' : it[0] === '%' ? '.*' : `\\${it}`))}$`,
      'is',
    ).test(text);
  // The schemas that a build adds have a space in their names.
  const isOurs = /^(metricube|source) /.test(name.schema);
  return (
    !isOurs &&
    (name.database ?? '') === database &&
    isLike(name.schema, schema) &&
    isLike(name.table, table) &&
    !isLike(name.table, exclude)
  );
}
