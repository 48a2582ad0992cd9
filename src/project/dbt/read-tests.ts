import type { Context } from '../../dbt/context.js';
import { type MacroLibrary, notInstalled } from '../../dbt/macros.js';
import { didYouMean } from '../../diagnostics/nearest-name.js';
import { type Located, locatedAt, startOfFile } from '../../diagnostics/place.js';
import { Problems } from '../../diagnostics/problems.js';
import { print } from '../../jinja/print.js';
import { fail } from '../../jinja/template-error.js';
import type { Value } from '../../jinja/values.js';
import { identifier } from '../../sql/sql.js';
import type { DataTest, Node, Relation } from '../relations.js';
import { stemOf } from '../source-files.js';
import type { Entry, YamlValue } from '../yaml-value.js';
import { type Config, settingsOf } from './config.js';
import type { ConfigTree } from './config-tree.js';
import type { Properties, TableProperties } from './properties.js';
import { macroFolders, readTemplate, SQL } from './read-macros.js';
import { fqnOf, readNode } from './read-node.js';
import type { SetUp } from './set-up.js';
import { dataOf } from './yaml-data.js';

const SETTINGS = ['severity', 'where', 'limit', 'warn_if', 'error_if', 'fail_calc'];
/** Older projects write these beside a test's arguments. */
const BESIDE_ARGUMENTS = [
  ...SETTINGS,
  'enabled',
  'tags',
  'meta',
  'store_failures',
  'store_failures_as',
  'schema',
  'database',
  'alias',
];
/** An argument such as `ref('orders')` needs no braces. */
const CALL = /^\s*(env_var|ref|var|source|doc)\s*\(.+\)\s*$/s;

/** The SQL files in tests/, each of which selects what is wrong. */
export function readSingularTests(setUp: SetUp, properties: Properties, tree: ConfigTree): DataTest[] {
  const { directory, folders } = setUp;
  const others = new Set(setUp.filesIn([...macroFolders(folders), ...folders.tests.map((it) => `${it}/fixtures`)]));
  return setUp.filesIn(folders.tests).flatMap((path) => {
    if (!SQL.test(path) || others.has(path)) return [];
    const [name, earlier] = [stemOf(path), new Problems()];
    const template = readTemplate(directory, path, earlier) ?? { body: [], placeOf: () => startOfFile(path) };
    const fqn = fqnOf(setUp, folders.tests, path, name);
    const settings = [...tree.settingsFor(fqn), ...(properties.of('data_tests', name)?.settings ?? [])];
    const render = (context: Context): Located => context.render(template);
    const node = readNode(setUp, {
      name,
      resource: 'test',
      place: startOfFile(path),
      fqn,
      settings: (inline) => [...settings, ...inline],
      render,
    });
    node.mistakes.include(earlier);
    return finish(node, undefined, render);
  });
}

/** The tests that YAML lists under a table and its columns. */
export function readGenericTests(
  setUp: SetUp,
  tested: Relation,
  { tests }: TableProperties,
  tree: ConfigTree,
): DataTest[] {
  const { renderer, problems, folders, environment } = setUp;
  return tests.flatMap(({ yaml, column }) => {
    const { generic, entries } = splitTest(yaml, problems);
    if (!generic) return [];
    const place = generic.placeOf();
    const under = (key: string): readonly Entry[] =>
      entries.find((entry) => entry.key.text === key)?.value.entries() ?? [];
    const isArgument = ({ key }: Entry): boolean =>
      ![...BESIDE_ARGUMENTS, 'config', 'arguments', 'name', 'description'].includes(key.text);
    const args = [...entries.filter(isArgument), ...under('arguments')];
    const columnTags = column
      ? [...column.entries(), ...column.get('config').entries()].filter(({ key }) => key.text === 'tags')
      : [];
    const own = settingsOf(
      [...columnTags, ...entries.filter(({ key }) => BESIDE_ARGUMENTS.includes(key.text)), ...under('config')],
      renderer,
      problems,
    );

    const columnName = column && renderer.text(column.get('name'))?.text;
    const given = entries.find(({ key }) => key.text === 'name')?.value.text()?.text;
    const name = given ?? [generic.text, tested.name, columnName].filter(Boolean).join('_').replaceAll('.', '_');
    const fqn = fqnOf(setUp, folders.models, place.file.path, name);
    const macro = generic.text.replace(/\w+$/, 'test_$&');

    function render(context: Context, config: Config): Located {
      refuseUnknown(environment.macros, generic as Located);
      const source = tested.resource === 'source' ? [tested.name.slice(0, -tested.shortName.length - 1)] : [];
      const relation = context.call(`builtins.${source[0] ? 'source' : 'ref'}`, place, [...source, tested.shortName]);
      const where = config.text('where')?.text;
      const keywords = new Map<string, Value>([
        ['model', where ? `(select * from ${print(relation)} where ${where}\n) dbt_subquery` : relation],
      ]);
      if (column && columnName)
        keywords.set('column_name', dataOf(column.get('quote')) === true ? identifier(columnName).text : columnName);
      const evaluate = (text: Located): Value =>
        context.evaluate(CALL.test(text.text) ? locatedAt(text.placeOf(), `{{ ${text.text} }}`) : text);
      for (const { key, value } of args) keywords.set(key.text, dataOf(value, evaluate));
      return locatedAt(place, print(context.call(macro, place, [], keywords)));
    }
    const fromTree = tree.settingsFor(fqn);
    const node = readNode(setUp, {
      name,
      resource: 'test',
      place,
      fqn,
      settings: (inline) => [...fromTree, ...inline, ...own],
      render,
    });
    const subject = {
      ...locatedAt(place, tested.name),
      kind: tested.resource === 'source' ? 'source' : 'ref',
    } as const;
    return finish({ ...node, reads: [subject, ...node.reads] }, generic.text, (context) =>
      render(context, node.config),
    );
  });
}

/** A test is a name, a map from its name to its keys, or a map with `test_name`. */
function splitTest(yaml: YamlValue, problems: Problems): { generic?: Located | undefined; entries: readonly Entry[] } {
  if (!yaml.isMap) return { generic: yaml.text(), entries: [] };
  const entries = yaml.entries();
  if (yaml.get('test_name').isGiven)
    return { generic: yaml.get('test_name').text(), entries: entries.filter(({ key }) => key.text !== 'test_name') };
  if (entries[1])
    problems.add(
      entries[1].key.placeOf(),
      `Expected one test, and found "${entries[1].key.text}" beside it.`,
      "Indent a test's keys below its name.",
    );
  return { generic: entries[1] ? undefined : entries[0]?.key, entries: entries[0]?.value.entries() ?? [] };
}

function refuseUnknown(macros: MacroLibrary, generic: Located): void {
  const [, packageName, name] = /^(?:(\w+)\.)?(\w+)$/.exec(generic.text) ?? [];
  const packages = packageName ? [packageName] : [macros.projectName, 'dbt'];
  if (packages.some((it) => macros.find(it, `test_${name}`))) return;
  const known = packages
    .flatMap((it) => macros.names(it))
    .flatMap((it) => (it.startsWith('test_') ? it.slice('test_'.length) : []));
  const hint = didYouMean(name ?? generic.text, known) ?? (packageName && notInstalled(packageName));
  fail(`Unknown test "${generic.text}".`, hint, generic.placeOf());
}

function finish(node: Node, generic: string | undefined, render: DataTest['render']): DataTest[] {
  if (node.config.flag('enabled') === false) return [];
  node.config.checkNames([...SETTINGS, 'schema', 'database', 'alias']);
  node.config.choice('severity', ['error', 'warn']);
  return [{ ...node, generic, render }];
}
