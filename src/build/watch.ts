import { once } from 'node:events';
import { relative, resolve } from 'node:path';
import { watch } from 'chokidar';
import { MetricubeError } from '../diagnostics/metricube-error.js';
import { Problems } from '../diagnostics/problems.js';
import { DBT_PROJECT } from '../project/dbt/dbt-project.js';
import type { ProjectOptions } from '../project/dbt/set-up.js';
import { loadProject, SETTINGS_FILES } from '../project/load-project.js';

const QUIET_MILLISECONDS = 100;

/** Calls `run` at once, and again whenever files that the project reads have changed, until `signal` is aborted. */
export async function watchProject(
  directory: string,
  options: ProjectOptions,
  run: () => Promise<readonly string[]>,
  signal: AbortSignal,
): Promise<void> {
  let [inputs, outputs]: [readonly string[], readonly string[]] = [[], []];
  const isWithin = (folder: string, path: string): boolean => !relative(folder, path).startsWith('..');
  const changed = new Set<string>();
  let wake = (): void => {};
  signal.addEventListener('abort', () => wake());

  let watcher: ReturnType<typeof watch> | undefined;
  while (!signal.aborted) {
    const wanted = inputsOf(directory, options, inputs);
    if (!watcher || wanted.join() !== inputs.join()) {
      inputs = wanted;
      const isIgnored = (path: string): boolean =>
        /[\\/]\.(?!dbtignore$)[^\\/]*$/.test(path.slice(directory.length)) ||
        !inputs.some((input) => isWithin(input, path) || isWithin(path, input));
      const next = watch([directory, ...inputs.filter((input) => !isWithin(directory, input))], {
        ignoreInitial: true,
        ignored: isIgnored,
      });
      next.on('all', (_, path) => {
        changed.add(path);
        wake();
      });
      await once(next, 'ready');
      await watcher?.close();
      watcher = next;
    }
    changed.clear();
    outputs = [...new Set([...outputs, ...(await run())])];
    const hasNews = (): boolean =>
      signal.aborted ||
      [...changed].some((path) => !outputs.some((output) => isWithin(output, path) || isWithin(path, output)));
    while (!hasNews())
      await new Promise<void>((resolved) => {
        wake = resolved;
      });
    // An editor or a checkout writes several files in a row.
    await new Promise((resolved) => setTimeout(resolved, QUIET_MILLISECONDS));
  }
  await watcher?.close();
}

/** While the project cannot be read, those that it had before. */
function inputsOf(directory: string, options: ProjectOptions, before: readonly string[]): string[] {
  const usual = [DBT_PROJECT, 'profiles.yml', '.dbtignore', ...SETTINGS_FILES, 'seeds', 'models', 'metrics'];
  try {
    const { setUp, relations, metricsFolder } = loadProject(directory, options, new Problems());
    const { docs, ...folders } = setUp.folders;
    // Of a pattern, the folder before its first wildcard.
    const sources = relations.flatMap((it) =>
      it.kind === 'file' && it.resource === 'source' && !it.path.text.includes('://')
        ? it.path.text.replace(/[^/]*[*?[].*/s, '') || []
        : [],
    );
    const paths = [
      ...usual,
      metricsFolder,
      ...Object.values(folders).flat(),
      ...sources,
      setUp.profile.place?.file.path ?? [],
    ].flat();
    return [...new Set(paths.map((path) => resolve(directory, path)))];
  } catch (error) {
    if (!(error instanceof MetricubeError)) throw error;
    return before.length > 0 ? [...before] : usual.map((path) => resolve(directory, path));
  }
}
