import { dimensionsOf, type Slicing, TOTAL } from '../catalog/catalog.js';
import type { Frame } from '../planner/frame.js';
import { nested, type Step, select, unionAll } from '../sql/select.js';
import { join, raw, type Sql, sql } from '../sql/sql.js';
import { SLICES, type Tables } from './schema.js';

const LABELS = ['slicing', 'slice_values', 'slice_object'].map(raw);

/** The columns that name a slice, from the text of each of its dimensions. */
export function sliceLabels(slicing: Slicing, text: (dimension: string) => Sql): Sql[] {
  const dimensions = dimensionsOf(slicing);
  return [
    sql`${slicing} as slicing`,
    sql`cast([${dimensions.map(text)}] as varchar[]) as slice_values`,
    sql`cast(json_object(${dimensions.flatMap((name) => [name, text(name)])}) as varchar) as slice_object`,
  ];
}

/** Numbers the slices of all facts in the order that answers list them, so the total is 0. */
export function compileSlices(tables: Tables, facts: readonly { fact: string; slices: Step }[]): Step {
  const found = facts.flatMap(({ fact, slices }) => [
    sql`select ${fact} as fact, ${sliceLabels(TOTAL, raw)}`,
    select({ columns: [sql`${fact}`, ...LABELS], from: slices.table }),
  ]);
  // Numbers come first, by size; then text; then null.
  const order = sql`slicing, list_transform(slice_values, lambda it: row(try_cast(it as double), it))`;
  return {
    table: tables.kept(SLICES),
    purpose: 'One id for each slice, so that cubes join on integers and the null slice joins like any other',
    query: select({
      columns: [
        sql`cast(row_number() over (order by ${order}) - 1 as integer) as slice_id`,
        raw('slicing'),
        raw('slice_object'),
        sql`if(slicing = '', 'total', replace(slicing, ',', ' x ')) as slice_dimension`,
        sql`if(slicing = '', 'Total', array_to_string([coalesce(it, '(null)') for it in slice_values], ' x ')) as slice_value`,
        sql`list(distinct fact) as facts`,
      ],
      from: nested(unionAll(found)),
      groupBy: LABELS,
    }),
  };
}

/** The slices of a frame. */
export function slicesIn(tables: Tables, frame: Omit<Frame, 'grains'>, columns: readonly Sql[]): Sql {
  const inFacts = join(
    frame.facts.map((fact) => sql`list_contains(facts, ${fact})`),
    ' or ',
  );
  return select({
    columns,
    from: tables.kept(SLICES),
    where: [sql`slicing in (${frame.slicings})`, sql`(${inFacts})`],
  });
}
