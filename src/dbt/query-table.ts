import { unsupported } from '../jinja/template-error.js';
import { Dict, type Thing, thing, tuple, type Value } from '../jinja/values.js';
import type { Column, Rows } from '../sql/column-type.js';
import { momentFrom } from './dates.js';

/** A query's result in the shape of the tables that dbt's `run_query()` gives. */
export function queryTable({ columns, rows }: Rows): Thing {
  const names = columns.map(({ name }) => name);
  const cells = rows.map((row) => row.map((cell, at) => cellValue(cell, columns[at] as Column)));
  const rowValues = cells.map((row) => sequence('a row', row, names));
  const columnValues = names.map((name, at) =>
    sequence(
      'a column',
      cells.map((row) => row[at] as Value),
      [],
      { name },
    ),
  );
  const attributes = {
    rows: sequence('rows', rowValues, []),
    columns: sequence('columns', columnValues, names),
    column_names: tuple([...names]),
  };
  const { item, items } = attributes.rows;
  return thing('a query result', attributes, { item, items });
}

/** Read by place or by name. */
function sequence(kind: string, items: Value[], names: readonly string[], more: Record<string, Value> = {}): Thing {
  const item = (key: Value): Value | undefined =>
    typeof key === 'bigint' ? items.at(Number(key)) : items[names.indexOf(key as string)];
  const pairs = (): [Value, Value][] => names.map((name, at) => [name, items[at] as Value]);
  const attributes = {
    values: () => tuple([...items]),
    keys: () => tuple([...names]),
    items: () => tuple(pairs().map(tuple)),
    dict: () => new Dict(pairs()),
    ...more,
  };
  return thing(kind, attributes, { item, items: () => items });
}

function cellValue(cell: unknown, { name, type }: Column): Value {
  if (cell === null || typeof cell === 'boolean') return cell;
  const text = String(cell);
  // It keeps its digits, which a float could not.
  if (type.name.startsWith('DECIMAL')) return { kind: 'decimal', rank: Number(text), text: () => text };
  if (type.family === 'exact') return BigInt(text);
  if (type.family === 'float') return Number(text);
  if (type.family === 'nested')
    return unsupported(`The list or struct "${name}" in a query's result`, 'Unnest it, or cast it to text.');
  return (['date', 'timestamp', 'instant'].includes(type.family) && momentFrom(text)) || text;
}
