import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { MetricubeError } from '../diagnostics/metricube-error.js';
import { suggest } from '../diagnostics/nearest-name.js';
import { listFiles } from '../project/source-files.js';
import { type NewFile, PACKAGE } from './new-files.js';

/** Each is a project of the package, as its folder there and the parts of that. */
const TEMPLATES = new Map([
  ['saas', { folder: '.', parts: ['seeds', 'models', 'metrics'] }],
  ['ecommerce', { folder: 'examples/ecommerce', parts: ['.'] }],
  ['retail', { folder: 'examples/retail', parts: ['.'] }],
]);

export function templateFiles(name: string): NewFile[] {
  const template = TEMPLATES.get(name.toLowerCase());
  if (!template)
    throw new MetricubeError('INVALID_ARGUMENT', `Unknown template "${name}".`, suggest(name, TEMPLATES.keys()));
  const folder = join(PACKAGE, template.folder);
  return template.parts
    .flatMap((part) => listFiles(folder, part))
    .filter((path) => !path.startsWith('target/'))
    .map((path) =>
      path.endsWith('.yml')
        ? { path, text: readFileSync(join(folder, path), 'utf8') }
        : { path, copyOf: join(folder, path), isOptional: path === 'README.md' },
    );
}
