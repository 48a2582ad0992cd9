import { describePlace, type Located } from '../../diagnostics/place.js';
import type { Described } from '../relations.js';
import type { YamlValue } from '../yaml-value.js';
import { type Setting, settingsOf } from './config.js';
import type { SetUp } from './set-up.js';

/** What a property file says of one model, seed, snapshot or source table. */
export interface TableProperties extends Described {
  readonly name: Located;
  readonly yaml: YamlValue;
  readonly settings: readonly Setting[];
  readonly tests: readonly { readonly yaml: YamlValue; readonly column?: YamlValue }[];
}

export type Section = 'models' | 'seeds' | 'snapshots' | 'data_tests';

/** dbt's property files: the YAML among its models, seeds, snapshots, tests and macros. */
export class Properties {
  readonly sources: readonly YamlValue[];
  readonly #sections = new Map<Section, Map<string, TableProperties>>();

  constructor(roots: readonly YamlValue[], setUp: SetUp) {
    const { problems } = setUp;
    const files = roots.map((root) =>
      root.known(['sources', 'models', 'seeds', 'snapshots', 'data_tests', ...SEMANTIC], HARMLESS),
    );
    this.sources = files.flatMap((file) => file.sources.list());
    for (const section of ['models', 'seeds', 'snapshots', 'data_tests'] as const) {
      const tables = new Map<string, TableProperties>();
      for (const yaml of files.flatMap((file) => file[section].list())) {
        const table = readTable(
          yaml,
          setUp,
          section === 'snapshots' ? ['relation'] : ['versions', 'semantic_model', 'metrics'],
        );
        const earlier = table && tables.get(table.name.text);
        if (earlier)
          problems.add(
            table.name.placeOf(),
            `"${table.name.text}" is already described at ${describePlace(earlier.name.placeOf())}.`,
          );
        else if (table) tables.set(table.name.text, table);
      }
      this.#sections.set(section, tables);
    }
  }

  of(section: Section, name: string): TableProperties | undefined {
    return this.#sections.get(section)?.get(name);
  }

  all(section: Section): TableProperties[] {
    return [...(this.#sections.get(section)?.values() ?? [])];
  }
}

export const SEMANTIC = ['semantic_models', 'metrics', 'saved_queries'] as const;
/** They describe, and build nothing. */
const HARMLESS = ['version', 'macros', 'analyses', 'exposures', 'groups', 'anchors'];
const HARMLESS_ON_TABLES =
  `meta docs tags access group latest_version deprecation_date time_spine quoting data_type quote
  policy_tags granularity agg_time_dimension entity dimension derived_semantics primary_entity`.split(/\s+/);

/** `moreKeys` are those that the caller reads itself. */
export function readTable(
  yaml: YamlValue,
  { renderer, problems }: SetUp,
  moreKeys: readonly string[],
): TableProperties | undefined {
  const fields = yaml.known(
    ['name', 'description', 'config', 'columns', 'tests', 'data_tests'],
    [...HARMLESS_ON_TABLES, ...moreKeys],
  );
  const name = fields.name.required('Each table') && renderer.text(fields.name);
  if (!name) return undefined;
  const testsOf = (owner: YamlValue): YamlValue[] => [...owner.get('tests').list(), ...owner.get('data_tests').list()];
  const columns = fields.columns.list();
  const described = columns.flatMap((column) => {
    const own = column.known(['name', 'description', 'tests', 'data_tests'], [...HARMLESS_ON_TABLES, 'config']);
    const [key, description] = [own.name.required('A column'), renderer.text(own.description)];
    return key && description ? [[key.text, description.text.trim()] as const] : [];
  });
  return {
    name,
    yaml,
    description: renderer.text(fields.description)?.text.trim(),
    columnDescriptions: new Map(described),
    settings: settingsOf(
      [...yaml.entries().filter(({ key }) => key.text === 'meta'), ...fields.config.entries()],
      renderer,
      problems,
    ),
    tests: [
      ...testsOf(yaml).map((test) => ({ yaml: test })),
      ...columns.flatMap((column) => testsOf(column).map((test) => ({ yaml: test, column }))),
    ],
  };
}
