import { statSync } from 'node:fs';
import { mkdtempDisposable } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { basename, join, resolve } from 'node:path';
import { parse, stringify } from 'yaml';
import { loadFile } from '../build/files/load-file.js';
import { readProject } from '../build/prepare-project.js';
import { inTrial } from '../build/trials/trial.js';
import { MetricubeError } from '../diagnostics/metricube-error.js';
import { suggest } from '../diagnostics/nearest-name.js';
import { locatedAt } from '../diagnostics/place.js';
import { FILE_SETTINGS, FORMATS, formatOf, seedName } from '../project/data-files.js';
import { yamlText } from '../project/yaml-text.js';
import { qualified } from '../sql/sql.js';
import type { InitOptions, InitReport } from './init-project.js';
import { asName } from './names.js';
import { type NewFile, writeNewFiles } from './new-files.js';
import { proposeFact } from './propose-fact.js';
import { type Survey, surveyTable } from './survey.js';

type Settings = NonNullable<InitOptions['settings']>;

/** A project that has a copy of one data file as its seed. */
export async function filesFromData(
  from: string,
  settings: Settings,
): Promise<Omit<InitReport, 'files'> & { files: NewFile[] }> {
  if (!statSync(from, { throwIfNoEntry: false })?.isFile())
    throw new MetricubeError('INVALID_ARGUMENT', `There is no file "${from}".`);
  // Spreadsheets save tab-separated text under this ending, which in seeds/ could also be a note.
  const written = basename(from).replace(/\.txt(?=(\.gz)?$)/i, '.csv');
  if (!formatOf(written))
    throw new MetricubeError(
      'INVALID_ARGUMENT',
      `The format of "${from}" cannot be told from its name.`,
      `Files can be ${[...FORMATS.keys()].join(', ')}.`,
    );
  const unknown = Object.keys(settings).find((key) => !FILE_SETTINGS.includes(key));
  if (unknown)
    throw new MetricubeError('INVALID_ARGUMENT', `Unknown setting "${unknown}".`, suggest(unknown, FILE_SETTINGS));

  const name = asName(seedName(written)) || 'data';
  const seed = `seeds/${name}${/\.\w+(\.gz|\.zst)?$/i.exec(written)?.[0].toLowerCase()}`;
  const config =
    Object.keys(settings).length > 0
      ? [{ path: 'seeds/seeds.yml', text: stringify({ seeds: [{ name, config: settings }] }) }]
      : [];
  const { survey, notes } = await surveyFile(resolve(from), [{ path: seed, text: '' }, ...config]);
  const { fact, metrics, remarks } = proposeFact(name, survey);
  const heading = [`A first fact and metrics, guessed from the names and values in ${seed}. Change them freely.`];
  return {
    files: [
      { path: seed, copyOf: from },
      ...config,
      { path: `metrics/${name}.yml`, text: yamlText([...heading, ...remarks], { facts: [fact.item], metrics }) },
    ],
    fact: {
      rowCount: survey.rowCount,
      anchorDate: fact.anchorDate,
      dimensions: fact.dimensions,
      metrics: metrics.map(({ keys }) => String(keys.name)),
    },
    notes: [...notes, ...remarks],
  };
}

/** Loads the file where it lies, with the settings of a project that only names it. */
async function surveyFile(path: string, files: readonly NewFile[]): Promise<{ survey: Survey; notes: string[] }> {
  await using folder = await mkdtempDisposable(join(tmpdir(), 'metricube-'));
  await writeNewFiles(folder.path, files);
  const read = readProject(folder.path, {});
  const survey = await inTrial(read, (workshop) =>
    workshop.database.session(async (session) => {
      const [seed] = read.project.relations;
      if (seed) workshop.problems.include(seed.mistakes);
      if (seed?.kind !== 'file') return undefined;
      const file = { ...seed, path: locatedAt(seed.place, path), howToSet };
      const made = await loadFile(workshop, session, file, true);
      return made && surveyTable(session, qualified(seed.stored));
    }),
  );
  return { survey: survey as Survey, notes: read.problems.notes };
}

function howToSet(settings: readonly string[]): string {
  const flags = settings
    .flatMap((it) => Object.entries(parse(it, { schema: 'failsafe' })))
    .map(([key, value]) => `${key}=${value}`);
  return `Add ${flags.map((flag) => `--set ${/^[\w=-]+$/.test(flag) ? flag : `'${flag.replaceAll("'", "'\\''")}'`}`).join(' or ')}.`;
}
