import { closeSync, createReadStream, createWriteStream, openSync, readSync } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { Duplex } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { createGunzip, createZstdDecompress } from 'node:zlib';
import type { DataFile } from '../../../project/relations.js';
import { COMPRESSED } from '../../../project/source-files.js';
import { sql } from '../../../sql/sql.js';
import { literalPath } from '../../../warehouse/file-readers.js';
import { DataProblem } from '../data-problem.js';
import { type FileSet, type FoundFile, fileSet, isRemote } from './file-set.js';
import { inFile } from './read-failure.js';

const CHUNK = 1 << 20;

function unpacking({ path }: FoundFile): Duplex[] {
  if (!COMPRESSED.test(path)) return [];
  return [(/\.gz$/i.test(path) ? createGunzip : createZstdDecompress)({ chunkSize: CHUNK })];
}

/** The same files unpacked and in UTF-8, as copies in `folder` if any of them needs that. */
export async function plainCopies(set: FileSet, { format, options }: DataFile, folder: string): Promise<FileSet> {
  const encoding = format === 'parquet' || format === 'xlsx' ? undefined : options.encoding;
  if (set.files.some(isRemote)) {
    const needs = format === 'xlsx' ? 'A workbook' : encoding && 'A file with an "encoding"';
    if (needs) throw new DataProblem({ line: 1 }, `${needs} must be on this machine.`);
    return set;
  }
  // The engine unpacks a log as well as we can, but takes no array of JSON after a byte-order mark.
  const needsCopy = ({ path }: FoundFile): boolean =>
    (format !== 'lines' && COMPRESSED.test(path)) || (format === 'json' && startsWithMark(path));
  if (!encoding && !set.files.some(needsCopy)) return set;

  async function copy(file: FoundFile, index: number): Promise<FoundFile> {
    const partitions = [...file.partitions].map(([key, value]) => `${key}=${encodeURIComponent(value ?? 'NULL')}`);
    const path = join(folder, ...partitions, String(index));
    await mkdir(join(path, '..'), { recursive: true });
    const steps = [...unpacking(file), ...(encoding || format === 'json' ? [decoding(encoding ?? 'utf-8')] : [])];
    await inFile(
      file,
      pipeline([createReadStream(file.path, { highWaterMark: CHUNK }), ...steps, createWriteStream(path)]),
    );
    return { ...file, path };
  }
  const copies: [FoundFile, ...FoundFile[]] = [await copy(set.files[0], 0)];
  for (const file of set.files.slice(1)) copies.push(await copy(file, copies.length));
  return fileSet(copies, sql`[${copies.map(({ path }) => literalPath(path))}]`);
}

function startsWithMark(path: string): boolean {
  const [file, start] = [openSync(path, 'r'), Buffer.alloc(3)];
  try {
    return readSync(file, start) > 0 && start.toString() === '\ufeff';
  } finally {
    closeSync(file);
  }
}

export function decoding(encoding: string): Duplex {
  return Duplex.from(async function* (chunks: AsyncIterable<Buffer>) {
    const decoder = new TextDecoder(encoding, { fatal: true });
    for await (const chunk of chunks) yield decoder.decode(chunk, { stream: true });
    yield decoder.decode();
  });
}
