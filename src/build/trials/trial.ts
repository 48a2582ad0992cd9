import { mkdtempDisposable } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { inNewWorkshop } from '../last-models.js';
import type { Inventory } from '../models/inventory.js';
import type { Workshop, WorkshopParts } from '../workshop.js';

/** Some work in a folder that is then thrown away. It needs no lock, and publishes nothing. */
export async function inTrialFolder<Result>(
  read: Omit<WorkshopParts, 'folder'>,
  work: (parts: WorkshopParts) => Promise<Result>,
): Promise<Result> {
  await using folder = await mkdtempDisposable(join(tmpdir(), 'metricube-'));
  return await work({ ...read, folder: folder.path });
}

/** The same in a workshop. Throws the project's problems at its end. */
export function inTrial<Result>(
  read: Omit<WorkshopParts, 'folder'>,
  work: (workshop: Workshop, inventory: Inventory) => Promise<Result>,
): Promise<Result> {
  return inTrialFolder(read, async (parts) => {
    const result = await inNewWorkshop(parts, false, work);
    read.problems.throwIfAny();
    return result;
  });
}
