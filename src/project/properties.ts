import { suggest } from '../diagnostics/nearest-name.js';
import { describePlace, type Located } from '../diagnostics/place.js';
import type { Problems } from '../diagnostics/problems.js';
import type { YamlValue } from './yaml-value.js';

/** What a user can say about a data file where its values alone do not settle how to read it. */
export interface FileOptions {
  readonly delimiter?: string | undefined;
  readonly decimalMark?: 'point' | 'comma' | undefined;
  readonly dateOrder?: 'day_first' | 'month_first' | undefined;
  readonly columnTypes?: readonly { readonly column: Located; readonly type: Located }[];
}

export interface SourceTable {
  readonly source: string;
  readonly name: Located;
  readonly location: Located | undefined;
  readonly options: FileOptions;
}

/** The parts of dbt's property files that decide what is loaded. Other keys there are documentation. */
export interface Properties {
  readonly sources: readonly SourceTable[];
  readonly seeds: readonly { readonly name: Located; readonly options: FileOptions }[];
}

export function readProperties(root: YamlValue, problems: Problems): Properties {
  const sources = root.get('sources').list();
  const seeds = root.get('seeds').list();
  const tables = [...root.get('models').list(), ...seeds, ...sources.flatMap((source) => source.get('tables').list())];
  noteTests(tables, problems);
  return {
    sources: sources.flatMap((source) => readSource(source, problems)),
    seeds: seeds.flatMap((seed) => {
      const name = seed.get('name').required('A seed');
      const config = seed.get('config');
      config.fields(['column_types', 'delimiter', 'decimal_mark', 'date_order', 'meta', 'tags', 'docs']);
      return name ? [{ name, options: readOptions((key) => config.get(key), problems) }] : [];
    }),
  };
}

function readSource(source: YamlValue, problems: Problems): SourceTable[] {
  const sourceName = source.get('name').required('A source')?.text;
  return source
    .get('tables')
    .list()
    .flatMap((table) => {
      const name = table.get('name').required('A source table');
      if (!name || !sourceName) return [];
      // dbt-duckdb takes these from any of three places, and a table's own setting wins over its source's.
      const holders = [table, source].flatMap((it) => [it.get('config'), it.get('config').get('meta'), it.get('meta')]);
      const setting = (key: string): YamlValue => (holders.find((it) => it.get(key).isGiven) ?? table).get(key);
      const written = setting('external_location').text();
      const identifier = table.get('identifier').text() ?? name;
      const location = written && {
        text: written.text.replace(/\{(name|identifier)\}/g, (_, key) => (key === 'name' ? name : identifier).text),
        placeOf: () => written.placeOf(),
      };
      return [{ source: sourceName, name, location, options: readOptions(setting, problems) }];
    });
}

function readOptions(setting: (key: string) => YamlValue, problems: Problems): FileOptions {
  function choice<Value extends string>(key: string, values: readonly Value[]): Value | undefined {
    const given = setting(key).text();
    if (!given || values.includes(given.text as Value)) return given?.text as Value | undefined;
    return problems.add(given.placeOf(), `Unknown ${key} "${given.text}".`, suggest(given.text, values));
  }
  return {
    delimiter: setting('delimiter').text()?.text,
    decimalMark: choice('decimal_mark', ['point', 'comma']),
    dateOrder: choice('date_order', ['day_first', 'month_first']),
    columnTypes: setting('column_types')
      .entries()
      .flatMap(({ key, value }) => {
        const type = value.required('column_types');
        return type ? [{ column: key, type }] : [];
      }),
  };
}

/** Someone who wrote a data test must not believe that it passed. */
function noteTests(tables: readonly YamlValue[], problems: Problems): void {
  const test = tables
    .flatMap((table) => [table, ...table.get('columns').list()])
    .flatMap((owner) => [owner.get('tests'), owner.get('data_tests')])
    .find((tests) => tests.isGiven);
  if (test) problems.notes.push(`${describePlace(test.place)}: data tests are not supported yet and were not run.`);
}
