import type { FileOptions } from '../../project/relations.js';
import { type Cells, MOST_COLUMNS } from './cells.js';
import { DataProblem, quotedValue } from './data-problem.js';
import type { Typing } from './typing/column-typing.js';
import { hasShape } from './typing/spelling.js';

export function columnNames(cells: Cells, { likeDbt }: FileOptions): string[] {
  const line = cells.guessedHeaderLine ?? 1;
  if (cells.names.length > MOST_COLUMNS) throw new DataProblem({ line }, `The file has over ${MOST_COLUMNS} columns.`);
  const names = cells.names.map((name) => (likeDbt ? name : name.replace(/\s+/g, ' ')).trim().normalize());
  if (likeDbt === 'source') return engineNames(names);
  const filled = names.map((name, place) => name || `column${place + 1}`);
  const seen = new Set<string>();
  for (const name of filled) {
    if (seen.has(name.toLowerCase())) {
      const settings = cells.guessedHeaderLine ? [`header_line: ${line + 1}`, 'header_line: 0'] : [];
      const hint = cells.guessedHeaderLine
        ? 'Rename one. If this is not the header, name its line, or 0 for none.'
        : undefined;
      throw new DataProblem({ values: [name] }, `There are two columns named "${name}".`, { hint, settings });
    }
    seen.add(name.toLowerCase());
  }
  return filled;
}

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
  if (!line || !typed.every(({ name, shape }) => hasShape(shape, [name]))) return;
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
