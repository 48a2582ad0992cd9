import { fitsPattern, type Host, type TablePattern, type Warehouse } from '../../dbt/host.js';
import { relationValue } from '../../dbt/relation-value.js';
import type { Wait } from '../../dbt/replay.js';
import type { Place } from '../../diagnostics/place.js';
import { Problems } from '../../diagnostics/problems.js';
import { fail } from '../../jinja/template-error.js';
import { Undefined, type Value } from '../../jinja/values.js';
import { keepsHistory } from '../../project/dbt/materialization.js';
import { nodeValue } from '../../project/dbt/read-node.js';
import type { DataTest, Read, Relation } from '../../project/relations.js';
import { qualified, raw, sameName, sql, type TableName } from '../../sql/sql.js';
import type { Session } from '../../warehouse/database.js';
import { asSqlError, SqlError } from '../../warehouse/sql-error.js';
import { DBTS_FILE } from '../connections.js';
import type { Workshop } from '../workshop.js';

/** What a template is rendered for. A hook of the whole project has no node. */
export interface Occasion {
  readonly session: Session;
  readonly node?: Relation | DataTest;
  readonly isIncremental?: boolean;
  /** Awaited before each question to the database. */
  beforeQuery?(): Promise<void>;
}

type Ask = <Result>(work: () => Promise<Result>) => Result;

/** What a template sees while its project is being built. */
export function hostOf(workshop: Workshop, occasion: Occasion, wait: Wait): Host {
  const { node, isIncremental = false } = occasion;
  const { database, schema } = workshop.project.setUp.profile;
  const stored = node && 'stored' in node ? node.stored : { database, schema, table: node?.name ?? 'hook' };
  const ask: Ask = (work) => {
    const answer = wait(async () => {
      await occasion.beforeQuery?.();
      return work().catch(asSqlError);
    });
    return answer instanceof SqlError ? fail(...answer.parts) : answer;
  };
  return {
    node: () => (node ? nodeValue(node, stored) : new Undefined('model')),
    self: () => relationValue(stored),
    isIncremental,
    setting: (name) => node?.config.get(name),
    configure: () => {},
    relation: (name, kind) => relationFor(workshop, node, { ...name, kind }),
    tablesLike: (pattern) => tablesLike(workshop, occasion, ask, pattern),
    warehouse: warehouseOf(workshop, occasion, ask),
  };
}

/** Whether a table is there yet would otherwise depend on the order in which models happen to finish. */
function requireInput({ graph }: Workshop, node: Occasion['node'], read: Relation, place?: Place): void {
  if (!node || graph.inputsOf(node).includes(read) || graph.needs(node, read)) return;
  const call = read.resource === 'source' ? `source('${read.name.replace('.', "', '")}')` : `ref('${read.name}')`;
  fail(
    `"${read.name}" is read in a way that the order of building cannot see.`,
    `Add the line: -- depends_on: {{ ${call} }}`,
    place,
  );
}

function relationFor(workshop: Workshop, node: Occasion['node'], read: Read): Value {
  const unknown = new Problems();
  const found = workshop.graph.check(read, workshop.graph.named(read), unknown);
  if (!found)
    return fail(
      unknown.first?.message ?? `Unknown model, seed or source "${read.text}".`,
      unknown.first?.hint,
      read.placeOf(),
    );
  requireInput(workshop, node, found, read.placeOf());
  const kind = found.kind === 'model' ? found.materialization.kind : 'table';
  return relationValue(
    (found.kind === 'outside' && found.original) || found.stored,
    kind === 'view' ? kind : kind === 'ephemeral' ? 'cte' : 'table',
  );
}

function tablesLike(workshop: Workshop, { session, node }: Occasion, ask: Ask, pattern: TablePattern): Value[] {
  const { graph, connections } = workshop;
  const own = graph.ordered.filter(({ stored }) => fitsPattern(pattern, stored));
  const later = own.filter((it) => node && graph.needs(it, node));
  for (const relation of own) if (!later.includes(relation)) requireInput(workshop, node, relation);
  const found = ask(async () => {
    if (!(await connections.attachNamed(pattern.database))) await connections.attachNamed(DBTS_FILE);
    return session.rows<TableName & { type: string }>(sql`
      select table_schema as "schema", table_name as "table", if(table_type = 'VIEW', 'view', 'table') as type
      from information_schema.tables where lower(table_catalog) = lower(${pattern.database || raw('current_database()')}) order by all`);
  });
  return found
    .map((it) => ({ ...it, database: pattern.database }))
    .filter((it) => fitsPattern(pattern, it) && !later.some(({ stored }) => isSameTable(stored, it)))
    .map((it) => relationValue(it, it.type));
}

function isSameTable(a: TableName, b: TableName): boolean {
  return (
    sameName(a.schema, b.schema) && sameName(a.table, b.table) && (!b.database || sameName(b.database, a.database))
  );
}

function warehouseOf(workshop: Workshop, { session, node }: Occasion, ask: Ask): Warehouse {
  const { connections, graph, problems } = workshop;
  const columnsOf: Warehouse['columnsOf'] = (table) =>
    ask(() =>
      connections
        .retrying(() => session.describe(sql`from ${raw(table)}`))
        .catch((error) => (asSqlError(error).kind === 'Catalog' ? undefined : Promise.reject(error))),
    );
  return {
    query: (text) => ask(() => session.script(text, (statement) => connections.retrying(statement))),
    columnsOf,
    typeOf(database, schema, table) {
      const own = graph.ordered.find(({ stored }) => isSameTable(stored, { database, schema, table }));
      if (own) requireInput(workshop, node, own);
      if (!columnsOf(qualified({ database, schema, table }).text)) {
        if (own === node && own?.kind === 'model' && !keepsHistory(own.materialization))
          problems.note(
            own.place,
            `"${own.name}" looks for its own table, which only an incremental model has from the build before.`,
          );
        return undefined;
      }
      const isView = sql`
        select count(*) from duckdb_views() where (lower(database_name), lower(schema_name), lower(view_name))
          = (lower(${database || raw('current_database()')}), lower(${schema}), lower(${table}))`;
      return ask(() => session.count(isView)) > 0 ? 'view' : 'table';
    },
  };
}
