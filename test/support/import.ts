import { Problems } from '../../src/diagnostics/problems.js';
import { importMetricFlow } from '../../src/import/import-metricflow.js';
import { listFiles, readSourceFile } from '../../src/project/source-files.js';
import { parseYaml } from '../../src/project/yaml-value.js';

const VARS = { unit: 'euros', on: 'true', off: 'false' };

/** Imports the YAML in a project's models/. Its only Jinja is var(), with the values above. */
export function importInto({ directory }, options = {}) {
  const problems = new Problems();
  const documents = listFiles(directory, 'models')
    .filter((path) => path.endsWith('.yml'))
    .flatMap((path) => readSourceFile(directory, path, problems) ?? [])
    .flatMap((file) => parseYaml(file, problems) ?? []);
  const render = ({ text }) => text.replace(/\{\{ var\('(\w+)'\) \}\}/g, (_, name) => VARS[name]);
  return importMetricFlow({ directory, folder: 'metrics', documents, render, problems }, options);
}
