import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { type Macro, type MacroSet, macrosIn } from '../../dbt/macros.js';
import { reported } from '../../dbt/reported.js';
import { describePlace, type Located, type Place, startOfFile, whole } from '../../diagnostics/place.js';
import type { Problems } from '../../diagnostics/problems.js';
import { parseTemplate } from '../../jinja/parse-template.js';
import type { Template } from '../../jinja/syntax.js';
import { listFiles, readSourceFile, statOf } from '../source-files.js';
import { DBT_PROJECT, DbtProject, type Folders } from './dbt-project.js';
import type { YamlRenderer } from './yaml-data.js';

export const SQL = /\.sql$/i;

export function readTemplate(directory: string, path: string, problems: Problems): Template | undefined {
  const file = readSourceFile(directory, path, problems);
  return file && reported(problems, startOfFile(path), () => parseTemplate(whole(file)));
}

export function macroFolders({ macros, tests }: Folders): string[] {
  return [...macros, ...tests.map((folder) => `${folder}/generic`)];
}

/** dbt would let a project replace these parts of itself, and so change what is built. */
const INTERNALS =
  /^(duckdb__|default__)?(create_(table|view)_as|get_(incremental_\w+|merge|delete_insert_merge)_sql|load_csv_rows|create_csv_table|get_where_subquery|snapshot_\w+_(strategy|sql)|snapshot_get_time|generate_database_name)$/;

export function readMacros(directory: string, paths: readonly string[], problems: Problems, isOwn: boolean): MacroSet {
  const macros = new Map<string, Macro>();
  const placeOf = ({ template, syntax }: Macro): Place => template.placeOf(syntax.at);
  for (const template of paths.flatMap((path) => (SQL.test(path) && readTemplate(directory, path, problems)) || [])) {
    for (const node of isOwn ? template.body : []) {
      if (node.kind === 'materialization')
        problems.note(
          template.placeOf(node.at),
          `the materialization "${node.name}" is not supported, and is not used.`,
        );
    }
    for (const macro of macrosIn(template)) {
      const { name } = macro.syntax;
      const earlier = macros.get(name);
      if (earlier)
        problems.add(placeOf(macro), `The macro "${name}" is already defined at ${describePlace(placeOf(earlier))}.`);
      if (isOwn && INTERNALS.test(name))
        problems.note(placeOf(macro), `replacing dbt's "${name}" is not supported, and has no effect.`);
      macros.set(name, macro);
    }
  }
  return macros;
}

/** The packages that dbt has installed. Their macros are read when they are first needed. */
export function installedPackages(
  directory: string,
  folders: Folders,
  renderer: YamlRenderer,
  problems: Problems,
): Map<string, () => MacroSet> {
  const packages = new Map<string, () => MacroSet>();
  for (const parent of folders.packages.filter((it) => statOf(join(directory, it))?.isDirectory())) {
    for (const root of readdirSync(join(directory, parent)).map((name) => `${parent}/${name}`)) {
      if (!existsSync(join(directory, root, DBT_PROJECT))) continue;
      const project = new DbtProject(directory, problems, `${root}/${DBT_PROJECT}`);
      const own = project.folders(renderer);
      const filesIn = (paths: readonly string[]): string[] =>
        paths.flatMap((path) => listFiles(directory, `${root}/${path}`));
      if (filesIn(own.models).some((path) => SQL.test(path)))
        problems.note(
          startOfFile(`${root}/${DBT_PROJECT}`),
          'the models and hooks of a package are not supported, and were not run.',
        );
      let macros: MacroSet | undefined;
      packages.set(project.name, () => {
        macros ??= readMacros(directory, filesIn(macroFolders(own)), problems, false);
        return macros;
      });
    }
  }
  return packages;
}

export function readDocs(directory: string, paths: readonly string[], problems: Problems): Map<string, Located> {
  const docs = new Map<string, Located>();
  for (const file of paths.flatMap(
    (path) => (/\.md$/i.test(path) && readSourceFile(directory, path, problems)) || [],
  )) {
    const tags = [...file.text.matchAll(/\{%-?\s*(?:docs\s+(\w+)|enddocs)\s*-?%\}/g)];
    for (const [at, { 0: tag, 1: name, index }] of tags.entries()) {
      if (!name) continue;
      const [start, end] = [index + tag.length, tags[at + 1]];
      if (!end || end[1]) problems.add({ file, offset: index }, 'This "docs" has no "enddocs".');
      docs.set(name, {
        text: file.text.slice(start, end?.index),
        placeOf: (offset = 0) => ({ file, offset: start + offset }),
      });
    }
  }
  return docs;
}
