import { compileCubeRows, NO_CUBE_ROWS } from '../compiler/cube-rows.js';
import type { CubeSchema } from '../compiler/schema.js';
import { unionAll } from '../sql/select.js';
import { identifier, join, sql } from '../sql/sql.js';
import { storeTable } from '../store/manifest.js';
import type { Database } from '../warehouse/database.js';

/** `cubes.<metric>` and `metrics_cube`. They name no database, so the file works under any name. */
export async function writeViews(database: Database, cubeDatabase: string, built: CubeSchema): Promise<void> {
  const schema = { ...built, tables: { ...built.tables, kept: storeTable } };
  const { metrics } = schema.catalog;
  const views = metrics.flatMap((metric) => {
    const view = identifier('cubes', metric.name);
    return [
      sql`create view ${view} as ${compileCubeRows(schema, metric)}`,
      sql`comment on view ${view} is ${metric.description ?? metric.label}`,
    ];
  });
  const everyCube = metrics.map(({ name }) => sql`select * from ${identifier('cubes', name)}`);
  const statements = [
    sql`use ${identifier(cubeDatabase)}`,
    sql`begin`,
    sql`create schema cubes`,
    ...views,
    sql`create view metrics_cube as ${metrics.length > 0 ? unionAll(everyCube) : NO_CUBE_ROWS}`,
    sql`commit`,
  ];
  await database.run(join(statements, ';\n'));
}
