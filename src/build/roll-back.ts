import { existsSync } from 'node:fs';
import { MetricubeError } from '../diagnostics/metricube-error.js';
import { suggest } from '../diagnostics/nearest-name.js';
import { sql } from '../sql/sql.js';
import { type KeptBuild, keptBuilds, listAsKept } from '../store/kept-builds.js';
import { type Manifest, openCube, rowFilesOf } from '../store/manifest.js';
import { buildPath, cubeIn, cubePath } from '../store/paths.js';
import { Database } from '../warehouse/database.js';
import { readParquet } from '../warehouse/file-readers.js';
import { asSqlError } from '../warehouse/sql-error.js';
import { withBuildLock } from './build-lock.js';
import { keepModels } from './last-models.js';
import { publish } from './publish.js';

export interface ListedBuild extends KeptBuild {
  readonly isPublished: boolean;
}

export interface RollbackOptions {
  /** The id of a kept build. By default, the one that was published before the current one. */
  readonly to?: string | undefined;
  /** Whether the history of incremental models and snapshots returns too, and forgets what came since. */
  readonly withHistory?: boolean | undefined;
}

async function manifestOf(cube: string): Promise<Manifest> {
  const { database, manifest } = await openCube(cube);
  await database.close();
  return manifest;
}

/** Opens all the files of a build, and gives the path of its models. */
export async function checkBuild(folder: string): Promise<string> {
  const manifest = await manifestOf(cubeIn(folder));
  const [models, ...copies] = rowFilesOf(manifest, folder);
  try {
    const database = await Database.open(models, { readOnly: true });
    await Promise.all(copies.map((path) => database.describe(sql`from ${readParquet(path)}`))).finally(() =>
      database.close(),
    );
    return models;
  } catch (error) {
    asSqlError(error);
    throw new MetricubeError('UNREADABLE_BUILD', `The rows of build ${manifest.id} are damaged or missing.`);
  }
}

export async function listBuilds(directory: string): Promise<ListedBuild[]> {
  // A damaged build is a reason to roll back, and must not stand in the way.
  const published = await manifestOf(cubePath(directory)).catch(() => undefined);
  return keptBuilds(directory).map((build) => ({ ...build, isPublished: build.id === published?.id }));
}

export async function rollBack(directory: string, { to, withHistory }: RollbackOptions): Promise<KeptBuild> {
  if (!existsSync(cubePath(directory)) && keptBuilds(directory).length === 0)
    throw new MetricubeError('NO_BUILD', 'The project has not been built.');
  return withBuildLock(directory, async () => {
    const listed = await listBuilds(directory);
    const current = listed.find(({ isPublished }) => isPublished) ?? listed[0];
    const wanted = listed.find(({ id, builtAt }) => (to ? id === to : current && builtAt < current.builtAt));
    if (!wanted) {
      const ids = listed.map(({ id }) => id);
      throw to
        ? new MetricubeError('INVALID_ARGUMENT', `No kept build has the id "${to}".`, suggest(to, ids))
        : new MetricubeError('NO_BUILD', 'No earlier build is kept.', '"metricube builds" lists what there is.');
    }
    const models = await checkBuild(buildPath(directory, wanted.id));
    if (withHistory && !wanted.hasHistory)
      throw new MetricubeError('INVALID_ARGUMENT', `The build ${wanted.id} has no history to return to.`);

    const rank = ({ id }: KeptBuild): number => (id === wanted.id ? 0 : id === current?.id ? 2 : 1);
    const isReturnedTo = listed.some(({ builtAt }) => builtAt > wanted.builtAt);
    const reordered = keptBuilds(directory)
      .sort((a, b) => rank(a) - rank(b))
      .map((it) => (it.id === wanted.id ? { ...it, isReturnedTo } : it));
    await listAsKept(directory, reordered);
    if (withHistory) await keepModels(directory, wanted, models);
    await publish(directory, wanted.id);
    return reordered[0] as KeptBuild;
  });
}
