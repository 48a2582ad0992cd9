import type { Located, Place } from '../diagnostics/place.js';
import type { Dict, Value } from '../jinja/values.js';
import type { Column, Rows } from '../sql/column-type.js';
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
  readonly self: Value;
  readonly isIncremental: boolean;
  setting(name: string): Value | undefined;
  configure(name: string, value: Value, place: Place): void;
  /** `name` for a ref, `source.table` for a source. */
  relation(name: Located, kind: 'ref' | 'source'): Value;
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
