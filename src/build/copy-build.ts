import { existsSync, readdirSync } from 'node:fs';
import { constants, cp, readFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { MetricubeError } from '../diagnostics/metricube-error.js';
import { settingsOf } from '../project/read-serving.js';
import { SETTINGS_FILES } from '../project/settings.js';
import { type KeptBuild, keptBuilds } from '../store/kept-builds.js';
import { buildPath } from '../store/paths.js';
import { replaceWithText } from '../store/replace-file.js';
import { withBuildLock } from './build-lock.js';
import { keepBuild, publish, removeOtherBuilds } from './publish.js';
import { checkBuild, listBuilds } from './roll-back.js';

const OF_A_COPY = /^(target|metricube\.ya?ml(\.draft)?|lost\+found|\..*)$/;

/** Publishes the project's build, with its settings, in a folder that can be served without the sources. */
export async function copyBuild(directory: string, copy: string): Promise<KeptBuild> {
  const { keepBuilds } = settingsOf(directory);
  const published = (await listBuilds(directory)).find(({ isPublished }) => isPublished);
  if (!published) throw new MetricubeError('NO_BUILD', 'There is no whole build to copy.', 'Run "metricube build".');
  const { isPublished: _, ...build } = published;
  const present = existsSync(copy) ? readdirSync(copy) : [];
  const stray = present.find(
    (it) => !OF_A_COPY.test(it) || (SETTINGS_FILES.includes(it) && !present.includes('target')),
  );
  if (stray || copy === directory) {
    const hint = 'Choose an empty folder, or one that an earlier copy made.';
    throw new MetricubeError('INVALID_ARGUMENT', `${copy} already holds ${stray ?? 'this project'}.`, hint);
  }

  return withBuildLock(copy, async () => {
    // The settings go first, so that the rules for a build are there before it is.
    const own = SETTINGS_FILES.find((name) => existsSync(join(directory, name)));
    const name = SETTINGS_FILES.find((it) => present.includes(it)) ?? own;
    if (own && name) await replaceWithText(join(copy, name), await readFile(join(directory, own)));
    if (!keptBuilds(copy).some(({ id }) => id === build.id)) {
      const folder = buildPath(copy, build.id);
      await rm(folder, { recursive: true, force: true });
      await cp(buildPath(directory, build.id), folder, { recursive: true, mode: constants.COPYFILE_FICLONE });
    }
    // A build in the project may have cleaned this one up meanwhile.
    await checkBuild(buildPath(copy, build.id));
    await keepBuild(copy, build);
    await publish(copy, build.id);
    await removeOtherBuilds(copy, keepBuilds);
    return build;
  });
}
