import { keepsHistory } from '../../project/dbt/materialization.js';
import type { Model, Relation } from '../../project/relations.js';
import { identifier, join, qualified, raw, type Sql, sameName, sql, type TableName } from '../../sql/sql.js';
import { asSqlError } from '../../warehouse/sql-error.js';
import { DBTS_FILE } from '../connections.js';
import { KEPT, type Workshop } from '../workshop.js';

const STATE = 'metricube state';

/** A row of the table `inventory`. History outlives upgrades, so every later release must read these columns. */
interface Entry {
  /** The node's name. Null for a view of one of dbt's tables. */
  readonly name: string | null;
  readonly schema: string;
  readonly table: string;
  readonly keeps_history: boolean;
}

function keyOf({ schema, table }: TableName): string {
  return qualified({ schema, table }).text.toLowerCase();
}

function hasHistory(relation: Relation): boolean {
  return relation.kind === 'model' && keepsHistory(relation.materialization);
}

/**
 * Which tables of a file of models are ours, and which of them hold history.
 * A build starts from a copy of the last one's file if it needs any.
 */
export class Inventory {
  readonly #workshop: Workshop;
  /** By where they are. */
  readonly #entries = new Map<string, Entry>();
  readonly #views = new Set<string>();

  private constructor(workshop: Workshop) {
    this.#workshop = workshop;
  }

  static async open(workshop: Workshop, isCopy: boolean): Promise<Inventory> {
    const inventory = new Inventory(workshop);
    if (!isCopy) return inventory;
    const entries = await workshop.database.rows<Entry & { is_view: boolean }>(sql`
      select inventory.*, table_type = 'VIEW' as is_view from ${identifier(STATE, 'inventory')} as inventory
      join information_schema.tables on table_catalog = current_database() and lower(table_schema) = lower("schema") and lower(table_name) = lower("table")`);
    for (const { is_view, ...entry } of entries) {
      // As in dbt, a renamed model that keeps its table by an alias goes on with it.
      const heir = entry.keeps_history
        ? workshop.graph.ordered.find((it) => hasHistory(it) && keyOf(it.stored) === keyOf(entry))
        : undefined;
      const isRenamed =
        heir &&
        !workshop.graph.named({ text: entry.name ?? '', kind: 'ref' }) &&
        !entries.some(({ name }) => name === heir.name);
      inventory.#add(isRenamed ? { ...entry, name: heir.name } : entry);
      if (is_view) inventory.#views.add(keyOf(entry));
    }
    return inventory;
  }

  get hasHistory(): boolean {
    return [...this.#entries.values()].some((entry) => entry.keeps_history);
  }

  /** How an earlier build left a relation, if it is still where the project wants it. */
  stateOf(relation: Relation): 'table' | 'view' | undefined {
    const key = keyOf(relation.stored);
    const entry = this.#entries.get(key);
    if (entry?.name !== relation.name || (relation.kind !== 'broken' && entry.keeps_history !== hasHistory(relation)))
      return undefined;
    return this.#views.has(key) ? 'view' : 'table';
  }

  /**
   * Makes room for a build: drops all but `kept` and history, and puts aside the history of models that no longer keep
   * it there.
   */
  async clear(kept: ReadonlySet<Relation>, toBuild: readonly Relation[]): Promise<void> {
    const { database, graph, problems } = this.#workshop;
    const schemas = new Set([STATE, ...toBuild.map(({ stored }) => stored.schema)]);
    const statements = [...schemas].map((schema) => sql`create schema if not exists ${this.#name({ schema })}`);
    const byName = new Map(graph.ordered.map((relation) => [relation.name.toLowerCase(), relation]));
    for (const [key, entry] of [...this.#entries]) {
      const relation = byName.get(entry.name?.toLowerCase() ?? '');
      const stillKeeps = relation && (relation.kind === 'broken' || hasHistory(relation));
      const isInPlace = relation && keyOf(relation.stored) === key;
      if (entry.schema === STATE || (isInPlace && (entry.keeps_history ? stillKeeps : kept.has(relation)))) continue;
      if (!entry.keeps_history) statements.push(this.#drop(entry));
      else statements.push(...this.#move(entry, { schema: STATE, table: `history of ${entry.name}` }));
      if (entry.keeps_history && !stillKeeps)
        problems.note(
          relation?.place,
          `"${entry.name}" is no longer a model that keeps history. Its rows are kept aside, in case it becomes one again.`,
        );
    }
    await database.run(join([sql`drop schema if exists ${identifier(KEPT)} cascade`, ...statements], ';\n'));
  }

  /** Puts a model's history in its table, and tells whether it has any. */
  async resume(model: Model): Promise<boolean> {
    const { database, problems, project } = this.#workshop;
    const own = [...this.#entries.values()].find(
      (entry) => entry.keeps_history && sameName(model.name, entry.name ?? ''),
    );
    const isRefreshed =
      model.materialization.kind !== 'snapshot' &&
      (model.config.flag('full_refresh') ?? project.setUp.environment.fullRefresh);
    if (own && isRefreshed) await database.run(this.#drop(own));
    if (isRefreshed || !hasHistory(model)) return false;
    if (own?.schema === STATE) {
      await database.run(join(this.#move(own, model.stored), ';\n'));
      problems.note(model.place, `"${model.name}" goes on from the history that was kept aside.`);
    }
    return own !== undefined || this.#adopt(model);
  }

  /** dbt may have gathered rows that the sources no longer have. */
  async #adopt(model: Model): Promise<boolean> {
    const { database, problems, project } = this.#workshop;
    if (!(await this.#dbtsTables()).some((it) => !it.is_view && keyOf(it) === keyOf(model.stored))) return false;
    await database.run(
      sql`create table ${qualified(model.stored)} as from ${qualified({ ...model.stored, database: DBTS_FILE })}`,
    );
    problems.note(
      model.place,
      `"${model.name}" starts from a copy of its rows in ${project.setUp.profile.file?.text}.`,
    );
    return true;
  }

  /** Makes the tables of dbt's file that are not the project's own readable under their names. */
  async mirrorDbtsFile(): Promise<void> {
    const { database, project, problems } = this.#workshop;
    const own = new Set(project.relations.flatMap(({ kind, stored }) => (kind === 'disabled' ? [] : keyOf(stored))));
    const found = await this.#dbtsTables().catch(
      (error) => problems.note(project.setUp.profile.file?.placeOf(), asSqlError(error).parts[0]) ?? [],
    );
    for (const { schema, table } of found.filter((it) => !own.has(keyOf(it)))) {
      const view = sql`
        create schema if not exists ${this.#name({ schema })};
        create view ${this.#name({ schema, table })} as from ${qualified({ database: DBTS_FILE, schema, table })}`;
      // A view of dbt's can be broken, or lean on a model that is not built yet. It then fails where it is read.
      await database.run(view).then(() => this.#add({ name: null, schema, table, keeps_history: false }), asSqlError);
    }
  }

  async #dbtsTables(): Promise<(TableName & { is_view: boolean })[]> {
    const { database, connections } = this.#workshop;
    if (!(await connections.attachNamed(DBTS_FILE))) return [];
    return database.rows(sql`
      select table_schema as "schema", table_name as "table", table_type = 'VIEW' as is_view
      from information_schema.tables where table_catalog = ${DBTS_FILE} order by is_view`);
  }

  record(relation: Relation): void {
    this.#add({
      name: relation.name,
      schema: relation.stored.schema,
      table: relation.stored.table,
      keeps_history: hasHistory(relation),
    });
  }

  /** The statements that store it in the file. */
  saving(): Sql {
    const table = identifier(STATE, 'inventory');
    const rows = [...this.#entries.values()].map((it) => sql`(${[it.name, it.schema, it.table, it.keeps_history]})`);
    const create = sql`create or replace table ${table} (name varchar, "schema" varchar, "table" varchar, keeps_history boolean)`;
    return rows.length > 0 ? sql`${create}; insert into ${table} values ${rows}` : create;
  }

  #add(entry: Entry): void {
    this.#entries.set(keyOf(entry), entry);
  }

  #drop(entry: Entry): Sql {
    this.#entries.delete(keyOf(entry));
    return sql`drop ${raw(this.#views.delete(keyOf(entry)) ? 'view' : 'table')} ${this.#name(entry)}`;
  }

  #move(entry: Entry, { schema, table }: TableName): Sql[] {
    const drop = this.#drop(entry);
    this.#add({ ...entry, schema, table });
    return [sql`create table ${this.#name({ schema, table })} as from ${this.#name(entry)}`, drop];
  }

  /** With the database, since a schema may have the same name as it. */
  #name({ schema, table }: { schema: string; table?: string }): Sql {
    return identifier(
      ...[this.#workshop.project.setUp.profile.database, schema, table].filter((part) => part !== undefined),
    );
  }
}
