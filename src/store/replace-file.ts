import { constants, copyFile, link, mkdir, open, rename, rm, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';

/** Waits until the files would survive a power cut. */
export async function flush(paths: readonly string[]): Promise<void> {
  for (const path of paths) {
    await using file = await open(path, 'r+');
    await file.sync();
  }
}

/** The same for the names in a folder. Not every system lets one be opened. */
export async function flushFolder(path: string): Promise<void> {
  await using folder = await open(path).catch(() => undefined);
  await folder?.sync().catch(() => {});
}

/** One rename, so a reader sees the old file or the new one and nothing between. */
async function replace(path: string, write: (draft: string) => Promise<void>): Promise<void> {
  const draft = `${path}.draft`;
  await mkdir(dirname(path), { recursive: true });
  await rm(draft, { force: true });
  try {
    await write(draft);
    await flush([draft]);
    await rename(draft, path);
    await flushFolder(dirname(path));
  } finally {
    // A rename between two names of one file leaves both.
    await rm(draft, { force: true }).catch(() => {});
  }
}

export function replaceWithText(path: string, text: string | Uint8Array): Promise<void> {
  return replace(path, (draft) => writeFile(draft, text));
}

export function replaceWithCopy(path: string, source: string): Promise<void> {
  return replace(path, (draft) => copyFile(source, draft, constants.COPYFILE_FICLONE));
}

/** A second name for a file takes no room, but the two may be on different disks. */
export function replaceWithLink(path: string, source: string): Promise<void> {
  return replace(path, (draft) => link(source, draft).catch(() => copyFile(source, draft, constants.COPYFILE_FICLONE)));
}
