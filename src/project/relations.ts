import type { Context } from '../dbt/context.js';
import type { TablePattern } from '../dbt/host.js';
import type { Located, Place } from '../diagnostics/place.js';
import type { Problems } from '../diagnostics/problems.js';
import type { TableName } from '../sql/sql.js';
import type { Config } from './dbt/config.js';
import type { Export, Materialization } from './dbt/materialization.js';
import type { Attachment } from './dbt/profile.js';

/** A `ref()` or `source()`. */
export interface Read extends Located {
  readonly kind: 'ref' | 'source';
}

/** What seeds, sources, models and data tests have in common. */
export interface Node {
  /** `name` for a seed or model, `source.table` for a source. */
  readonly name: string;
  readonly resource: 'seed' | 'source' | 'model' | 'snapshot' | 'test';
  readonly place: Place;
  /** The project's name, the folders below models/ or the like, and the node's name. */
  readonly fqn: readonly string[];
  readonly config: Config;
  readonly reads: readonly Read[];
  /** It also reads the tables that fit these. */
  readonly patterns?: readonly TablePattern[];
  /** Reported only if the node is run, so that a selection can leave out what is not supported. */
  readonly mistakes: Problems;
}

/** Something whose SQL comes from a template. */
export interface Templated {
  render(context: Context): Located;
}

export interface Described {
  readonly description?: string | undefined;
  readonly columnDescriptions?: ReadonlyMap<string, string> | undefined;
}

export interface Table extends Node, Described {
  /** The name without its source. */
  readonly shortName: string;
  /** Where a build keeps it. */
  readonly stored: TableName;
  readonly export?: Export | undefined;
}

/** What a user can say about a data file where its values alone do not settle how to read it. */
export interface FileOptions {
  readonly encoding?: string | undefined;
  readonly sheet?: string | undefined;
  /** The key of a JSON object that holds the rows. */
  readonly records?: string | undefined;
  readonly delimiter?: string | undefined;
  /** Whether double quotes enclose values. Unless this is set they do, but not whole rows. */
  readonly quotes?: boolean | undefined;
  /** 0 where the file has no header. */
  readonly headerLine?: number | undefined;
  readonly raggedRows?: 'fill' | 'skip' | undefined;
  readonly totalRows?: 'keep' | 'skip' | undefined;
  /** First values of rows to leave out, in which `*` stands for any text. */
  readonly skipRows?: readonly string[];
  readonly nullValues?: readonly string[];
  readonly decimalMark?: 'point' | 'comma' | undefined;
  readonly dateOrder?: 'day_first' | 'month_first' | 'year_first' | undefined;
  /** The earliest year that two digits can stand for. */
  readonly firstYear?: number | undefined;
  readonly columnTypes?: readonly { readonly column: Located; readonly type: Located }[];
  /** Set in a dbt project, whose models expect the types that dbt gives. */
  readonly likeDbt?: 'seed' | 'source' | undefined;
}

export interface DataFile extends Table {
  readonly kind: 'file';
  readonly path: Located;
  /** One local file: not a pattern, a URL or a partition. */
  readonly isPlain: boolean;
  readonly format: 'csv' | 'xlsx' | 'json' | 'parquet' | 'lines';
  readonly options: FileOptions;
  /** Tells the user where to put one of some settings, each as in `date_order: day_first`. */
  howToSet(settings: readonly string[]): string;
}

/** A source that is SQL, or a table of a database. */
export interface Outside extends Table {
  readonly kind: 'outside';
  readonly from: Located;
  /** The table's own name, which is what templates see. */
  readonly original?: TableName | undefined;
  readonly attachment?: Attachment | undefined;
}

export interface Model extends Table, Templated {
  readonly kind: 'model';
  readonly materialization: Materialization;
}

/** It keeps its name, so that what reads a broken one is skipped without a second complaint. */
interface Unbuildable extends Table {
  readonly kind: 'broken' | 'disabled';
}

/** Anything that a model or a fact can read. */
export type Relation = DataFile | Outside | Model | Unbuildable;

export interface DataTest extends Node, Templated {
  /** The name of its macro, or undefined for a SQL file. */
  readonly generic: string | undefined;
}
