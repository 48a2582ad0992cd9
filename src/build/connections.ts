import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import type { Problems } from '../diagnostics/problems.js';
import type { Attachment, Profile } from '../project/dbt/profile.js';
import type { Project } from '../project/load-project.js';
import { identifier, raw, type Sql, sameName, sql } from '../sql/sql.js';
import type { Database } from '../warehouse/database.js';
import { asSqlError, SqlError } from '../warehouse/sql-error.js';
import { option, setUpStatements } from './profile-sql.js';

/** The name under which dbt's own file is attached. Its name in SQL goes to the build's database. */
export const DBTS_FILE = 'database of dbt';

/** Other databases, extensions and their secrets. Whatever needs a network is reached only when SQL asks for it. */
export class Connections {
  readonly #database: Database;
  readonly #directory: string;
  readonly #profile: Profile;
  readonly #attachments: readonly Attachment[];
  /** Settings and secrets, by the extension that they wait for. */
  readonly #waiting: { readonly extension: string; readonly statement: Sql }[] = [];
  readonly #remedies = new Map<string, Promise<void>>();

  private constructor(database: Database, { setUp, relations }: Project) {
    this.#database = database;
    this.#directory = setUp.directory;
    this.#profile = setUp.profile;
    const { file, attachments } = setUp.profile;
    const dbts = file &&
      existsSync(resolve(setUp.directory, file.text)) && { place: file.placeOf(), path: file.text, alias: DBTS_FILE };
    const ofSources = relations.flatMap((it) => (it.kind === 'outside' && it.attachment) || []);
    this.#attachments = [...attachments, ...ofSources, ...(dbts ? [dbts] : [])];
  }

  static async open(database: Database, project: Project, problems: Problems): Promise<Connections> {
    const connections = new Connections(database, project);
    for (const { place, statement } of setUpStatements(project.setUp.profile)) {
      const failure = await database.run(statement).then(() => undefined, asSqlError);
      const extension = failure && extensionIn(failure);
      if (extension) connections.#waiting.push({ extension: extension === 'aws' ? 'httpfs' : extension, statement });
      else if (failure) problems.add(place, ...failure.parts);
    }
    // A macro can look for tables without naming them. One that cannot be opened fails where it is needed.
    const local = project.setUp.profile.attachments.filter(
      ({ type, path }) => !type && existsSync(resolve(project.setUp.directory, path)),
    );
    await Promise.allSettled(local.map((it) => connections.attach(it)));
    return connections;
  }

  /** Whether an extension was asked for that does more than reach other files and databases. */
  get hasAddedFunctions(): boolean {
    return this.#remedies.keys().some((key) => /^extension (?!(httpfs|aws|azure|\w+_scanner)$)/.test(key));
  }

  /** Runs a statement again once what it lacked is there. It fails before it changes anything. */
  async retrying<Result>(statement: () => Promise<Result>): Promise<Result> {
    for (const tried = new Set<unknown>(); ; ) {
      try {
        return await statement();
      } catch (error) {
        const remedy = error instanceof SqlError && this.#remedyFor(error);
        if (!remedy || tried.has(remedy)) throw error;
        tried.add(remedy);
        await remedy;
      }
    }
  }

  attach({ path, alias, type, options = new Map() }: Attachment): Promise<void> {
    return this.#once(`database ${alias}`, async () => {
      const isFile = (!type || type === 'sqlite') && !/^(\w{2,}:|:memory:)/.test(path);
      if (isFile && !existsSync(resolve(this.#directory, path)))
        throw new SqlError(`There is no database "${path}".`, 'IO');
      if (type) await this.#load(type);
      const access = raw(path.startsWith(':memory:') ? 'read_write' : 'read_only');
      const given = [...options].map(([key, value]) => option(key, value));
      const statement = sql`attach ${isFile ? resolve(this.#directory, path) : path} as ${identifier(alias)} (${[access, ...(type ? [sql`type ${type}`] : []), ...given]})`;
      await this.retrying(() => this.#database.run(statement)).catch((error) => {
        const isLocked = error instanceof SqlError && /lock on file|being used by another process/i.test(error.message);
        throw isLocked
          ? new SqlError(`Another program has "${path}" open for writing.\nClose it there, and try again.`, 'IO')
          : error;
      });
    });
  }

  /** False where no database has that name. */
  async attachNamed(database: string): Promise<boolean> {
    const attachment = this.#attachments.find(({ alias }) => sameName(alias, database));
    if (attachment) await this.attach(attachment);
    return attachment !== undefined;
  }

  #remedyFor(error: SqlError): Promise<void> | undefined {
    const extension = extensionIn(error);
    if (extension) return this.#load(extension);
    const absent = /(?:schema|catalog) "([^"]+)" does not exist/i.exec(error.message)?.[1]?.toLowerCase();
    const attachment = this.#attachments.find(({ alias }) => `${absent}.`.startsWith(`${alias.toLowerCase()}.`));
    if (attachment) return this.attach(attachment);
    // The engine knows only its makers' extensions, so one that the profile lists may have what is missing.
    if (!/^(\w+ Function|Type) with name .* does not exist/.test(error.message)) return undefined;
    return this.#once('listed extensions', async () => {
      await Promise.allSettled(this.#profile.extensions.map(({ name }) => this.#load(name)));
    });
  }

  #load(name: string): Promise<void> {
    const extension = name === 'postgres' || name === 'sqlite' || name === 'mysql' ? `${name}_scanner` : name;
    return this.#once(`extension ${extension}`, async () => {
      const load = (): Promise<number> => this.#database.run(sql`load ${identifier(extension)}`);
      await load().catch(() => this.#install(extension).then(load));
      for (const waiting of this.#waiting)
        if (waiting.extension === extension)
          await this.#database
            .run(waiting.statement)
            .catch((error) => this.#again(error, extension, waiting.statement));
    });
  }

  /** A secret can need a second extension for its credentials. */
  async #again(error: unknown, loaded: string, statement: Sql): Promise<void> {
    const other = extensionIn(asSqlError(error));
    if (!other || other === loaded) throw error;
    await this.#load(other);
    await this.#database.run(statement);
  }

  async #install(extension: string): Promise<void> {
    const repository =
      process.env.METRICUBE_EXTENSION_REPOSITORY ??
      this.#profile.extensions.find(({ name }) => name === extension)?.repository;
    const from = !repository ? raw('') : sql`from ${/^\w+$/.test(repository) ? raw(repository) : repository}`;
    await this.#database.run(sql`install ${identifier(extension)} ${from}`).catch((error) => {
      throw new SqlError(
        `This needs DuckDB's extension "${extension}", which could not be installed.\n${asSqlError(error).parts[0]}`,
        'IO',
      );
    });
  }

  #once(key: string, work: () => Promise<void>): Promise<void> {
    if (!this.#remedies.has(key)) this.#remedies.set(key, work());
    return this.#remedies.get(key) as Promise<void>;
  }
}

function extensionIn({ message }: SqlError): string | undefined {
  return /\bINSTALL (\w+)[;"]/.exec(message)?.[1];
}
