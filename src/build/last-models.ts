import { existsSync } from 'node:fs';
import { constants, copyFile, mkdir, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { MetricubeError } from '../diagnostics/metricube-error.js';
import type { KeptBuild } from '../store/kept-builds.js';
import { historyPath, lastModelsPath, modelsFileOf } from '../store/paths.js';
import { replaceWithCopy, replaceWithLink } from '../store/replace-file.js';
import { SqlError } from '../warehouse/sql-error.js';
import { Inventory } from './models/inventory.js';
import { inWorkshop, type Workshop, type WorkshopParts } from './workshop.js';

export function modelsPathIn({ folder, project }: WorkshopParts): string {
  return join(folder, modelsFileOf(project.setUp.profile.database));
}

/**
 * Opens a workshop on a new file of models. It starts as a copy of the last build's if that has history, or if `keepsTables`.
 * So no run, however it ends, changes what an earlier one stored.
 */
export async function inNewWorkshop<Result>(
  parts: WorkshopParts,
  keepsTables: boolean,
  work: (workshop: Workshop, inventory: Inventory) => Promise<Result>,
): Promise<Result> {
  const { target } = parts.project.setUp.profile;
  const [history, path] = [historyPath(parts.directory, target), modelsPathIn(parts)];
  const base = [history, ...(keepsTables ? [lastModelsPath(parts.directory, target)] : [])].find((it) =>
    existsSync(it),
  );
  if (base) await copyFile(base, path, constants.COPYFILE_FICLONE);
  let isOpen = false;
  return inWorkshop(parts, { path }, async (workshop) => {
    const inventory = await Inventory.open(workshop, base !== undefined);
    isOpen = true;
    return work(workshop, inventory);
  }).catch((error) => {
    if (isOpen || !base || !(error instanceof SqlError)) throw error;
    const hint =
      base === history
        ? 'It holds the history of incremental models: restore it from a backup, or delete it to start without.'
        : 'Delete it.';
    throw new MetricubeError('UNREADABLE_BUILD', `${base} cannot be read.`, hint);
  });
}

/** Makes a finished file of models the one that the next build starts from. */
export async function keepModels(directory: string, { target, hasHistory }: KeptBuild, models: string): Promise<void> {
  const paths = [historyPath(directory, target), lastModelsPath(directory, target)];
  const [path = '', other = ''] = hasHistory ? paths : paths.reverse();
  await mkdir(dirname(path), { recursive: true });
  if (hasHistory) await writeFile(join(dirname(path), '.gitignore'), '*\n');
  // People restore a backup over the history, which must not reach into a build.
  await (hasHistory ? replaceWithCopy : replaceWithLink)(path, models);
  await rm(other, { force: true });
}
