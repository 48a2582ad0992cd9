import { extname } from 'node:path';
import { type Located, locatedAt, type Place } from '../../diagnostics/place.js';
import type { Problems } from '../../diagnostics/problems.js';
import type { Config } from './config.js';

export type SchemaChange = 'ignore' | 'fail' | 'append_new_columns' | 'sync_all_columns';

export interface Incremental {
  readonly kind: 'incremental';
  readonly strategy: 'append' | 'delete+insert' | 'merge';
  readonly keys: readonly Located[];
  readonly predicates: readonly Located[];
  readonly updateColumns: readonly Located[];
  readonly excludeColumns: readonly Located[];
  readonly onSchemaChange: SchemaChange;
}

export interface Snapshot {
  readonly kind: 'snapshot';
  readonly keys: readonly Located[];
  readonly updatedAt: Located | undefined;
  /** The columns whose change makes a new version. Undefined where a later `updatedAt` does. */
  readonly checked: readonly Located[] | 'all' | undefined;
  readonly endsDeleted: boolean;
  /** SQL for the end of a current version. */
  readonly openEnd: string;
}

export type Materialization = { readonly kind: 'view' | 'table' | 'ephemeral' } | Incremental | Snapshot;

/** Files that a table is also written to. */
export interface Export {
  readonly place: Place;
  readonly location: Located | undefined;
  /** Whether it is dbt-duckdb's `external`, which has a default location of its own. */
  readonly isExternal: boolean;
  readonly format: 'parquet' | 'csv' | 'json';
  readonly partitionBy: readonly Located[];
  readonly options: readonly { readonly key: Located; readonly value: Located }[];
}

export function keepsHistory(materialization: Materialization): materialization is Incremental | Snapshot {
  return materialization.kind === 'incremental' || materialization.kind === 'snapshot';
}

const words = (text: string): string[] => text.split(/\s+/);
export const TABLE_SETTINGS = words(`schema alias database pre_hook post_hook full_refresh
  location format file_format options delimiter partitioned_by partitions partition_by`);
const MODEL_SETTINGS = words(`materialized sql_header unique_key incremental_strategy incremental_predicates predicates
  merge_update_columns merge_exclude_columns on_schema_change`);
const SNAPSHOT_SETTINGS = words(`materialized unique_key strategy updated_at check_cols target_schema target_database
  hard_deletes invalidate_hard_deletes dbt_valid_to_current`);
const REFUSED = words(`merge_clauses merge_on_using_columns merge_update_condition merge_insert_condition
  merge_update_set_expressions snapshot_meta_column_names`);

/** Its query runs each time it is read. */
export function storesNoRows({ kind }: Materialization): boolean {
  return kind === 'view' || kind === 'ephemeral';
}

export function readMaterialization(config: Config, problems: Problems): Materialization {
  config.checkNames([...TABLE_SETTINGS, ...MODEL_SETTINGS], REFUSED);
  const kind = config.choice('materialized', ['view', 'table', 'ephemeral', 'incremental', 'external']) ?? 'view';
  if (kind !== 'incremental') return { kind: kind === 'external' ? 'table' : kind };
  const keys = config.texts('unique_key');
  const strategy = config.choice('incremental_strategy', ['append', 'delete+insert', 'merge', 'default']);
  const [updateColumns, excludeColumns] = [config.texts('merge_update_columns'), config.texts('merge_exclude_columns')];
  if (updateColumns[0] && excludeColumns[0])
    problems.add(excludeColumns[0].placeOf(), 'Give the columns to update or those to exclude, not both.');
  return {
    kind,
    strategy: keys.length === 0 ? 'append' : !strategy || strategy === 'default' ? 'delete+insert' : strategy,
    keys,
    predicates: [...config.texts('predicates'), ...config.texts('incremental_predicates')],
    updateColumns,
    excludeColumns,
    onSchemaChange:
      config.choice('on_schema_change', ['ignore', 'fail', 'append_new_columns', 'sync_all_columns']) ?? 'ignore',
  };
}

export function readSnapshot(config: Config, place: Place, problems: Problems): Snapshot {
  config.checkNames([...TABLE_SETTINGS, ...SNAPSHOT_SETTINGS], REFUSED);
  const strategy = config.choice('strategy', ['timestamp', 'check']);
  for (const name of [
    'unique_key',
    'strategy',
    ...(strategy ? [strategy === 'check' ? 'check_cols' : 'updated_at'] : []),
  ])
    if (!config.setting(name)) problems.add(place, `The snapshot needs the config "${name}".`);
  const checked = config.get('check_cols') === 'all' ? 'all' : config.texts('check_cols');
  return {
    kind: 'snapshot',
    keys: config.texts('unique_key'),
    updatedAt: config.text('updated_at'),
    checked: strategy === 'check' ? checked : undefined,
    endsDeleted:
      config.choice('hard_deletes', ['ignore', 'invalidate']) === 'invalidate' ||
      config.flag('invalidate_hard_deletes') === true,
    openEnd: config.text('dbt_valid_to_current')?.text ?? 'null',
  };
}

const FORMATS = ['parquet', 'csv', 'json'] as const;

/**
 * Athena's projects ask for files by `file_format` or by partitions, on any table.
 * `delimiter` is that of the files to write, which a seed's is not.
 */
export function readExport(config: Config, delimiter?: Located): Export | undefined {
  const asked =
    config.get('materialized') === 'external' ? ['materialized'] : ['partitioned_by', 'partitions', 'file_format'];
  const cause = asked.map((name) => config.setting(name)).find(Boolean);
  if (!cause) return undefined;
  const location = config.text('location');
  const options = config.entries('options');
  if (delimiter) options.push({ key: locatedAt(delimiter.placeOf(), 'delimiter'), value: delimiter });
  const option = (name: string): Located[] =>
    options.flatMap(({ key, value }) => (key.text.toLowerCase() === name ? value : []));
  const lists = [
    ...['partitioned_by', 'partitions', 'partition_by'].flatMap((name) => config.texts(name)),
    ...option('partition_by'),
  ];
  const implied = [option('format')[0]?.text, extname(location?.text ?? '').slice(1), option('delimiter')[0] && 'csv'];
  return {
    place: cause.place,
    isExternal: cause.name === 'materialized',
    location,
    format:
      config.choice('format', FORMATS) ??
      config.choice('file_format', FORMATS) ??
      implied.flatMap((it) => FORMATS.filter((format) => format === it?.toLowerCase()))[0] ??
      'parquet',
    partitionBy: lists.flatMap((list) =>
      list.text
        .replace(/^\((.*)\)$/, '$1')
        .split(',')
        .map((name) => locatedAt(list.placeOf(), name.trim())),
    ),
    options: options.filter(({ key }) => !['format', 'partition_by'].includes(key.text.toLowerCase())),
  };
}
