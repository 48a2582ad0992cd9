import { dimensionsOf, type Slicing, TOTAL } from '../catalog/catalog.js';
import type { Frame } from '../planner/frame.js';
import { nested, plain, type Step, select, unionAll } from '../sql/select.js';
import { identifier, join, raw, type Sql, sql } from '../sql/sql.js';
import { type CubeSchema, SLICES, type Tables, TOTAL_SLICE_ID } from './schema.js';

/** The text of a dimension in some rows. */
export type TextOf = (dimension: string) => Sql;

/** The columns that tell a slice from all others. */
export function sliceKey(slicing: Slicing, text: TextOf): Sql[] {
  return [sql`${slicing} as slicing`, sql`cast([${dimensionsOf(slicing).map(text)}] as varchar[]) as slice_values`];
}

/** For rows that have `slice_values`. */
export function textIn(slicing: Slicing): TextOf {
  return (dimension) => sql`slice_values[${dimensionsOf(slicing).indexOf(dimension) + 1}]`;
}

/** Numbers come first, by size; then text; then null. */
export function inValueOrder(text: Sql): Sql[] {
  return [sql`try_cast(${text} as double)`, text];
}

/** Numbers slices in the order that answers list them, so the total is 0. Each query gives `fact` and a slice's key. */
export function compileSlices(tables: Tables, facts: readonly string[], found: readonly Sql[]): Step {
  const totals = facts.map((fact) => sql`select ${fact} as fact, ${sliceKey(TOTAL, raw)}`);
  const order = sql`slicing, list_transform(slice_values, lambda it: row(${inValueOrder(raw('it'))}))`;
  return {
    table: tables.kept(SLICES),
    purpose: 'One id for each slice, so that cubes join on integers and the null slice joins like any other',
    query: select({
      columns: [
        sql`cast(row_number() over (order by ${order}) - 1 as integer) as slice_id`,
        ...plain('slicing', 'slice_values'),
        sql`cast(to_json(map(if(slicing = '', [], string_split(slicing, ',')), slice_values)) as varchar) as slice_object`,
        sql`if(slicing = '', 'total', replace(slicing, ',', ' x ')) as slice_dimension`,
        sql`if(slicing = '', 'Total', array_to_string([coalesce(it, '(null)') for it in slice_values], ' x ')) as slice_value`,
        sql`list(distinct fact) as facts`,
      ],
      from: nested(unionAll([...totals, ...found])),
      groupBy: plain('slicing', 'slice_values'),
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

/** How to find the slice of each of some rows: a clause to put after their table, and then the id. */
export function sliceLookup({ tables, scope }: CubeSchema, slicing: Slicing, text: TextOf): { join: Sql; id: Sql } {
  if (slicing === TOTAL) return { join: raw(''), id: sql`${TOTAL_SLICE_ID}` };
  const dimensions = dimensionsOf(slicing);
  const listed = (name: string): Sql => identifier(`slice ${name}`);
  const id = identifier('found slice');
  const slices = select({
    columns: [sql`slice_id as ${id}`, ...dimensions.map((name) => sql`${textIn(slicing)(name)} as ${listed(name)}`)],
    from: tables.kept(SLICES),
    where: [sql`slicing = ${slicing}`, sql`slice_values is not null`],
  });
  const on = join(
    dimensions.map((name) => sql`${text(name)} is not distinct from ${listed(name)}`),
    ' and ',
  );
  if (scope.otherSliceId === undefined) return { join: sql`\njoin ${nested(slices)} on ${on}`, id };
  return { join: sql`\nleft join ${nested(slices)} on ${on}`, id: sql`coalesce(${id}, ${scope.otherSliceId})` };
}
