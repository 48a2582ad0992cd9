import { existsSync } from 'node:fs';
import type { DataFile } from '../../project/relations.js';
import { named } from '../../sql/select.js';
import { identifier, qualified, raw, type Sql, sql } from '../../sql/sql.js';
import type { Session } from '../../warehouse/database.js';
import type { Made, Workshop } from '../workshop.js';
import { CELLS, type Cells, cell, cellStore } from './cells.js';
import { csvCells } from './csv-cells.js';
import { readCsvShape } from './csv-shape.js';
import { DataProblem } from './data-problem.js';
import { castWithoutLoss, declaredTypes } from './declared-types.js';
import type { FileSet } from './file-set.js';
import { jsonCells } from './json-cells.js';
import { readingOf } from './spellings.js';
import { typeColumns } from './type-columns.js';

/** Reads CSV or JSON as text, and gives each column the type that all its values fit. */
export async function loadText(
  workshop: Workshop,
  session: Session,
  file: DataFile,
  files: FileSet,
): Promise<Made | undefined> {
  const cells = await readCells(session, file, files);
  for (const note of cells.notes) workshop.problems.note(undefined, `${file.path.text}: ${note}`);
  const names = file.options.likeDbt === 'source' ? engineNames(cells) : columnNames(cells);

  const declared = await declaredTypes(workshop, file, names);
  if (!declared) return undefined;
  const owner =
    file.resource === 'source' ? `source table "${file.shortName}"` : `seed "${file.name}" in a YAML file in seeds/`;
  const text = { ...cells, ...readingOf(file.options), names, settingsPlace: `in the config of ${owner}` };
  const typed = await typeColumns(
    session,
    text,
    [...names.keys()].filter((place) => declared.get(place)?.family !== 'text'),
  );
  const columns: Sql[] = [];
  for (const [place, name] of names.entries()) {
    const [type, value] = [declared.get(place), typed.get(place) ?? cell(place)];
    columns.push(named(type ? await castWithoutLoss(session, text, name, place, value, type) : value, name));
  }
  return {
    rowCount: await session.run(sql`create table ${qualified(file.stored)} as select ${columns} from ${CELLS}`),
  };
}

async function readCells(session: Session, { format, isPlain, options }: DataFile, files: FileSet): Promise<Cells> {
  const [first] = files.paths;
  const store = cellStore(session, !options.likeDbt);
  const asText = raw('hive_types_autocast = false');
  if (format === 'json') {
    const objects = files.read('read_json_objects', [raw("format = 'auto'"), asText]);
    return jsonCells(session, store, objects, isPlain ? first : undefined, files.partitions);
  }
  if (isPlain) return csvCells(store, first, options.delimiter);

  const canPeek = existsSync(first) && !/\.(gz|zst)$/i.test(first);
  const delimiter = canPeek
    ? (await readCsvShape(first, options.delimiter)).delimiter
    : (options.delimiter ?? (/\.tsv\b/i.test(first) ? '\t' : ','));
  // Only the headers are left to the engine, whose other guesses can drop rows.
  const fixed = sql`delim = ${delimiter}, quote = '"', escape = '"', comment = '', skip = 0, header = true, nullstr = '\\N'`;
  const rows = files.read('read_csv', [fixed, raw('all_varchar = true, union_by_name = true'), asText]);
  const names = (await session.describe(sql`from ${rows}`)).map(({ name }) => name);
  await store(
    names.map((name) => identifier(name)),
    rows,
  );
  return { names, pointIsDecimal: delimiter === ',', notes: [] };
}

function columnNames({ names }: Cells): string[] {
  const filled = names.map((name, index) => name.normalize() || `column${index + 1}`);
  const seen = new Set<string>();
  for (const name of filled) {
    if (seen.has(name.toLowerCase())) throw new DataProblem({ value: name }, `There are two columns named "${name}".`);
    seen.add(name.toLowerCase());
  }
  return filled;
}

/** A dbt project's models know a source's empty and repeated headers by the names that the engine gives them. */
function engineNames({ names }: Cells): string[] {
  const seen = new Set<string>();
  return names.map((written, index) => {
    const stem = written.normalize() || `column${String(index).padStart(String(names.length - 1).length, '0')}`;
    let name = stem;
    for (let repeat = 1; seen.has(name.toLowerCase()); repeat++) name = `${stem}_${repeat}`;
    seen.add(name.toLowerCase());
    return name;
  });
}
