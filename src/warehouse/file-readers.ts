import { isAbsolute } from 'node:path';
import { type Sql, sql } from '../sql/sql.js';

/** DuckDB reads `*`, `?` and `[` in a path as a pattern. */
export function withoutPatterns(path: string): string {
  return path.replace(/[*?[]/g, '[$&]');
}

export function literalPath(path: string): Sql {
  return sql`${withoutPatterns(path)}`;
}

/** A folder named like `year=2024` somewhere in the path must not add a column. */
export function readParquet(path: string): Sql {
  return sql`read_parquet(${literalPath(path)}, hive_partitioning = false)`;
}

/** A path or pattern that starts from a folder, unless it is a URL or starts from the root or from home. */
export function fromFolder(directory: string, pattern: string): string {
  return isRelative(pattern) ? `${withoutPatterns(directory)}/${pattern}` : pattern;
}

export function isRelative(path: string): boolean {
  return !isAbsolute(path) && !/^(~|\w+:\/\/)/.test(path);
}
