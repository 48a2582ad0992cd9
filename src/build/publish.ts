import { open, readdir, rename, rm } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';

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

/** Earlier and abandoned builds. One that cannot be removed now is tried again by the next build. */
export async function removeOtherBuilds(folder: string): Promise<void> {
  const others = (await readdir(dirname(folder))).filter((name) => name !== basename(folder));
  await Promise.allSettled(others.map((name) => rm(join(dirname(folder), name), { recursive: true, force: true })));
}
