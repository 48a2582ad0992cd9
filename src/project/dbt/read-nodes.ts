import { didYouMean, suggest } from '../../diagnostics/nearest-name.js';
import type { DataTest, Relation } from '../relations.js';
import type { YamlValue } from '../yaml-value.js';
import type { ConfigTree } from './config-tree.js';
import { Properties } from './properties.js';
import { readModels, readSnapshots } from './read-models.js';
import { readSeeds } from './read-seeds.js';
import { readSources } from './read-sources.js';
import { readGenericTests, readSingularTests } from './read-tests.js';
import type { SetUp } from './set-up.js';

/** The project's seeds, sources, models, snapshots and data tests, given the roots of its property files. */
export function readNodes(setUp: SetUp, roots: readonly YamlValue[]): { relations: Relation[]; tests: DataTest[] } {
  const { project, renderer, problems } = setUp;
  const properties = new Properties(roots, setUp);
  const tree = (...keys: string[]): ConfigTree => project.configTree(renderer, ...keys);
  const trees = {
    seeds: tree('seeds'),
    models: tree('models'),
    snapshots: tree('snapshots'),
    sources: tree('sources'),
    tests: tree('tests', 'data_tests'),
  };
  const own = {
    seeds: readSeeds(setUp, properties, trees.seeds),
    models: readModels(setUp, properties, trees.models),
    snapshots: readSnapshots(setUp, properties, trees.snapshots),
  };
  const tables = Object.values(own).flat();
  const sources = readSources(setUp, properties, trees.sources, tables);

  const described = (['seeds', 'models', 'snapshots'] as const).flatMap((section) => {
    const byName = new Map<string, Relation>();
    for (const it of own[section]) if (it.kind !== 'disabled' || !byName.has(it.name)) byName.set(it.name, it);
    return properties.all(section).flatMap((it) => {
      const [relation, unknown] = [byName.get(it.name.text), `Unknown ${section.slice(0, -1)} "${it.name.text}".`];
      if (relation) return { relation, properties: it };
      // dbt only warns of these, and projects keep them.
      if (project.exists)
        problems.note(
          it.name.placeOf(),
          `${unknown} Its settings and tests were not applied. ${didYouMean(it.name.text, byName.keys()) ?? ''}`.trim(),
        );
      else problems.add(it.name.placeOf(), unknown, suggest(it.name.text, byName.keys()));
      return [];
    });
  });
  const generic = [...sources, ...described].flatMap(({ relation, properties: it }) =>
    relation.kind === 'disabled' ? [] : readGenericTests(setUp, relation, it, trees.tests),
  );
  const tests = [...generic, ...readSingularTests(setUp, properties, trees.tests)];
  for (const it of Object.values(trees)) it.noteUnused(problems);
  return {
    relations: [...own.seeds, ...sources.map(({ relation }) => relation), ...own.models, ...own.snapshots],
    tests,
  };
}
