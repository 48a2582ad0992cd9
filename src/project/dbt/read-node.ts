import { posix } from 'node:path';
import { Context } from '../../dbt/context.js';
import type { Host, TablePattern } from '../../dbt/host.js';
import { relationValue } from '../../dbt/relation-value.js';
import { reported } from '../../dbt/reported.js';
import type { Place } from '../../diagnostics/place.js';
import { Problems } from '../../diagnostics/problems.js';
import { print } from '../../jinja/print.js';
import { thing, type Value } from '../../jinja/values.js';
import type { TableName } from '../../sql/sql.js';
import type { Node, Read } from '../relations.js';
import { Config, type Setting, settingName } from './config.js';
import type { SetUp } from './set-up.js';

export interface Draft extends Pick<Node, 'name' | 'resource' | 'place' | 'fqn'> {
  /** The node's settings, given those of its own `config()` calls. */
  settings(inline: readonly Setting[]): Setting[];
  render?(context: Context, config: Config): unknown;
}

export function fqnOf(setUp: SetUp, folders: readonly string[], path: string, name: string): string[] {
  const below = folders.map((folder) => posix.relative(folder, path)).find((it) => !it.startsWith('..')) ?? '';
  return [setUp.project.name, ...below.normalize().split('/').slice(0, -1), name];
}

/** dbt's `model`. */
export function nodeValue(
  { name, resource, place, fqn, config }: Omit<Node, 'reads' | 'mistakes'>,
  stored: TableName,
): Value {
  const [packageName = '', ...folders] = fqn;
  const settings = config.asDict();
  return thing('the model', {
    name,
    resource_type: resource,
    package_name: packageName,
    unique_id: `${resource}.${packageName}.${name}`,
    fqn: [...fqn],
    path: [...folders.slice(0, -1), posix.basename(place.file.path)].join('/'),
    original_file_path: place.file.path,
    database: stored.database ?? null,
    schema: stored.schema,
    alias: stored.table,
    version: null,
    config: settings,
    tags: config.get('tags') ?? [],
    meta: settings.get('meta') ?? null,
  });
}

/** Renders a node without any data, as dbt does, to learn its settings, what it reads and where it goes. */
export function readNode(setUp: SetUp, draft: Draft, known?: TableName): Node & { readonly stored: TableName } {
  const { database, schema } = setUp.profile;
  const { name, resource, place, fqn } = draft;
  const materialized = resource !== 'model' ? resource : setUp.project.exists ? 'view' : 'table';
  const mistakes = new Problems();
  const [inline, reads, patterns]: [Setting[], Read[], TablePattern[]] = [[], [], []];
  const configOf = (): Config =>
    new Config(
      [{ name: 'materialized', value: materialized, place, isFree: true }, ...draft.settings(inline)],
      mistakes,
    );
  const guess = known ?? { database, schema, table: name };
  const host: Host = {
    node: () => nodeValue({ ...draft, config: configOf() }, guess),
    self: () => relationValue(guess),
    isIncremental: false,
    warehouse: undefined,
    setting: (key) => configOf().get(key),
    configure: (key, value, at) => void inline.push({ name: settingName(key), value, place: at }),
    tablesLike(pattern) {
      patterns.push(pattern);
      return [];
    },
    relation(read, kind) {
      reads.push({ ...read, kind });
      return relationValue({ database, schema, table: read.text });
    },
  };
  const context = new Context(setUp.environment, host);
  reported(mistakes, place, () => draft.render?.(context, configOf()));
  const config = configOf();
  for (const hook of [...config.texts('pre_hook'), ...config.texts('post_hook')])
    reported(mistakes, hook.placeOf(), () => context.evaluate(hook));

  const stored =
    known ?? (resource === 'test' ? guess : storedName(setUp, context, host.node(), config, place, mistakes)) ?? guess;
  // A hook that was put together from `this` holds the guessed name.
  if (!known && stored !== guess && inline.some((it) => it.name.endsWith('_hook')))
    return readNode(setUp, draft, stored);
  return { name, resource, place, fqn, config, reads, patterns, mistakes, stored };
}

function storedName(
  { profile }: SetUp,
  context: Context,
  node: Value,
  config: Config,
  place: Place,
  mistakes: Problems,
): TableName | undefined {
  const elsewhere = config.text('database') ?? config.text('target_database');
  if (elsewhere && elsewhere.text !== profile.database)
    mistakes.note(
      elsewhere.placeOf(),
      `nothing is written to the database "${elsewhere.text}": its tables are built with all the others.`,
    );
  const generate = (part: string): string | undefined =>
    reported(mistakes, place, () =>
      print(context.call(`generate_${part}_name`, place, [config.text(part)?.text ?? null, node])).trim(),
    );
  const [schema, table] = [config.text('target_schema')?.text ?? generate('schema'), generate('alias')];
  if (schema === '' || table === '')
    return mistakes.add(place, `The ${schema ? 'alias' : 'schema'} of this table comes out empty.`);
  return schema && table ? { database: profile.database, schema, table } : undefined;
}
