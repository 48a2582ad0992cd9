import { addAbortListener } from 'node:events';
import { createRequire } from 'node:module';
import type { DuckDBConnection, DuckDBInstance, DuckDBVector } from '@duckdb/node-api';
import { type Column, columnType, type Rows } from '../sql/column-type.js';
import { raw, type Sql, sql } from '../sql/sql.js';
import { withoutPatterns } from './file-readers.js';
import { toSqlError } from './sql-error.js';

// To import it, Node would first scan all its files for their exports, which takes as long again as loading them.
const driver: typeof import('@duckdb/node-api') = createRequire(import.meta.url)('@duckdb/node-api');

export interface DatabaseOptions {
  readonly readOnly?: boolean;
  readonly settings?: Readonly<Record<string, string>>;
}

const SETTINGS = {
  // Nothing is downloaded behind the user's back.
  autoinstall_known_extensions: 'false',
  // DuckDB 1.x refuses files in the newer format.
  storage_compatibility_version: 'v1.0.0',
};

const INTERRUPT_MILLISECONDS = 5;

type Connect = <Result>(use: (connection: DuckDBConnection) => Promise<Result>) => Promise<Result>;

/** Somewhere to run SQL. */
export class Session {
  readonly #connected: Connect;

  constructor(connected: Connect) {
    this.#connected = connected;
  }

  /** Resolves to the number of rows written. */
  run(statement: Sql): Promise<number> {
    return this.#connected(async (connection) => {
      const reader = await connection.runAndReadAll(statement.text);
      return Number(reader.getRows()[0]?.[0] ?? 0);
    });
  }

  /** For a query that gives one number. */
  async count(query: Sql): Promise<number> {
    return Number(Object.values(await this.row<object>(query))[0]);
  }

  /** Rows as JSON would hold them: dates, decimals and 64-bit integers are text. */
  rows<Row>(query: Sql): Promise<Row[]> {
    return this.#connected(async (it) => (await it.runAndReadAll(query.text)).getRowObjectsJson() as Row[]);
  }

  /** For a query that always gives one row. */
  async row<Row>(query: Sql): Promise<Row> {
    return (await this.rows<Row>(query))[0] as Row;
  }

  /** Runs a user's statements, each through `attempt`, and gives the result of the last. */
  script(text: string, attempt: (statement: () => Promise<Rows>) => Promise<Rows>): Promise<Rows> {
    return this.#connected(async (connection) => {
      let last: Rows = { columns: [], rows: [] };
      if (/^(\s|;|--.*(\n|$)|\/\*([^*]|\*(?!\/))*\*\/)*$/.test(text)) return last;
      const statements = await connection.extractStatements(text);
      async function run(index: number): Promise<Rows> {
        const reader = await (await statements.prepare(index)).runAndReadAll();
        const columns = reader
          .columnNames()
          .map((name, at) => ({ name, type: columnType(reader.columnType(at).toString()) }));
        return { columns, rows: reader.getRowsJson() };
      }
      for (let index = 0; index < statements.count; index++) last = await attempt(() => run(index).catch(rethrow));
      return last;
    });
  }

  /** Calls `visit` for each row of a query whose columns are 32-bit integers or doubles. A null is NaN. */
  scanNumbers(query: Sql, visit: (row: Float64Array) => void): Promise<void> {
    return this.#connected(async (connection) => {
      const result = await connection.run(query.text);
      const row = new Float64Array(result.columnCount);
      for (let index = 0; index < result.chunkCount; index++) {
        const chunk = result.getChunk(index);
        const vectors = Array.from(row, (_, column) => chunk.getColumnVector(column) as DuckDBVector<number>);
        for (let at = 0, count = chunk.rowCount; at < count; at++) {
          for (let column = 0; column < row.length; column++) row[column] = vectors[column]?.getItem(at) ?? Number.NaN;
          visit(row);
        }
      }
    });
  }

  /** Checks one query and gives its columns, without running it. */
  describe(query: Sql): Promise<Column[]> {
    return this.#connected(async (connection) => {
      const statement = await connection.prepare(query.text);
      return Array.from({ length: statement.columnCount }, (_, index) => ({
        name: statement.columnName(index),
        type: columnType(statement.columnType(index).toString()),
      }));
    });
  }
}

/** A DuckDB database. Each call has a connection of its own, so calls can run side by side. */
export class Database extends Session {
  readonly #instance: DuckDBInstance;
  readonly #running: Set<Promise<unknown>>;
  readonly #connect: Connect;

  private constructor(instance: DuckDBInstance) {
    const running = new Set<Promise<unknown>>();
    const connect: Connect = (use) => {
      const call = instance
        .connect()
        .then((connection) => use(connection).finally(() => connection.closeSync()))
        .catch(rethrow)
        .finally(() => running.delete(call));
      running.add(call);
      return call;
    };
    super(connect);
    this.#instance = instance;
    this.#running = running;
    this.#connect = connect;
  }

  static async open(path: string, { readOnly, settings }: DatabaseOptions = {}): Promise<Database> {
    const options = { ...SETTINGS, access_mode: readOnly ? 'read_only' : 'read_write', ...settings };
    const database = new Database(await driver.DuckDBInstance.create(path, options).catch(rethrow));
    // The machine's zone and locale must not reach a result.
    const globals = [`TimeZone = 'UTC'`, `Calendar = 'gregorian'`, 'errors_as_json = true'];
    await database.run(raw(globals.map((setting) => `set global ${setting}`).join('; ')));
    return database;
  }

  /** The zone in which instants have their days, and plain timestamps their instants. */
  async useTimezone(timezone: string): Promise<void> {
    if (timezone !== 'UTC') await this.run(sql`set global TimeZone = ${timezone}`);
  }

  /** From now on the engine opens no file but these and the databases that it has, and no setting can change. */
  async seal(paths: readonly string[]): Promise<void> {
    await this.run(sql`
      set global allowed_paths = [${paths.flatMap((path) => [path, withoutPatterns(path)])}];
      set global enable_external_access = false;
      set global lock_configuration = true`);
  }

  /** Work on one connection, one call at a time. Its temporary tables go when it ends. `signal` interrupts it. */
  session<Result>(work: (session: Session) => Promise<Result>, signal?: AbortSignal): Promise<Result> {
    return this.#connect(async (connection) => {
      using cleanUp = new DisposableStack();
      // The engine forgets an interrupt that comes just before a statement starts, so it is repeated.
      const interrupt = (): void => void cleanUp.use(setInterval(() => connection.interrupt(), INTERRUPT_MILLISECONDS));
      signal?.throwIfAborted();
      if (signal) cleanUp.use(addAbortListener(signal, interrupt));
      return await work(
        new Session(async (use) => {
          signal?.throwIfAborted();
          return use(connection).catch((error) => (signal?.aborted ? Promise.reject(signal.reason) : rethrow(error)));
        }),
      );
    });
  }

  /** Waits for running calls, then writes out and releases the files. */
  async close(): Promise<void> {
    await Promise.allSettled(this.#running);
    this.#instance.closeSync();
  }
}

function rethrow(error: unknown): never {
  throw toSqlError(error);
}
