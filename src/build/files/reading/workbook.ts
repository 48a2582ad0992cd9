import { readFile } from 'node:fs/promises';
import { strFromU8, strToU8, type Unzipped, unzipSync, zipSync } from 'fflate';
import readSheets, { readSheet, SheetNotFoundError } from 'read-excel-file/node';
import { suggest } from '../../../diagnostics/nearest-name.js';
import { yamlScalar } from '../../../project/data-files.js';
import { DataProblem } from '../data-problem.js';

/** A fraction that was stored as a number. */
export class Fraction {
  readonly text: string;

  constructor(text: string) {
    this.text = text;
  }
}

export interface Sheet {
  readonly rows: readonly (readonly (string | Fraction)[])[];
  readonly notes: readonly string[];
}

const MOST_MEGABYTES = 500;
const MOST_CELLS = 20_000_000;
const DAY = 86_400_000;
const DAY_ZERO = { usual: Date.UTC(1899, 11, 30), oldMac: Date.UTC(1904, 0, 1) };
const WHOLE_FILE = { line: 0 };

/** The cells of a workbook's sheet as text: of the named one, or else of the only one that holds a table. */
export async function readWorkbook(path: string, name: string | undefined): Promise<Sheet> {
  const bytes = await readFile(path);
  try {
    const [{ workbook, dayZero }, options] = [mended(bytes), { trim: false, parseNumber }];
    if (name !== undefined) return { rows: asText(await readSheet(workbook, name, options), dayZero), notes: [] };
    const sheets = (await readSheets(workbook, options)).filter(({ data }) => data.length > 0);
    const tables = sheets.filter(({ data }) => data.some((row) => row.filter((it) => it !== null).length > 1));
    const [chosen, other] = tables.length > 0 ? tables : sheets;
    if (other) {
      const settings = sheets.map(({ sheet }) => `sheet: ${yamlScalar(sheet)}`);
      throw new DataProblem(WHOLE_FILE, 'The workbook has several sheets with data.', { settings });
    }
    const notes = sheets.length > 1 ? [`only the sheet "${chosen?.sheet}" holds a table, and was read.`] : [];
    return { rows: asText(chosen?.data ?? [], dayZero), notes };
  } catch (error) {
    if (error instanceof DataProblem) throw error;
    if (error instanceof SheetNotFoundError)
      throw new DataProblem(WHOLE_FILE, `The workbook has no sheet "${name}".`, {
        hint: suggest(name ?? '', (error as SheetNotFoundError & { sheets: string[] }).sheets),
      });
    const hint = 'Save it again as .xlsx, without a password.';
    throw new DataProblem(WHOLE_FILE, `This is no workbook that can be read: ${(error as Error).message}.`, { hint });
  }
}

function mended(bytes: Buffer): { workbook: Buffer; dayZero: number } {
  let size = 0;
  const parts: Unzipped = unzipSync(bytes, {
    filter({ name, originalSize }) {
      if (!/\.(xml|rels)$/.test(name)) return false;
      size += originalSize;
      if (size > MOST_MEGABYTES * 1e6) throw tooLarge(`${MOST_MEGABYTES} MB when unpacked`);
      return true;
    },
  });
  const settings = strFromU8(parts['xl/workbook.xml'] ?? new Uint8Array());
  const isSet = (name: string): boolean => new RegExp(`${name}="(1|true)"`).test(settings);
  for (const [name, part] of Object.entries(parts))
    if (/worksheets\/[^/]+\.xml$/.test(name))
      parts[name] = strToU8(mendedSheet(strFromU8(part), isSet('fullCalcOnLoad')));
  return {
    workbook: Buffer.from(zipSync(parts, { level: 0 })),
    dayZero: DAY_ZERO[isSet('date1904') ? 'oldMac' : 'usual'],
  };
}

/**
 * The library reads an error such as #REF!, and a formula that was never calculated, as an empty cell, and an ISO
 * date in the machine's time zone. They are all made text. It also fills out every row in memory.
 */
function mendedSheet(xml: string, awaitsCalculation: boolean): string {
  let [height, width] = [0, 0];
  for (const [, letters = '', row] of xml.matchAll(/<(?:\w+:)?c [^>]*?\br="([A-Z]+)(\d+)"[^>]*(?<!\/)>/g)) {
    height = Math.max(height, Number(row));
    width = Math.max(
      width,
      [...letters].reduce((sum, letter) => sum * 26 + letter.charCodeAt(0) - 64, 0),
    );
  }
  if (height * width > MOST_CELLS) throw tooLarge(`${MOST_CELLS / 1e6} million cells in a sheet, with the empty ones`);
  // Programs that cannot calculate give every formula the value 0.
  const isAllZero = awaitsCalculation && !/<\/f><v>(?!0<)[^<]/.test(xml);
  return (isAllZero ? xml.replaceAll('</f><v>0</v>', '</f>') : xml)
    .replace(/(<(?:\w+:)?c [^>]*\bt=")[ed]"/g, '$1str"')
    .replace(/<c ([^>]*)><f\b[^>]*(?:\/>|>[^<]*<\/f>)(<v\s*\/>|<v><\/v>)?<\/c>/g, (whole, attributes: string, empty) =>
      empty && attributes.includes('t="str"')
        ? whole
        : `<c ${/\br="\w+"/.exec(attributes)} t="str"><v>#NOT CALCULATED</v></c>`,
    );
}

function tooLarge(limit: string): DataProblem {
  return new DataProblem(WHOLE_FILE, `The workbook is over the limit of ${limit}.`, { hint: 'Save the sheet as CSV.' });
}

/** A spreadsheet has 15 digits, and writes 19.99 as 19.989999999999998. */
function parseNumber(written: string): string | Fraction {
  if (/^-?\d+$/.test(written)) return written;
  const text = String(Number(Number(written).toPrecision(15)));
  return text.includes('.') ? new Fraction(text) : text;
}

function asText(rows: readonly (readonly unknown[])[], dayZero: number): Sheet['rows'] {
  return rows.map((row) =>
    row.map((it) => (it instanceof Date ? dateText(it, dayZero) : it instanceof Fraction ? it : String(it ?? ''))),
  );
}

/** A time of day or a duration is stored as a date soon after day zero. */
function dateText(date: Date, dayZero: number): string {
  // The library cuts 14:30 to 14:29:59.999.
  const time = (date.getTime() + 1) % 1000 === 0 ? date.getTime() + 1 : date.getTime();
  const text = new Date(time)
    .toISOString()
    .replace('T', ' ')
    .replace(/(\.000)?Z/, '');
  if (time < dayZero || time >= dayZero + 60 * DAY) return text.replace(/ 00:00:00$/, '');
  return `${String(Math.floor((time - dayZero) / 3_600_000)).padStart(2, '0')}${text.slice(13)}`;
}
