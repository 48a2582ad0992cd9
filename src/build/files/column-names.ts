import type { FileOptions } from '../../project/relations.js';
import { type Cells, MOST_COLUMNS } from './cells.js';
import { DataProblem, quotedValue } from './data-problem.js';
import type { Typing } from './typing/column-typing.js';
import { hasShape } from './typing/spelling.js';

/** The names of a file's columns, and notes on those that had to change. */
export function columnNames(cells: Cells, { likeDbt }: FileOptions): { names: string[]; notes: string[] } {
  const line = cells.guessedHeaderLine ?? 1;
  if (cells.names.length > MOST_COLUMNS) throw new DataProblem({ line }, `The file has over ${MOST_COLUMNS} columns.`);
  const written = cells.names.map((name) => (likeDbt ? name : name.replace(/\s+/g, ' ')).trim().normalize());
  if (likeDbt === 'source') return { names: engineNames(written), notes: [] };
  const filled = written.map((name, place) => name || `column${place + 1}`);
  const keys = filled.map((name) => name.toLowerCase());
  const taken = new Set(keys);
  // None of them keeps the name, so SQL that uses it must say which one it means.
  const names = filled.map((name, place) => {
    if (keys.indexOf(keys[place] ?? '') === keys.lastIndexOf(keys[place] ?? '')) return name;
    let number = 1;
    while (taken.has(`${name}_${number}`.toLowerCase())) number++;
    taken.add(`${name}_${number}`.toLowerCase());
    return `${name}_${number}`;
  });
  const renamed = names.filter((name, place) => name !== filled[place]).map(quotedValue);
  const listed = [...renamed.slice(0, MOST_NAMED), ...(renamed.length > MOST_NAMED ? ['…'] : [])].join(', ');
  return { names, notes: renamed.length > 0 ? [`headers that repeat were numbered: ${listed}.`] : [] };
}

const MOST_NAMED = 6;

/** A dbt project's models know a source's empty and repeated headers by the names that the engine gives them. */
function engineNames(names: readonly string[]): string[] {
  const seen = new Set<string>();
  return names.map((written, place) => {
    const stem = written || `column${String(place).padStart(String(names.length - 1).length, '0')}`;
    let name = stem;
    for (let repeat = 1; seen.has(name.toLowerCase()); repeat++) name = `${stem}_${repeat}`;
    seen.add(name.toLowerCase());
    return name;
  });
}

/** In a file without a header the first row would be lost to the names. It shows where they fit their columns' types. */
export function checkHeader({ names, guessedHeaderLine: line }: Cells, typings: readonly Typing[]): void {
  const typed = typings.flatMap((it, place) => {
    const name = names[place]?.trim();
    return it.kind === 'typed' && it.fit && name ? { name, place, shape: it.fit.spelling.shape } : [];
  });
  // Programs leave the first name out over a column of row numbers.
  if (
    !line ||
    (!names[0]?.trim() && typings[0]?.kind === 'typed') ||
    !typed.every(({ name, shape }) => hasShape(shape, [name]))
  )
    return;
  // Years head the columns of many tables.
  const value = typed.find(({ name }) => !/^(19|20)\d\d$/.test(name));
  if (!value) return;
  throw new DataProblem(
    { line },
    `The header looks like a row of data: ${quotedValue(value.name)} fits the column below it.`,
    {
      hint: 'A file without a header has the columns column1, column2 and so on.',
      settings: ['header_line: 0', `header_line: ${line}`],
    },
  );
}
