import { basename } from 'node:path';
import type { Located, Place } from '../../diagnostics/place.js';
import type { Problems } from '../../diagnostics/problems.js';
import { print } from '../../jinja/print.js';
import { Dict, type Value } from '../../jinja/values.js';
import type { YamlValue } from '../yaml-value.js';
import type { YamlRenderer } from './yaml-data.js';

/** Another database, which is only ever read. */
export interface Attachment {
  readonly place: Place;
  readonly path: string;
  readonly alias: string;
  /** The extension that reads it, unless it is a DuckDB file. */
  readonly type?: string | undefined;
  readonly options?: ReadonlyMap<string, Value>;
}

/** One target of profiles.yml, or the defaults where there is none. */
export interface Profile {
  readonly name?: string;
  readonly target: string;
  /** The name of the database in SQL. Undefined without a dbt project or a profile. */
  readonly database: string | undefined;
  readonly schema: string;
  /** dbt's own DuckDB file. */
  readonly file?: Located | undefined;
  readonly threads?: number | undefined;
  readonly externalRoot?: string | undefined;
  readonly attachments: readonly Attachment[];
  readonly extensions: readonly { readonly name: string; readonly repository: string | undefined }[];
  readonly settings: readonly { readonly name: Located; readonly value: Located }[];
  readonly secrets: readonly { readonly place: Place; readonly values: Dict }[];
  /** Where it was read from. */
  readonly place?: Place;
}

export const SECRET_NAME = /secret|password|token|key|connection_string/i;

/** What DuckDB calls the database in a file. */
function databaseIn(path: string): string {
  const stem = path.startsWith(':memory:') ? '' : basename(path).split('.').find(Boolean);
  return /^(main|temp|system)$/i.test(stem ?? '') ? `${stem}_db` : stem || 'memory';
}

/** One output of a DuckDB profile. */
export function readOutput(output: YamlValue, renderer: YamlRenderer, problems: Problems): Omit<Profile, 'target'> {
  const fields = output.known(
    [
      'path',
      'schema',
      'threads',
      'external_root',
      'attach',
      'extensions',
      'settings',
      'config_options',
      'secrets',
      'use_credential_provider',
    ],
    ['type', 'database', 'keep_open', 'retries', 'disable_transactions'],
  );
  let file = renderer.text(fields.path);
  if (file && /^(md|motherduck|ducklake):/.test(file.text))
    file = problems.note(
      file.placeOf(),
      'only a local DuckDB file is supported as "path", so the tables of this one cannot be read.',
    );
  const threads = renderer.text(fields.threads);
  const threadCount = threads && /^[1-9]\d{0,8}$/.test(threads.text) ? Number(threads.text) : undefined;
  if (threads && !threadCount) problems.add(threads.placeOf(), '"threads" must be a whole number above 0.');

  const secrets = fields.secrets.list().flatMap((secret) => {
    const values = renderer.data(secret);
    if (!(values instanceof Dict))
      return values === undefined ? [] : (problems.add(secret.place, 'Expected a map for a secret.') ?? []);
    for (const [key, value] of values.entries()) if (SECRET_NAME.test(print(key))) problems.hide(print(value));
    return { place: secret.place, values };
  });
  if (fields.use_credential_provider.isGiven)
    secrets.push({
      place: fields.use_credential_provider.place,
      values: new Dict(Object.entries({ type: 's3', provider: 'credential_chain' })),
    });
  return {
    place: output.place,
    database: databaseIn(file?.text ?? ''),
    schema: renderer.text(fields.schema)?.text ?? 'main',
    file: file?.text.startsWith(':memory:') ? undefined : file,
    threads: threadCount,
    externalRoot: renderer.text(fields.external_root)?.text,
    attachments: fields.attach.list().flatMap((it) => readAttachment(it, renderer) ?? []),
    extensions: fields.extensions.list().map((it) => ({
      name: renderer.text(it.isMap ? it.get('name') : it)?.text ?? '',
      repository: it.isMap ? renderer.text(it.get('repo'))?.text : undefined,
    })),
    settings: [...fields.config_options.entries(), ...fields.settings.entries()].flatMap(
      ({ key: name, value: written }) => {
        const value = renderer.text(written);
        if (value && SECRET_NAME.test(name.text)) problems.hide(value.text);
        return value ? { name, value } : [];
      },
    ),
    secrets,
  };
}

function readAttachment(value: YamlValue, renderer: YamlRenderer): Attachment | undefined {
  const fields = value.known(['path', 'alias', 'type', 'secret', 'options'], ['read_only', 'is_ducklake']);
  const path = fields.path.required('An attached database') && renderer.text(fields.path)?.text;
  if (path === undefined) return undefined;
  const written = [
    ...fields.options.entries(),
    ...value.entries().filter(({ key }) => ['type', 'secret'].includes(key.text)),
  ];
  const options = new Map(written.map((it) => [it.key.text, renderer.data(it.value) ?? null]));
  const type = print(
    options.get('type') ?? /^(postgres|sqlite|mysql|ducklake)/.exec(/^\w+:/.exec(path)?.[0] ?? '')?.[0] ?? 'duckdb',
  ).toLowerCase();
  for (const key of ['type', 'read_only']) options.delete(key);
  const alias = renderer.text(fields.alias)?.text ?? databaseIn(path);
  return { place: value.place, path, alias, type: type === 'duckdb' ? undefined : type, options };
}
