import { extname } from 'node:path';
import { locatedAt, startOfFile } from '../../diagnostics/place.js';
import type { DataFile, FileOptions, Relation } from '../relations.js';
import { stemOf } from '../source-files.js';
import type { Config } from './config.js';
import type { ConfigTree } from './config-tree.js';
import { readExport, TABLE_SETTINGS } from './materialization.js';
import type { Properties } from './properties.js';
import { fqnOf, readNode } from './read-node.js';
import type { SetUp } from './set-up.js';

export const FORMATS = new Map<string, DataFile['format']>([
  ['.csv', 'csv'],
  ['.tsv', 'csv'],
  ['.json', 'json'],
  ['.jsonl', 'json'],
  ['.ndjson', 'json'],
  ['.parquet', 'parquet'],
]);
const OTHER_DATA = /\.(xlsx?|ods|gz|zip|zst)$/i;
export const FILE_SETTINGS = ['column_types', 'delimiter', 'decimal_mark', 'date_order'];

export function readFileOptions(config: Config, likeDbt: FileOptions['likeDbt']): FileOptions {
  return {
    delimiter: config.text('delimiter')?.text,
    decimalMark: config.choice('decimal_mark', ['point', 'comma']),
    dateOrder: config.choice('date_order', ['day_first', 'month_first']),
    columnTypes: config.entries('column_types').map(({ key, value }) => ({ column: key, type: value })),
    likeDbt,
  };
}

export function readSeeds(setUp: SetUp, properties: Properties, tree: ConfigTree): Relation[] {
  const { folders, project, problems } = setUp;
  return setUp.filesIn(folders.seeds).flatMap((path): Relation[] => {
    const [name, place, format] = [stemOf(path), startOfFile(path), FORMATS.get(extname(path).toLowerCase())];
    const refusal = `${extname(path)} seeds are not supported yet.`;
    // dbt passes over such a file, so its projects may hold one.
    if (!format && OTHER_DATA.test(path) && project.exists) problems.note(place, refusal);
    if (!format && (project.exists || !OTHER_DATA.test(path))) return [];

    const [fqn, own] = [fqnOf(setUp, folders.seeds, path, name), properties.of('seeds', name)];
    const settings = [...tree.settingsFor(fqn), ...(own?.settings ?? [])];
    const node = readNode(setUp, { name, resource: 'seed', place, fqn, settings: () => settings });
    const { config, mistakes } = node;
    const table = {
      ...node,
      shortName: name,
      description: own?.description,
      columnDescriptions: own?.columnDescriptions,
    };
    if (config.flag('enabled') === false) return [{ ...table, kind: 'disabled' }];
    config.checkNames([...TABLE_SETTINGS, ...FILE_SETTINGS, 'materialized']);
    if (!format) mistakes.add(place, refusal, `Files can be ${[...FORMATS.keys()].join(', ')}.`);
    const options = readFileOptions(config, project.exists ? 'seed' : undefined);
    const files = readExport(config);
    if (!format || mistakes.count > 0) return [{ ...table, kind: 'broken' }];
    return [{ ...table, kind: 'file', path: locatedAt(place, path), isPlain: true, format, options, export: files }];
  });
}
