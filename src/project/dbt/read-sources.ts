import { Problems } from '../../diagnostics/problems.js';
import { FILE_SETTINGS } from '../data-files.js';
import type { Relation, Table } from '../relations.js';
import type { YamlValue } from '../yaml-value.js';
import { Config, type Setting, settingsOf } from './config.js';
import type { ConfigTree } from './config-tree.js';
import { locateSource } from './locate-source.js';
import { type Properties, readTable, type TableProperties } from './properties.js';
import { fqnOf } from './read-node.js';
import type { SetUp } from './set-up.js';

const SHARED_KEYS = ['freshness', 'loaded_at_field', 'loaded_at_query', 'tags', 'database', 'schema', 'identifier'];
const SETTINGS = [...SHARED_KEYS, ...FILE_SETTINGS, 'external_location', 'formatter', 'format'];

/** `tables` are the seeds and models, which a project may also declare as sources. */
export function readSources(
  setUp: SetUp,
  properties: Properties,
  tree: ConfigTree,
  tables: readonly Relation[],
): { relation: Relation; properties: TableProperties }[] {
  const { renderer, profile, folders } = setUp;
  return properties.sources.flatMap((source) => {
    const fields = source.known(
      ['name', 'tables', 'config', 'meta', ...SHARED_KEYS],
      ['description', 'loader', 'quoting'],
    );
    const sourceName = source.get('name').required('A source') && renderer.text(source.get('name'))?.text;
    if (!sourceName) return [];
    const shared = settingsIn(source, setUp);
    return (fields.tables?.list() ?? []).flatMap((yaml) => {
      const own = readTable(yaml, setUp, SHARED_KEYS);
      if (!own) return [];
      const [shortName, place, mistakes] = [own.name.text, own.name.placeOf(), new Problems()];
      const fqn = [...fqnOf(setUp, folders.models, place.file.path, sourceName), shortName];
      const config = new Config(
        [...withMeta(tree.settingsFor(fqn), setUp), ...shared, ...settingsIn(yaml, setUp)],
        mistakes,
      );
      const stored = { database: profile.database, schema: `source ${sourceName}`, table: shortName };
      const { description, columnDescriptions } = own;
      const table: Table = {
        name: `${sourceName}.${shortName}`,
        shortName,
        resource: 'source',
        place,
        fqn,
        config,
        reads: [],
        mistakes,
        stored,
        description,
        columnDescriptions,
      };
      if (config.flag('enabled') === false) return { relation: { ...table, kind: 'disabled' }, properties: own };
      config.checkNames(SETTINGS, ['plugin']);
      const relation = locateSource(setUp, table, sourceName, tables);
      return { relation: relation && mistakes.count === 0 ? relation : { ...table, kind: 'broken' }, properties: own };
    });
  });
}

/** dbt-duckdb takes a source's settings from `meta` as well as from `config`. */
function settingsIn(owner: YamlValue, setUp: SetUp): Setting[] {
  const entries = [
    ...owner.entries().filter(({ key }) => ['meta', ...SHARED_KEYS].includes(key.text)),
    ...owner.get('config').entries(),
  ];
  return withMeta(settingsOf(entries, setUp.renderer, setUp.problems), setUp);
}

function withMeta(settings: readonly Setting[], { renderer, problems }: SetUp): Setting[] {
  const entries = settings.flatMap(({ name, yaml }) => (name === 'meta' && yaml?.isMap ? yaml.entries() : []));
  const free = settingsOf(entries, renderer, problems).filter(
    ({ name }) => name !== 'enabled' && !SHARED_KEYS.includes(name),
  );
  return [...free.map((setting) => ({ ...setting, isFree: true })), ...settings];
}
