import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { Catalog } from '../catalog/catalog.js';
import type { StoredTable } from '../compiler/rows/fact-rows.js';
import { type CubeSchema, EVERYTHING } from '../compiler/schema.js';
import { MetricubeError } from '../diagnostics/metricube-error.js';
import { overLimit } from '../policy/limits.js';
import { identifier, qualified, type Sql, sql } from '../sql/sql.js';
import { type Manifest, openCube, rowFilesOf, storeTable } from '../store/manifest.js';
import { buildPath, cubePath } from '../store/paths.js';
import type { Database, Session } from '../warehouse/database.js';
import { readParquet } from '../warehouse/file-readers.js';
import { SqlError } from '../warehouse/sql-error.js';
import { Cache } from './cache.js';
import type { Engine, Reading, Turn } from './queue.js';

const MODELS = 'metricube_models';
/** The engine looks for these beside a file that it attaches. */
const WITH_LOGS = ['.wal', '.wal.checkpoint', '.wal.recovery'];

/** The files of one published build: its cube, and the models behind it. */
export class OpenBuild {
  readonly manifest: Manifest;
  readonly database: Database;
  /** Of all the rows, whoever is asking. */
  readonly schema: CubeSchema;
  readonly modelsPath: string;
  readonly engine: Engine;
  readonly cache: Cache;
  /** When it was opened. */
  readonly hadRows: boolean;
  /** Whether a question has failed because the build's rows were cleaned up under it. */
  hasLostRows = false;
  /** After a fault of its own, the engine refuses everything until the files are opened again. */
  isInvalidated = false;
  readonly #rowFiles: readonly string[];
  #attached: Promise<unknown> | undefined;

  private constructor(database: Database, manifest: Manifest, folder: string, engine: Engine) {
    this.manifest = manifest;
    this.database = database;
    this.engine = engine;
    this.cache = new Cache(engine.limits.cache_memory_mb);
    this.modelsPath = join(folder, manifest.modelsFile);
    this.#rowFiles = rowFilesOf(manifest, folder);
    this.hadRows = this.#hasRows();
    const catalog = new Catalog(manifest.facts, manifest.metrics, manifest.calendar);
    const model = (table: StoredTable): Sql =>
      table.file ? readParquet(join(folder, table.file)) : qualified({ ...table, database: MODELS });
    const tables = { kept: storeTable, scratch: identifier, model };
    this.schema = { catalog, layout: manifest.layout, rows: manifest.rows, tables, scope: EVERYTHING };
  }

  /** `path` is for a build that is not published yet, which lies in its own folder. */
  static async open(directory: string, engine: Engine, path?: string): Promise<OpenBuild> {
    const { database, manifest } = await openCube(path ?? cubePath(directory), {
      memory_limit: `${engine.limits.engine_memory_mb}MB`,
      // Several processes can read one build, and must not spill into the same files.
      temp_directory: engine.isSealed ? '' : join(tmpdir(), `metricube-${randomUUID()}`),
    });
    try {
      await database.useTimezone(manifest.calendar.timezone);
      await database.run(sql`set global parquet_metadata_cache = true`);
      const build = new OpenBuild(database, manifest, path ? dirname(path) : buildPath(directory, manifest.id), engine);
      if (engine.isSealed) {
        // A cube that was copied without its rows still answers what it holds.
        if (build.hadRows) await build.#attachModels();
        await database.seal([...build.#rowFiles, ...WITH_LOGS.map((end) => build.modelsPath + end)]);
      }
      return build;
    } catch (error) {
      await database.close();
      if (!(error instanceof SqlError)) throw error;
      throw new MetricubeError('UNREADABLE_BUILD', 'The rows of the build are damaged.', 'Run "metricube build".');
    }
  }

  #hasRows(): boolean {
    return this.#rowFiles.every((path) => existsSync(path));
  }

  /** Runs work that is more than a quick read of stored values, when its turn comes. */
  work<Result>(turn: Turn, reading: Reading, work: (session: Session) => Promise<Result>): Promise<Result> {
    const readsRows = reading === 'rows';
    return this.engine.queues[reading].run(turn, async () => {
      try {
        if (readsRows) await this.#attachModels();
        return await this.database.session(work, turn.signal);
      } catch (error) {
        if (!(error instanceof SqlError)) throw error;
        if (error.kind === 'FATAL' || error.kind === 'INTERNAL') this.isInvalidated = true;
        if (error.kind === 'Out of Memory') throw overLimit(this.engine.limits, 'engine_memory_mb');
        if (!readsRows || (this.#attached && this.#hasRows())) throw error;
        this.hasLostRows = true;
        const message = 'This needs the rows that were kept with the build, and they are gone.';
        throw new MetricubeError('NO_BUILD', message, 'Run "metricube build".');
      }
    });
  }

  async #attachModels(): Promise<void> {
    this.#attached ??= this.database.run(sql`attach ${this.modelsPath} as ${identifier(MODELS)} (read_only)`);
    await this.#attached.catch((error) => {
      this.#attached = undefined;
      throw error;
    });
  }
}
