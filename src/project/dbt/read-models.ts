import type { Context } from '../../dbt/context.js';
import { reported } from '../../dbt/reported.js';
import { locatedAt, type Place, startOfFile } from '../../diagnostics/place.js';
import { Problems } from '../../diagnostics/problems.js';
import { parseTemplate } from '../../jinja/parse-template.js';
import type { Template } from '../../jinja/syntax.js';
import type { Relation } from '../relations.js';
import { stemOf } from '../source-files.js';
import type { ConfigTree } from './config-tree.js';
import { readExport, readMaterialization, readSnapshot, storesNoRows } from './materialization.js';
import type { Properties, TableProperties } from './properties.js';
import { readTemplate, SQL } from './read-macros.js';
import { fqnOf, readNode } from './read-node.js';
import type { SetUp } from './set-up.js';

/** Ephemeral models are views that no name of the user's can meet. */
const EPHEMERAL = 'metricube ephemeral';

interface Written {
  readonly resource: 'model' | 'snapshot';
  readonly name: string;
  readonly place: Place;
  readonly fqn: readonly string[];
  readonly template: Template | undefined;
  readonly properties: TableProperties | undefined;
  readonly mistakes: Problems;
}

export function readModels(setUp: SetUp, properties: Properties, tree: ConfigTree): Relation[] {
  const { directory, folders, project } = setUp;
  const paths = setUp
    .filesIn(folders.models)
    .filter((path) => SQL.test(path) || (project.exists && path.endsWith('.py')));
  return paths.map((path) => {
    const [name, place, mistakes] = [stemOf(path), startOfFile(path), new Problems()];
    const template = SQL.test(path)
      ? readTemplate(directory, path, mistakes)
      : mistakes.add(place, 'Python models are not supported.');
    const fqn = fqnOf(setUp, folders.models, path, name);
    return readModel(setUp, tree, {
      resource: 'model',
      name,
      place,
      fqn,
      template,
      properties: properties.of('models', name),
      mistakes,
    });
  });
}

/** Those in `{% snapshot %}` blocks, and those that YAML gives a `relation`. */
export function readSnapshots(setUp: SetUp, properties: Properties, tree: ConfigTree): Relation[] {
  const { directory, folders, problems } = setUp;
  const templates = setUp
    .filesIn(folders.snapshots)
    .flatMap((path) => (SQL.test(path) && readTemplate(directory, path, problems)) || []);
  const inBlocks = templates.flatMap(({ body, placeOf }) =>
    body.flatMap((node) =>
      node.kind === 'snapshot'
        ? { name: node.name, place: placeOf(node.at), template: { body: node.body, placeOf } }
        : [],
    ),
  );
  const inYaml = properties.all('snapshots').flatMap(({ name, yaml }) => {
    const relation = yaml.get('relation').text();
    if (!relation) return [];
    const query = locatedAt(relation.placeOf(), `select * from {{ ${relation.text} }}`);
    return {
      name: name.text,
      place: name.placeOf(),
      template: reported(problems, name.placeOf(), () => parseTemplate(query)),
    };
  });
  return [...inBlocks, ...inYaml].map(({ name, place, template }) => {
    const fqn = [...fqnOf(setUp, folders.snapshots, place.file.path, stemOf(place.file.path)), name];
    const written = {
      name,
      place,
      fqn,
      template,
      properties: properties.of('snapshots', name),
      mistakes: new Problems(),
    };
    return readModel(setUp, tree, { resource: 'snapshot', ...written });
  });
}

function readModel(
  setUp: SetUp,
  tree: ConfigTree,
  { template, properties, mistakes: earlier, ...written }: Written,
): Relation {
  const settings = [...tree.settingsFor(written.fqn), ...(properties?.settings ?? [])];
  const render = template && ((context: Context) => context.render(template));
  const node = readNode(setUp, {
    ...written,
    settings: (inline) => [...settings, ...inline],
    ...(render && { render }),
  });
  const { config, mistakes, name, place } = node;
  mistakes.include(earlier);
  const versions = properties?.yaml.get('versions');
  if (versions?.isGiven) mistakes.add(versions.place, 'Versions of a model are not supported.');
  const table = {
    ...node,
    shortName: name,
    description: properties?.description,
    columnDescriptions: properties?.columnDescriptions,
  };
  if (config.flag('enabled') === false) return { ...table, kind: 'disabled' };

  const materialization =
    written.resource === 'snapshot' ? readSnapshot(config, place, mistakes) : readMaterialization(config, mistakes);
  const files = storesNoRows(materialization) ? undefined : readExport(config, config.text('delimiter'));
  if (!render || mistakes.count > 0) return { ...table, kind: 'broken' };
  const stored =
    materialization.kind === 'ephemeral' ? { ...node.stored, schema: EPHEMERAL, table: name } : node.stored;
  return { ...table, kind: 'model', stored, materialization, export: files, render };
}
