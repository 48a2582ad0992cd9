import type { DataFile } from '../../project/relations.js';
import { named } from '../../sql/select.js';
import { qualified, raw, type Sql, sql } from '../../sql/sql.js';
import type { Session } from '../../warehouse/database.js';
import type { Made, Workshop } from '../workshop.js';
import { CELLS, type Cells, cell, cellStore } from './cells.js';
import { csvSetCells } from './csv-set.js';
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

  const declared = await declaredTypes(workshop, session, file, names);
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

function readCells(session: Session, { format, isPlain, options }: DataFile, files: FileSet): Promise<Cells> {
  const store = cellStore(session, !options.likeDbt);
  if (format === 'csv') return csvSetCells(session, store, files, options.delimiter);
  const objects = files.read('read_json_objects', [raw("format = 'auto', hive_types_autocast = false")]);
  return jsonCells(session, store, objects, isPlain ? files.paths[0] : undefined, files.partitions);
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
