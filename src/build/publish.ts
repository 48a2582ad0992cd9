import { readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { type KeptBuild, keptBuilds, listAsKept } from '../store/kept-builds.js';
import { buildPath, buildsPath, cubeIn, cubePath } from '../store/paths.js';
import { flush, flushFolder, replaceWithLink } from '../store/replace-file.js';

/** Makes a finished folder last, and lists it. Only a build that is listed may be published. */
export async function keepBuild(directory: string, build: KeptBuild): Promise<void> {
  const folder = buildPath(directory, build.id);
  const entries = await readdir(folder, { withFileTypes: true });
  await flush(entries.filter((entry) => entry.isFile()).map(({ name }) => join(folder, name)));
  await Promise.all([folder, buildsPath(directory)].map(flushFolder));
  await listAsKept(directory, [build, ...keptBuilds(directory).filter(({ id }) => id !== build.id)]);
}

export async function publish(directory: string, id: string): Promise<void> {
  // A client that opened the last build for writing may have left a log, which must not be replayed on this one.
  await rm(`${cubePath(directory)}.wal`, { force: true });
  await replaceWithLink(cubePath(directory), cubeIn(buildPath(directory, id)));
}

/** Leaves the first `count` builds of the ledger. What cannot be removed now is tried again by the next build. */
export async function removeOtherBuilds(directory: string, count = Infinity): Promise<void> {
  const listed = keptBuilds(directory);
  // Without a ledger, any folder could be that of the published build.
  if (listed.length === 0) return;
  const kept = listed.slice(0, count);
  try {
    // Unlisted first, so that no half-removed build can be returned to.
    if (kept.length < listed.length) await listAsKept(directory, kept);
    for (const name of await readdir(buildsPath(directory)))
      if (!kept.some(({ id }) => id === name)) await rm(buildPath(directory, name), { recursive: true, force: true });
  } catch {}
}
