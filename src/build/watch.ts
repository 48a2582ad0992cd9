import { once } from 'node:events';
import { relative, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { type FSWatcher, watch } from 'chokidar';
import { MetricubeError } from '../diagnostics/metricube-error.js';
import { Problems } from '../diagnostics/problems.js';
import { DBT_PROJECT } from '../project/dbt/dbt-project.js';
import type { ProjectOptions } from '../project/dbt/set-up.js';
import { loadProject } from '../project/load-project.js';
import { SETTINGS_FILES } from '../project/settings.js';

/** An editor or a checkout writes several files in a row. */
const QUIET_MILLISECONDS = 100;
const NEVER_READ = /^(target|node_modules)([\\/]|$)|(^|[\\/])\.(?!dbtignore$|\.)[^\\/]+$/;

function overlap(a: string, b: string): boolean {
  return !relative(a, b).startsWith('..') || !relative(b, a).startsWith('..');
}

/**
 * Calls `run` at once, and again whenever files that the project reads have changed, until `signal` is aborted.
 * `run` gives the paths that it wrote.
 */
export async function watchProject(
  directory: string,
  options: ProjectOptions,
  run: () => Promise<readonly string[]>,
  signal: AbortSignal,
): Promise<void> {
  const [changed, outputs] = [new Set<string>(), new Set<string>()];
  let inputs: readonly string[] = [];
  let watcher: FSWatcher | undefined;
  const hasNews = (): boolean => [...changed].some((path) => ![...outputs].some((output) => overlap(output, path)));
  try {
    while (!signal.aborted) {
      const wanted = inputsOf(directory, options) ?? (watcher ? inputs : usualInputs(directory));
      if (!watcher || wanted.join() !== inputs.join()) {
        await watcher?.close();
        inputs = wanted;
        const ignored = (path: string): boolean =>
          NEVER_READ.test(relative(directory, path)) || !wanted.some((input) => overlap(input, path));
        watcher = watch([directory, ...wanted.filter((input) => !overlap(directory, input))], {
          ignoreInitial: true,
          ignored,
        });
        await once(
          watcher.on('all', (_, path) => changed.add(path)),
          'ready',
        );
      }
      changed.clear();
      for (const path of await run()) outputs.add(path);
      while (!hasNews()) await once(watcher, 'all', { signal });
      await sleep(QUIET_MILLISECONDS);
    }
  } catch (error) {
    if (!signal.aborted) throw error;
  } finally {
    await watcher?.close();
  }
}

function usualInputs(directory: string): string[] {
  return [DBT_PROJECT, 'profiles.yml', '.dbtignore', ...SETTINGS_FILES, 'seeds', 'models', 'metrics'].map((path) =>
    resolve(directory, path),
  );
}

/** Undefined while the project cannot be read. */
function inputsOf(directory: string, options: ProjectOptions): string[] | undefined {
  try {
    const { setUp, relations, metricsFolder } = loadProject(directory, options, new Problems());
    const { place, file, attachments } = setUp.profile;
    const data = [
      ...relations.flatMap((it) =>
        it.kind === 'file' && it.resource === 'source'
          ? it.path.text
          : it.kind === 'outside'
            ? (it.attachment?.path ?? [])
            : [],
      ),
      ...attachments.map(({ path }) => path),
    ];
    // Of a pattern, the folder before its first wildcard.
    const local = data.filter((path) => !path.includes('://')).map((path) => path.replace(/[^/]*[*?[].*/s, ''));
    const paths = [
      metricsFolder,
      ...Object.values(setUp.folders),
      place?.file.path ?? [],
      file?.text ?? [],
      local,
    ].flat();
    return [...new Set([...usualInputs(directory), ...paths.map((path) => resolve(directory, path))])];
  } catch (error) {
    if (error instanceof MetricubeError) return undefined;
    throw error;
  }
}
