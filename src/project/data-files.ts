import { basename, extname } from 'node:path';
import { describePlace, type Place } from '../diagnostics/place.js';
import type { Problems } from '../diagnostics/problems.js';
import type { Config } from './dbt/config.js';
import type { DataFile, FileOptions } from './relations.js';
import { COMPRESSED, stemOf } from './source-files.js';

export const FORMATS = new Map<string, DataFile['format']>([
  ['.csv', 'csv'],
  ['.tsv', 'csv'],
  ['.json', 'json'],
  ['.jsonl', 'json'],
  ['.ndjson', 'json'],
  ['.parquet', 'parquet'],
  ['.xlsx', 'xlsx'],
  ['.xlsm', 'xlsx'],
]);

export const FILE_SETTINGS = [
  'encoding',
  'sheet',
  'records',
  'delimiter',
  'quotes',
  'header_line',
  'ragged_rows',
  'total_rows',
  'skip_rows',
  'null_values',
  'decimal_mark',
  'date_order',
  'first_year',
  'column_types',
];

export function formatOf(path: string): DataFile['format'] | undefined {
  return FORMATS.get(extname(path.replace(COMPRESSED, '')).toLowerCase());
}

/** `sales.csv.gz` is the seed `sales`. */
export function seedName(path: string): string {
  return stemOf(basename(path).replace(COMPRESSED, ''));
}

/** `entry` is where the YAML already speaks of the file. */
export function howToSet(name: string, entry: Place | undefined, folder = 'seeds'): DataFile['howToSet'] {
  return (settings) => {
    const choice = settings.map((it) => `"${it}"`).join(' or ');
    if (entry) return `Set ${choice} in the "config" of "${name}", at ${describePlace(entry)}.`;
    const line = `seeds: [{ name: ${yamlScalar(name)}, config: { ${settings[0]} } }]`;
    return `Set ${choice}, with a line like this in a YAML file in ${folder}/:\n  ${line}`;
  };
}

export function yamlScalar(text: string): string {
  return /^[a-z]\w*( \w+)*$/i.test(text) ? text : `'${text.replaceAll("'", "''")}'`;
}

export function readFileOptions(config: Config, mistakes: Problems, likeDbt: FileOptions['likeDbt']): FileOptions {
  function wholeNumber(name: string, least: number, most: number): number | undefined {
    const given = config.text(name);
    if (!given) return undefined;
    const value = /^\d+$/.test(given.text) ? Number(given.text) : Number.NaN;
    if (value >= least && value <= most) return value;
    return mistakes.add(given.placeOf(), `"${name}" must be a whole number from ${least} to ${most}.`);
  }
  const texts = (name: string): string[] => config.texts(name).map(({ text }) => text.trim());
  return {
    encoding: readEncoding(config, mistakes),
    sheet: config.text('sheet')?.text,
    records: config.text('records')?.text,
    delimiter: readDelimiter(config, mistakes),
    quotes: config.flag('quotes'),
    headerLine: wholeNumber('header_line', 0, 1000),
    raggedRows: config.choice('ragged_rows', ['fill', 'skip']),
    totalRows: config.choice('total_rows', ['keep', 'skip']) ?? (likeDbt && 'keep'),
    skipRows: texts('skip_rows'),
    nullValues: texts('null_values'),
    decimalMark: config.choice('decimal_mark', ['point', 'comma']),
    dateOrder: config.choice('date_order', ['day_first', 'month_first', 'year_first']),
    firstYear: wholeNumber('first_year', 1800, 2100),
    columnTypes: config.entries('column_types').map(({ key, value }) => ({ column: key, type: value })),
    likeDbt,
  };
}

/** Undefined for UTF-8, which needs no converting. */
function readEncoding(config: Config, mistakes: Problems): string | undefined {
  const given = config.text('encoding');
  if (!given) return undefined;
  try {
    const { encoding } = new TextDecoder(given.text);
    return encoding === 'utf-8' ? undefined : encoding;
  } catch {
    const hint = 'Write its name as on the web, such as windows-1252, utf-16le, shift_jis or gbk.';
    return mistakes.add(given.placeOf(), `Unknown encoding "${given.text}".`, hint);
  }
}

function readDelimiter(config: Config, mistakes: Problems): string | undefined {
  const given = config.text('delimiter');
  // Only in double quotes does YAML itself make a tab of this.
  const delimiter = given?.text.replace('\\t', '\t');
  if (!given || (/^[^"\r\n]+$/.test(given.text) && Buffer.byteLength(given.text) <= 4)) return delimiter;
  return mistakes.add(given.placeOf(), 'A delimiter is one to four characters, and no quote or line break.');
}
