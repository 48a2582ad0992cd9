import { join, posix } from 'node:path';
import { type NewFile, PACKAGE } from './new-files.js';

/** The JSON Schemas, and the YAML files that each describes. */
const SCHEMAS = {
  'schemas/settings.json': ['metricube.yml'],
  'schemas/metrics.json': ['metrics/'],
  'schemas/tables.json': ['seeds/', 'models/'],
};

const SETTINGS: NewFile = {
  path: 'metricube.yml',
  isOptional: true,
  text: 'timezone: UTC\nweek_start: monday\nfiscal_year_start: 1\n',
};

/** A comment ties each YAML file to its schema in most editors, and VS Code's settings reach the files to come. */
export function withEditorSupport(files: readonly NewFile[]): NewFile[] {
  const schemas = Object.entries(SCHEMAS);
  const tied = [...files, ...(files.some(({ path }) => path === SETTINGS.path) ? [] : [SETTINGS])].map((file) => {
    const [schema] = schemas.find(([, starts]) => starts.some((start) => file.path.startsWith(start))) ?? [];
    if (!schema || !('text' in file)) return file;
    return {
      ...file,
      text: `# yaml-language-server: $schema=${posix.relative(posix.dirname(file.path), schema)}\n${file.text}`,
    };
  });
  const patterns = schemas.map(([schema, starts]) => [
    `./${schema}`,
    starts.map((it) => it.replace(/\/$/, '/**/*.{yml,yaml}')),
  ]);
  const settings = JSON.stringify({ 'yaml.schemas': Object.fromEntries(patterns) }, null, 2);
  return [
    ...tied,
    ...schemas.map(([path]) => ({ path, copyOf: join(PACKAGE, path) })),
    { path: '.vscode/settings.json', text: `${settings}\n`, isOptional: true },
  ];
}
