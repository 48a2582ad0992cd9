import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { FileOptions } from '../../../project/relations.js';
import { headerKey, sql } from '../../../sql/sql.js';
import { type Cells, cell } from '../cells.js';
import { type CsvFile, csvCells, readCsvFile } from './csv-cells.js';
import type { FoundFile } from './file-set.js';
import { inFile } from './read-failure.js';
import { csvLine } from './rewrite-rows.js';
import { Fraction, readWorkbook } from './workbook.js';

/** Stands for a line break in a cell, so that the lines of a copy are the rows of its sheet. No workbook can hold it. */
const BREAK = '\x01';

/** A sheet that was written as CSV. */
export interface SheetCopy extends FoundFile {
  readonly fractionPlaces: ReadonlySet<number>;
  readonly notes: readonly string[];
}

export async function copySheets(
  files: readonly FoundFile[],
  options: FileOptions,
  folder: string,
): Promise<SheetCopy[]> {
  const copies: SheetCopy[] = [];
  for (const file of files) copies.push(await copySheet(file, options, join(folder, `sheet ${copies.length}.csv`)));
  return copies;
}

async function copySheet(file: FoundFile, { sheet }: FileOptions, path: string): Promise<SheetCopy> {
  const { rows, notes } = await inFile(file, readWorkbook(file.path, sheet));
  const fractionPlaces = new Set<number>();
  const lines = rows.map((row) =>
    csvLine(
      row.map((value, place) => {
        if (value instanceof Fraction) fractionPlaces.add(place);
        return value instanceof Fraction ? value.text : value.replace(/\r\n?|\n/g, BREAK);
      }),
    ),
  );
  await writeFile(path, lines.join(''));
  return { ...file, path, fractionPlaces, notes };
}

/** Sheets have titles, totals and typed-in numbers as CSV files do, and are read in the same way. */
export async function workbookCells(
  copies: readonly SheetCopy[],
  options: FileOptions,
  folder: string,
): Promise<Cells> {
  const asCsv = { ...options, delimiter: ',', quotes: true };
  const files: CsvFile[] = [];
  const withFractions = new Set<string>();
  for (const copy of copies) {
    const file = await readCsvFile(copy, asCsv);
    files.push({ ...file, notes: [...copy.notes, ...file.notes] });
    for (const place of copy.fractionPlaces) withFractions.add(headerKey(file.shape.header.cells[place] ?? ''));
  }
  const { carefully: _, ...cells } = await csvCells(files, asCsv, folder);
  const restored = cells.names.map((_, place) => sql`replace(${cell(place)}, ${BREAK}, chr(10)) as ${cell(place)}`);
  return {
    ...cells,
    names: cells.names.map((name) => name.replaceAll(BREAK, '\n')),
    rows: sql`(select ${restored} from ${cells.rows})`,
    likelyMark: undefined,
    storedFractions: new Set(
      [...cells.names.keys()].filter((place) => withFractions.has(headerKey(cells.names[place] ?? ''))),
    ),
  };
}
