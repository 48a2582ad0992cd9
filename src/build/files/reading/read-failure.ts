import { isUtf8 } from 'node:buffer';
import { describeReadFailure } from '../../../project/source-files.js';
import { DataProblem, linesOf } from '../data-problem.js';
import type { FoundFile } from './file-set.js';

export function notUtf8(line: number, likely: string): DataProblem {
  return new DataProblem({ line }, 'This line is not UTF-8 text.', {
    hint: 'Save the file as UTF-8, or name its encoding, which may be another than this.',
    settings: [`encoding: ${likely}`],
  });
}

/** Whatever goes wrong in reading one file becomes a problem of that file. */
export function inFile<Result>(file: FoundFile, work: Promise<Result>): Promise<Result> {
  return work.catch(async (error) => {
    throw Object.assign(error instanceof DataProblem ? error : await explain(file, error), { path: file.path });
  });
}

async function explain({ path }: FoundFile, error: NodeJS.ErrnoException): Promise<DataProblem> {
  if (/^(Z|ZSTD)_/.test(error.code ?? ''))
    return new DataProblem({ line: 0 }, `The file cannot be unpacked: ${error.message}.`);
  if (error.code !== 'ERR_ENCODING_INVALID_ENCODED_DATA')
    return new DataProblem({ line: 0 }, describeReadFailure(error));
  if (!error.message.endsWith('utf-8')) return new DataProblem({ line: 0 }, `${error.message}.`);
  let line = 0;
  // Latin-1 carries each byte through as it is.
  for await (const text of linesOf(path, 'latin1')) {
    line++;
    if (!isUtf8(Buffer.from(text, 'latin1')))
      return notUtf8(line, text.startsWith('\xff\xfe') ? 'utf-16le' : 'windows-1252');
  }
  return notUtf8(line, 'windows-1252');
}
