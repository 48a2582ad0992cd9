import { statSync } from 'node:fs';
import { open, readdir, rename, rm, writeFile } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';

/** An empty file in the folder of each build that was published. */
const PUBLISHED = 'published';

/** Waits until the files would survive a power cut. */
export async function flush(paths: readonly string[]): Promise<void> {
  for (const path of paths) {
    const file = await open(path, 'r+');
    await file.sync().finally(() => file.close());
  }
}

/** One rename, so a reader sees the old build or the new one and nothing between. */
export async function publish(draft: string, path: string): Promise<void> {
  const folder = dirname(draft);
  const entries = await readdir(folder, { withFileTypes: true });
  await flush(entries.filter((entry) => entry.isFile()).map(({ name }) => join(folder, name)));
  // A client that opened the last build for writing may have left a log, which must not be replayed on this one.
  await rm(`${path}.wal`, { force: true });
  await rename(draft, path);
}

/**
 * Removes abandoned builds, and all that were published but the last one before this: a question that began on
 * that one may still be reading its rows. One that cannot be removed now is tried again by the next build.
 */
export async function removeOlderBuilds(folder: string): Promise<void> {
  const others = (await readdir(dirname(folder)))
    .filter((name) => name !== basename(folder))
    .map((name) => join(dirname(folder), name));
  const marks = others.flatMap((other) => {
    const mark = statSync(join(other, PUBLISHED), { throwIfNoEntry: false });
    return mark ? { other, time: mark.mtimeMs } : [];
  });
  const previous = marks.sort((a, b) => b.time - a.time)[0]?.other;
  const removals = others
    .filter((other) => other !== previous)
    .map((other) => rm(other, { recursive: true, force: true }));
  await Promise.allSettled([writeFile(join(folder, PUBLISHED), ''), ...removals]);
}
