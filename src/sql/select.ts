import { identifier, join, raw, type Sql, sql } from './sql.js';

export interface Select {
  readonly distinct?: boolean;
  readonly columns: readonly Sql[];
  readonly from: Sql;
  /** All must hold. An undefined entry is no condition. */
  readonly where?: readonly (Sql | undefined)[];
  readonly groupBy?: readonly Sql[];
  readonly orderBy?: readonly Sql[];
  readonly limit?: number | undefined;
}

/** One named query of a longer job: a table in a build, a common table expression elsewhere. */
export interface Step {
  readonly table: Sql;
  readonly purpose?: string;
  readonly query: Sql;
  /** A query for true or false. If true, the step could add nothing, and its table may be left empty. */
  readonly isSpare?: Sql;
}

const LINE_WIDTH = 90;

export function select({ distinct, columns, from, where = [], groupBy, orderBy, limit }: Select): Sql {
  const conditions = where.filter((condition) => condition !== undefined);
  const keyword = raw(distinct ? 'select distinct' : 'select');
  const inline = join(columns, ', ');
  const fits = inline.lines.length === 1 && inline.text.length <= LINE_WIDTH;
  const clauses = [fits ? sql`${keyword} ${inline}` : sql`${keyword}\n  ${join(columns, ',\n')}`, sql`from ${from}`];
  if (conditions.length > 0) clauses.push(sql`where ${join(conditions, '\n  and ')}`);
  if (groupBy) clauses.push(sql`group by ${groupBy}`);
  if (orderBy) clauses.push(sql`order by ${orderBy}`);
  if (limit !== undefined) clauses.push(sql`limit ${limit}`);
  return join(clauses, '\n');
}

export function named(value: Sql, name: string): Sql {
  const alias = identifier(name);
  return value.text === alias.text ? value : sql`${value} as ${alias}`;
}

export function nested(query: Sql): Sql {
  return sql`(\n  ${query}\n)`;
}

/** Columns or keywords chosen by the program. */
export function plain(...names: readonly string[]): Sql[] {
  return names.map(raw);
}

const WIDEST_UNION = 32;

/** Long unions are grouped, because a flat one nests as deep as it is long and engines limit that depth. */
export function unionAll(queries: readonly Sql[]): Sql {
  if (queries.length <= WIDEST_UNION) return join(queries, '\nunion all\n');
  const groups: Sql[] = [];
  for (let start = 0; start < queries.length; start += WIDEST_UNION) {
    groups.push(sql`select * from ${nested(unionAll(queries.slice(start, start + WIDEST_UNION)))}`);
  }
  return unionAll(groups);
}

export function withSteps(steps: readonly Step[], query: Sql): Sql {
  if (steps.length === 0) return query;
  const tables = steps.map(({ table, purpose, query: body }) => {
    const definition = sql`${table} as ${nested(body)}`;
    return purpose ? sql`-- ${raw(purpose.replace(/\s+/g, ' '))}\n${definition}` : definition;
  });
  return sql`with\n${join(tables, ',\n\n')}\n\n${query}`;
}
