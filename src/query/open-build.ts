import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import pLimit from 'p-limit';
import { Catalog } from '../catalog/catalog.js';
import type { StoredTable } from '../compiler/rows/fact-rows.js';
import { type CubeSchema, EVERYTHING, factRows } from '../compiler/schema.js';
import { MetricubeError } from '../diagnostics/metricube-error.js';
import type { DimensionKind } from '../planner/conditions.js';
import type { Built } from '../planner/plan-question.js';
import type { Days } from '../planner/window.js';
import { keyKind } from '../sql/column-type.js';
import { identifier, qualified, type Sql, sql } from '../sql/sql.js';
import { type Manifest, readManifest, storeTable } from '../store/manifest.js';
import { buildPath, cubePath } from '../store/paths.js';
import { Database, type Session } from '../warehouse/database.js';
import { readParquet } from '../warehouse/file-readers.js';
import { SqlError } from '../warehouse/sql-error.js';

const MODELS = 'metricube_models';

/** Each uses every core, and Node has four threads for all of DuckDB's calls. The rest are left to cube reads. */
const oneOfFewAtOnce = pLimit(2);

/** The files of one published build: its cube, and the models behind it. */
export class OpenBuild implements Built {
  readonly manifest: Manifest;
  readonly catalog: Catalog;
  readonly database: Database;
  readonly schema: CubeSchema;
  readonly modelsPath: string;
  #attached: Promise<unknown> | undefined;

  private constructor(database: Database, manifest: Manifest, folder: string) {
    this.manifest = manifest;
    this.database = database;
    this.modelsPath = join(folder, manifest.modelsFile);
    this.catalog = new Catalog(manifest.facts, manifest.metrics, manifest.calendar);
    const model = (table: StoredTable): Sql =>
      table.file ? readParquet(join(folder, table.file)) : qualified({ ...table, database: MODELS });
    const tables = { kept: storeTable, scratch: identifier, model };
    this.schema = { catalog: this.catalog, layout: manifest.layout, rows: manifest.rows, tables, scope: EVERYTHING };
  }

  /** `path` is for a build that is not published yet, which lies in its own folder. */
  static async open(directory: string, path?: string): Promise<OpenBuild> {
    let database: Database | undefined;
    try {
      // Several processes can read one build, and must not spill into the same files.
      const settings = { temp_directory: join(tmpdir(), `metricube-${randomUUID()}`) };
      database = await Database.open(path ?? cubePath(directory), { readOnly: true, settings });
      const manifest = await readManifest(database);
      await database.useTimezone(manifest.calendar.timezone);
      return new OpenBuild(database, manifest, path ? dirname(path) : buildPath(directory, manifest.id));
    } catch (error) {
      await database?.close();
      if (!(error instanceof SqlError)) throw error;
      const cause = /lock on file/.test(error.message)
        ? 'Another program has the build open for writing. Open it read-only there.'
        : 'The build is damaged, or was not made by Metricube. Run "metricube build".';
      throw new MetricubeError('UNREADABLE_BUILD', cause);
    }
  }

  readonly kindOf = (fact: string, dimension: string): DimensionKind => {
    const type = factRows(this.schema, fact).dimensions.get(dimension)?.type;
    if (type?.family === 'instant') return type.family;
    const kind = type && keyKind(type);
    return kind === 'exact' ? 'number' : kind === 'date' ? kind : 'text';
  };

  readonly spanOf = (facts: readonly string[]): Days | undefined => {
    const days = this.manifest.spans
      .flatMap(({ fact, firstDay, lastDay }) =>
        facts.includes(fact) && firstDay && lastDay ? [firstDay, lastDay] : [],
      )
      .sort();
    return days[0] ? { first: days[0], last: days.at(-1) as string } : undefined;
  };

  /** The earliest of some facts' last days. */
  firstToEnd(facts: readonly string[]): string {
    let earliest = '9999-12-31';
    for (const { fact, lastDay } of this.manifest.spans)
      if (lastDay && lastDay < earliest && facts.includes(fact)) earliest = lastDay;
    return earliest;
  }

  /** Runs work that is more than a read of stored values, when its turn comes. */
  work<Result>(readsRows: boolean, work: (session: Session) => Promise<Result>): Promise<Result> {
    return oneOfFewAtOnce(async () => {
      try {
        if (readsRows) await this.#attachModels();
        return await this.database.session(work);
      } catch (error) {
        if (error instanceof SqlError && error.kind === 'Out of Memory') {
          throw new MetricubeError(
            'TOO_LARGE',
            'The question needs more memory than there is.',
            'Ask for a shorter range or fewer dimensions.',
          );
        }
        if (!(error instanceof SqlError) || !readsRows || existsSync(this.modelsPath)) throw error;
        throw new MetricubeError(
          'NO_BUILD',
          'This needs the rows that were kept with the build, and they are gone.',
          'Run "metricube build".',
        );
      }
    });
  }

  async #attachModels(): Promise<void> {
    this.#attached ??= this.database.run(sql`
      set global parquet_metadata_cache = true;
      attach ${this.modelsPath} as ${identifier(MODELS)} (read_only)`);
    await this.#attached.catch((error) => {
      this.#attached = undefined;
      throw error;
    });
  }
}
