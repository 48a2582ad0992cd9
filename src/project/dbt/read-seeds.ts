import { basename } from 'node:path';
import { locatedAt, startOfFile } from '../../diagnostics/place.js';
import { FILE_SETTINGS, FORMATS, formatOf, howToSet, readFileOptions, seedName } from '../data-files.js';
import type { Relation } from '../relations.js';
import { COMPRESSED } from '../source-files.js';
import type { ConfigTree } from './config-tree.js';
import { readExport, TABLE_SETTINGS } from './materialization.js';
import type { Properties } from './properties.js';
import { fqnOf, readNode } from './read-node.js';
import type { SetUp } from './set-up.js';

const OTHER_DATA = /\.(xlsb?|ods|numbers|gz|zip|zst)$/i;

export function readSeeds(setUp: SetUp, properties: Properties, tree: ConfigTree): Relation[] {
  const { folders, project, problems } = setUp;
  return setUp.filesIn(folders.seeds).flatMap((path): Relation[] => {
    const [name, place, format] = [seedName(path), startOfFile(path), formatOf(path)];
    if (!format && !OTHER_DATA.test(path)) return [];
    // dbt passes over such a file, so its projects may hold one, often beside the CSV file that was made from it.
    if (project.exists && (!format || format === 'xlsx' || COMPRESSED.test(path)))
      return problems.note(place, 'in a dbt project this file is no seed. A source can read it.') ?? [];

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
    if (!format)
      mistakes.add(place, `${basename(path)} cannot be read.`, `Save it as one of ${[...FORMATS.keys()].join(', ')}.`);
    const options = readFileOptions(config, mistakes, project.exists ? 'seed' : undefined);
    const files = readExport(config);
    if (!format || mistakes.count > 0) return [{ ...table, kind: 'broken' }];
    const file = { path: locatedAt(place, path), isPlain: true, format, options };
    return [
      {
        ...table,
        ...file,
        kind: 'file',
        export: files,
        howToSet: howToSet(name, own?.name.placeOf(), folders.seeds[0]),
      },
    ];
  });
}
