import { type Position, positionOf, startOfFile } from '../../diagnostics/place.js';
import type { DataFile } from '../../project/relations.js';
import { describeReadFailure } from '../../project/source-files.js';
import { asSqlError, SqlError } from '../../warehouse/sql-error.js';
import type { Workshop } from '../workshop.js';
import { DataProblem, locateInFile } from './data-problem.js';
import type { FoundFile } from './reading/file-set.js';
import { isRemote } from './reading/file-set.js';

/** Turns what stopped the loading of a file into a problem. `known` has its files and their copies, the latest first. */
export async function reportFailure(
  { problems, directory }: Workshop,
  file: DataFile,
  known: readonly (readonly FoundFile[])[],
  error: unknown,
): Promise<undefined> {
  const place = file.isPlain ? startOfFile(file.path.text) : file.path.placeOf();
  if (error instanceof DataProblem) {
    const suspects = error.path
      ? known
          .flat()
          .filter(({ path }) => path === error.path)
          .slice(0, 1)
      : (known[0] ?? []);
    const { hint, settings = [] } = error.remedy;
    const hints = [hint, settings.length > 0 && file.howToSet(settings)].filter(Boolean).join('\n');
    return problems.add((await locate(error, suspects)) ?? place, error.message, hints || undefined);
  }
  if (!(error instanceof SqlError)) return problems.add(place, describeReadFailure(error));
  const [message, hint] = asSqlError(error).parts;
  const named = known.flat().reduce((text, { path, name }) => text.replaceAll(path, name), message);
  return problems.add(place, named.replaceAll(`${directory}/`, ''), hint);
}

async function locate({ at, path }: DataProblem, files: readonly FoundFile[]): Promise<Position | undefined> {
  const isWholeFile = 'line' in at && at.line === 0;
  for (const it of isWholeFile ? [] : 'isLast' in at && at.isLast ? files.slice(-1) : files) {
    const found = !isRemote(it) && (await locateInFile(it.path, at));
    if (found) return { ...found, file: it.name };
  }
  return path && files[0] ? positionOf(startOfFile(files[0].name)) : undefined;
}
