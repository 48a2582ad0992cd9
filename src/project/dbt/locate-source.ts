import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { type Located, locatedAt } from '../../diagnostics/place.js';
import { qualified, sameName, type TableName } from '../../sql/sql.js';
import { formatOf, howToSet, readFileOptions } from '../data-files.js';
import type { DataFile, Outside, Relation, Table } from '../relations.js';
import { COMPRESSED, statOf } from '../source-files.js';
import type { SetUp } from './set-up.js';

/** Where a source's rows are. Undefined where a problem was reported. */
export function locateSource(
  setUp: SetUp,
  table: Table,
  sourceName: string,
  tables: readonly Relation[],
): DataFile | Outside | undefined {
  const { config, mistakes, shortName } = table;
  const original = {
    database: config.text('database')?.text ?? setUp.profile.database,
    schema: config.text('schema')?.text ?? sourceName,
    table: config.text('identifier')?.text ?? shortName,
  };
  const location = locationOf(table, original);
  if (mistakes.count > 0 || config.isUnreadable('external_location')) return undefined;
  return location ? atLocation(setUp, table, location, original) : inDatabase(setUp, table, original, tables);
}

const PLACEHOLDERS = { newstyle: /\{\{|\}\}|\{(\w+)\}/g, oldstyle: /%%|%\((\w+)\)s/g, template: /\$\$|\$\{?(\w+)\}?/g };

function locationOf(
  { config, shortName, mistakes }: Table,
  { database, schema, table }: TableName,
): Located | undefined {
  const written = config.text('external_location');
  if (!written) return undefined;
  const names = new Map(Object.entries({ name: shortName, identifier: table, schema, database }));
  const pattern = PLACEHOLDERS[config.choice('formatter', ['newstyle', 'oldstyle', 'template']) ?? 'newstyle'];
  const text = written.text.trim().replace(pattern, (field, key: string | undefined) => {
    const value = key ? (names.get(key) ?? config.text(key)?.text) : field.charAt(0);
    return value ?? mistakes.add(written.placeOf(), `The location has no value for ${field}.`) ?? '';
  });
  return locatedAt(written.placeOf(), text);
}

function atLocation(
  { directory, project, profile }: SetUp,
  table: Table,
  location: Located,
  original: TableName,
): DataFile | Outside | undefined {
  const { config, mistakes } = table;
  const place = location.placeOf();
  if (/^\w*\s*\(.*\)/s.test(location.text) && !formatOf(location.text)) {
    if (/^read_text\b/i.test(location.text))
      mistakes.note(
        place,
        'read_text gives one row for each file. For a row for each line, give just the path, and set "format: lines".',
      );
    return { ...table, kind: 'outside', from: location };
  }
  const path = /^'(.*)'$/s.exec(location.text)?.[1]?.replaceAll("''", "'") ?? location.text;
  const isPostgres = /^postgres(ql)?:\/\//.test(path);
  if (isPostgres || /\.(duckdb|ddb|db)$/i.test(path)) {
    const isSame = (other: string | undefined): boolean =>
      other !== undefined && resolve(directory, other) === resolve(directory, path);
    // A file can be attached only once. The name is stored with the build, so it must not show a password.
    const known = isSame(profile.file?.text)
      ? profile.database
      : profile.attachments.find((it) => isSame(it.path))?.alias;
    const alias =
      known ?? `database ${createHash('sha256').update(resolve(directory, path)).digest('hex').slice(0, 8)}`;
    const name = {
      ...original,
      database: alias,
      schema: config.text('schema')?.text ?? (isPostgres ? 'public' : 'main'),
    };
    return {
      ...tableOf(table, name),
      attachment: known ? undefined : { place, path, alias, type: isPostgres ? 'postgres' : undefined },
    };
  }

  const bare = path.replace(/^(\w+:\/\/[^?]*)\?.*/s, '$1').replace(COMPRESSED, '');
  const format =
    config.choice('format', ['csv', 'xlsx', 'json', 'parquet', 'lines']) ??
    formatOf(bare.replace(/\*$/, '')) ??
    (/\.log([.*][\d*]*)?$/i.test(bare) ? 'lines' : undefined);
  if (!format)
    return mistakes.add(
      place,
      `The format of "${path}" cannot be told from its name.`,
      'Set "format" to csv, xlsx, json, parquet or lines.',
    );
  const isFile = statOf(resolve(directory, path))?.isFile() ?? false;
  if (!isFile && !/[*?[]|^~|:\/\//.test(path))
    return mistakes.add(place, `There is no file "${path}".`, 'Paths start from the project folder.');
  const options = readFileOptions(config, mistakes, project.exists ? 'source' : undefined);
  return {
    ...table,
    kind: 'file',
    path: locatedAt(place, path),
    isPlain: isFile && !/(^|\/)\w+=.*\//.test(path),
    format,
    options,
    howToSet: howToSet(table.shortName, table.place),
  };
}

function tableOf(table: Table, original: TableName): Outside {
  return { ...table, kind: 'outside', original, from: locatedAt(table.place, qualified(original).text) };
}

function inDatabase(
  { directory, profile, project, renderer }: SetUp,
  table: Table,
  original: TableName,
  tables: readonly Relation[],
): Outside | undefined {
  if (profile.attachments.some(({ alias }) => sameName(alias, original.database))) return tableOf(table, original);
  const isOwnDatabase = sameName(original.database, profile.database);
  const hasFile = isOwnDatabase && profile.file !== undefined && existsSync(resolve(directory, profile.file.text));
  const matches = tables.filter(
    ({ stored }) => isOwnDatabase && sameName(stored.schema, original.schema) && sameName(stored.table, original.table),
  );
  const seeds = hasFile
    ? []
    : tables.filter(({ resource, name }) => resource === 'seed' && sameName(name, original.table));
  const own = [...matches, ...seeds].find(({ kind }) => kind !== 'disabled');
  if (own) return { ...tableOf(table, own.stored), reads: [{ ...locatedAt(table.place, own.name), kind: 'ref' }] };
  // A hook may attach the database or make the table.
  if (hasFile || project.hooks('on-run-start', renderer).length > 0) return tableOf(table, original);
  const [disabled] = [...matches, ...seeds];
  const hint = disabled
    ? `The ${disabled.resource} "${disabled.name}" would fill it, but is disabled.`
    : profile.file && `The profile's ${profile.file.text} does not exist.`;
  return table.mistakes.add(
    table.place,
    `Source "${table.name}" needs an "external_location", or a database that has it.`,
    hint,
  );
}
