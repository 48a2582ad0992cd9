import { InvalidArgumentError } from 'commander';
import type { InitOptions, Metricube } from '../index.js';
import { counted, printNotes } from './progress.js';

type Settings = Record<string, string | string[] | Record<string, string>>;

/** Collects `--set NAME=VALUE`. A name that repeats makes a list, and `column_types.zip=varchar` a map. */
export function collectSetting(text: string, settings: Settings = {}): Settings {
  const [, name, key, value] = /^(\w+)(?:\.([^=]+))?=(.*)$/s.exec(text) ?? [];
  if (name === undefined || value === undefined)
    throw new InvalidArgumentError('Write NAME=VALUE, as in date_order=day_first.');
  const before = Object.hasOwn(settings, name) ? settings[name] : undefined;
  if (key) return { ...settings, [name]: { ...(before as object), [key]: value } };
  return { ...settings, [name]: before === undefined ? value : [before as string | string[], value].flat() };
}

/** `folder` is the project's, as it was typed. */
export async function runInit(project: Metricube, folder: string, options: InitOptions): Promise<void> {
  const { files, fact, notes } = await project.init(options);
  printNotes(notes);
  const quoted = /^[\w./-]+$/.test(folder) ? folder : `'${folder.replaceAll("'", "'\\''")}'`;
  const where = folder === '.' ? '' : ` --project ${quoted}`;
  const found = fact && [
    `Read ${counted(fact.rowCount, 'row')}, dated by ${fact.anchorDate}.`,
    `Dimensions: ${fact.dimensions.join(', ') || 'none'}`,
    `Metrics: ${fact.metrics.join(', ')}`,
  ];
  const lines = [
    ...(found ?? []),
    `Wrote ${counted(files.length, 'file')} to ${folder}. The definitions are in metrics/.`,
  ];
  // Headers come from a file, and must not be able to steer the terminal.
  console.log(
    `${lines.map((line) => line.replace(/\p{Cc}/gu, ' ')).join('\n')}\n\nBuild and serve it with:\n  metricube serve${where}`,
  );
}
