import { Context } from '../../dbt/context.js';
import type { Host, Warehouse } from '../../dbt/host.js';
import { relationValue } from '../../dbt/relation-value.js';
import { type Wait, withReplay } from '../../dbt/replay.js';
import { reportTemplateError } from '../../dbt/reported.js';
import type { Located, Place } from '../../diagnostics/place.js';
import { Problems } from '../../diagnostics/problems.js';
import { print } from '../../jinja/print.js';
import { fail } from '../../jinja/template-error.js';
import { Undefined, type Value } from '../../jinja/values.js';
import { nodeValue } from '../../project/dbt/read-node.js';
import type { DataTest, Read, Relation } from '../../project/relations.js';
import { qualified, raw, sql } from '../../sql/sql.js';
import type { Session } from '../../warehouse/database.js';
import { asSqlError, SqlError } from '../../warehouse/sql-error.js';
import { blame } from '../blame.js';
import type { Workshop } from '../workshop.js';

/** What a template is rendered for. A hook of the whole project has no node. */
export interface Occasion {
  readonly session: Session;
  readonly node?: Relation | DataTest;
  readonly isIncremental?: boolean;
  /** Awaited before each question to the database. */
  beforeQuery?(): Promise<void>;
}

/** Renders with the database at hand. Undefined where a problem was reported. */
export async function renderNode<Result>(
  workshop: Workshop,
  occasion: Occasion,
  place: Place,
  work: (context: Context) => Result,
): Promise<Result | undefined> {
  const { problems, project } = workshop;
  let context: Context | undefined;
  try {
    return await withReplay((wait) => {
      context = new Context(project.setUp.environment, hostOf(workshop, occasion, wait));
      return work(context);
    });
  } catch (error) {
    return reportTemplateError(problems, place, error);
  } finally {
    for (const remark of context?.remarks ?? []) problems.note(remark.place, remark.text);
  }
}

/** False where a problem was reported. */
export async function runHooks(workshop: Workshop, occasion: Occasion, hooks: readonly Located[]): Promise<boolean> {
  for (const hook of hooks) {
    const text = await renderNode(workshop, occasion, hook.placeOf(), (context) => print(context.evaluate(hook)));
    if (text === undefined) return false;
    const ran = await occasion.session
      .script(text, (statement) => workshop.connections.retrying(statement))
      .catch((error) => blame(workshop.problems, error, text, 0, hook));
    if (!ran) return false;
  }
  return true;
}

function hostOf(workshop: Workshop, occasion: Occasion, wait: Wait): Host {
  const { node, isIncremental = false } = occasion;
  const { database, schema } = workshop.project.setUp.profile;
  const stored = node && 'stored' in node ? node.stored : { database, schema, table: node?.name ?? 'hook' };
  return {
    node: () => (node ? nodeValue(node, stored) : new Undefined('model')),
    self: relationValue(stored),
    isIncremental,
    setting: (name) => node?.config.get(name),
    configure: () => {},
    relation: (name, kind) => relationFor(workshop, node, { ...name, kind }),
    warehouse: warehouseOf(workshop, occasion, wait),
  };
}

function relationFor({ graph }: Workshop, node: Occasion['node'], read: Read): Value {
  const unknown = new Problems();
  const found = graph.check(read, graph.named(read), unknown);
  if (!found)
    return fail(
      unknown.first?.message ?? `Unknown model, seed or source "${read.text}".`,
      unknown.first?.hint,
      read.placeOf(),
    );
  if (node && found !== node && !graph.inputsOf(node).includes(found)) {
    const call = `${read.kind}('${found.resource === 'source' ? found.name.replace('.', "', '") : found.name}')`;
    fail(
      `"${found.name}" is read only under a condition, so the order of building does not know of it.`,
      `Add the line: -- depends_on: {{ ${call} }}`,
      read.placeOf(),
    );
  }
  const kind = found.kind === 'model' ? found.materialization.kind : 'table';
  return relationValue(
    (found.kind === 'outside' && found.original) || found.stored,
    kind === 'view' ? kind : kind === 'ephemeral' ? 'cte' : 'table',
  );
}

function warehouseOf({ connections }: Workshop, { session, beforeQuery }: Occasion, wait: Wait): Warehouse {
  function ask<Result>(work: () => Promise<Result>): Result {
    const answer = wait(async () => {
      await beforeQuery?.();
      return work().catch(asSqlError);
    });
    return answer instanceof SqlError ? fail(...answer.parts) : answer;
  }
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
      if (!columnsOf(qualified({ database, schema, table }).text)) return undefined;
      const isView = sql`
        select count(*) from duckdb_views() where (lower(database_name), lower(schema_name), lower(view_name))
          = (lower(${database || raw('current_database()')}), lower(${schema}), lower(${table}))`;
      return ask(() => session.count(isView)) > 0 ? 'view' : 'table';
    },
  };
}
