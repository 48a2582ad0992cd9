import type { Problems } from '../../diagnostics/problems.js';
import type { DataFile } from '../../project/relations.js';
import { identifier, qualified, sql } from '../../sql/sql.js';
import type { Session } from '../../warehouse/database.js';
import { SqlError } from '../../warehouse/sql-error.js';
import type { Made } from '../workshop.js';
import type { Cells } from './cells.js';
import { checkHeader, columnNames } from './column-names.js';
import { noteOnColumn } from './column-notes.js';
import { storeRows } from './rows/store-rows.js';
import { checkSums } from './rows/summed-rows.js';
import { declaredTypes } from './typing/declared-types.js';
import { readingOf } from './typing/spellings.js';

const MOST_NOTES = 5;

/** Gives each column of a file's cells the type that all its values fit. Undefined where a problem was reported. */
export async function loadText(
  problems: Problems,
  session: Session,
  file: DataFile,
  cells: Cells,
): Promise<Made | undefined> {
  const notes = [...cells.notes];
  try {
    return await loadCells(problems, session, file, cells, notes);
  } catch (error) {
    if (!(error instanceof SqlError && error.kind === 'Invalid Input' && cells.carefully)) throw error;
    return await loadText(problems, session, file, await cells.carefully());
  } finally {
    for (const note of notes) problems.note(undefined, `${file.path.text}: ${note}`);
  }
}

async function loadCells(
  problems: Problems,
  session: Session,
  file: DataFile,
  cells: Cells,
  notes: string[],
): Promise<Made | undefined> {
  const { options } = file;
  const [table, { names, ...named }] = [qualified(file.stored), columnNames(cells, options)];
  notes.push(...named.notes);
  const declared = await declaredTypes(problems, session, file, names);
  if (!declared) return undefined;
  const reading = readingOf(options);
  const stored = await storeRows(session, table, cells, { ...cells, ...reading, names, options, declared });
  notes.push(...stored.notes);
  if (!options.likeDbt) checkHeader(cells, stored.typings);

  const onColumns = stored.typings.flatMap(
    (typing, place) =>
      (!options.likeDbt && noteOnColumn(names[place] ?? '', typing, stored.examples.get(place) ?? [], reading)) || [],
  );
  const more = onColumns.length - MOST_NOTES;
  notes.push(
    ...onColumns.slice(0, MOST_NOTES),
    ...(more > 0 ? [`the like holds for ${more} more of its columns.`] : []),
  );

  for (const [place, typing] of stored.typings.entries()) {
    const name = names[place] ?? '';
    // Spreadsheets save the empty columns beside a table too.
    const isMargin =
      typing.kind === 'empty' && !cells.names[place]?.trim() && !options.likeDbt && options.headerLine !== 0;
    if (isMargin && (await session.count(sql`select count(${identifier(name)}) from ${table}`)) === 0)
      await session.run(sql`alter table ${table} drop column ${identifier(name)}`);
  }
  notes.push(...(await checkSums(session, table, options)));
  return { rowCount: await session.count(sql`select count(*) from ${table}`) };
}
