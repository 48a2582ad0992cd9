import { existsSync } from 'node:fs';
import type { RequestListener } from 'node:http';
import { resolve } from 'node:path';
import type { BuildOptions, BuildSummary } from './build/build-project.js';
import type { ListedBuild, RollbackOptions } from './build/roll-back.js';
import type { WithDraft } from './build/tests/metric-tests.js';
import type { Diagnosis } from './build/trials/debug.js';
import type { Freshness } from './build/trials/freshness.js';
import type { TestSummary } from './build/trials/test-project.js';
import type { ImportOptions, ImportReport } from './import/import-metricflow.js';
import type { InitOptions, InitReport } from './init/init-project.js';
import type { Claims } from './policy/access.js';
import type { TokenOptions } from './policy/mint-token.js';
import type { ProjectOptions } from './project/dbt/set-up.js';
import type { LatestBuild } from './query/latest-build.js';
import type { ModelRows, ReadView } from './query/show-model.js';
import { Questions } from './questions.js';
import type { RunningServer } from './server/listen.js';
import type { HandlerOptions } from './server/service.js';
import type { ServeOptions } from './serving.js';
import type { KeptBuild } from './store/kept-builds.js';
import { cubePath } from './store/paths.js';

export interface WatchOptions extends BuildOptions {
  onBuild(outcome: BuildSummary | Error): void;
  readonly signal: AbortSignal;
}

/** A project folder. Nothing is read until it is needed. */
export function openProject(directory = '.'): Metricube {
  return new Metricube(resolve(directory));
}

/** Each part is imported on first use, so that a command starts no more code than it runs. */
export class Metricube extends Questions implements AsyncDisposable {
  readonly directory: string;
  readonly #servers = new Set<{ close(): Promise<void> }>();
  #latest: Promise<LatestBuild> | undefined;

  constructor(directory: string) {
    super(async (work) => (await this.#builds()).use({ caller: { kind: 'owner' } }, work));
    this.directory = directory;
  }

  /** Writes a new project into the folder, from a template or around a data file. */
  async init(options: InitOptions = {}): Promise<InitReport> {
    return (await import('./init/init-project.js')).initProject(this.directory, options);
  }

  /** Builds and publishes the project. Throws a ProjectError with all its mistakes, and then publishes nothing. */
  async build(options: BuildOptions = {}): Promise<BuildSummary> {
    return (await import('./build/build-project.js')).buildProject(this.directory, options, this.#withDraft);
  }

  /** Builds, and builds again whenever the project's files change, until `signal` is aborted. */
  async watch({ onBuild, signal, ...options }: WatchOptions): Promise<void> {
    const { watchProject } = await import('./build/watch.js');
    let { fullRefresh } = options;
    const run = async (): Promise<readonly string[]> => {
      const outcome = await this.build({ ...options, fullRefresh }).catch((error: Error) => error);
      onBuild(outcome);
      if (outcome instanceof Error) return [];
      fullRefresh = false;
      return outcome.exported;
    };
    return watchProject(this.directory, options, run, signal);
  }

  /** Runs the data tests and the tests on metrics, and publishes nothing. Throws a ProjectError if any fails. */
  async test(options: BuildOptions = {}): Promise<TestSummary> {
    return (await import('./build/trials/test-project.js')).testProject(this.directory, options, this.#withDraft);
  }

  /** The age of each source that has a `freshness`. */
  async freshness(options: BuildOptions = {}): Promise<Freshness[]> {
    return (await import('./build/trials/freshness.js')).checkFreshness(this.directory, options);
  }

  /** Checks the set-up without building. */
  async debug(options: ProjectOptions = {}): Promise<Diagnosis> {
    return (await import('./build/trials/debug.js')).debugProject(this.directory, options);
  }

  /** One query that makes a metric's cube from the project's models, or the rendered SQL of a model or data test. */
  async compile(name: string, options: ProjectOptions = {}): Promise<string> {
    return (await import('./build/trials/compile.js')).compile(this.directory, name, options);
  }

  /** Writes the project's MetricFlow definitions as facts and metrics, and lists what it could not carry over. */
  async import(options: ImportOptions = {}): Promise<ImportReport> {
    return (await import('./import/import-metricflow.js')).importMetricFlow(this.directory, options);
  }

  async isBuilt(): Promise<boolean> {
    return existsSync(cubePath(this.directory));
  }

  /** The builds that are kept, the last to be published first. */
  async builds(): Promise<ListedBuild[]> {
    return (await import('./build/roll-back.js')).listBuilds(this.directory);
  }

  /** Publishes a kept build again. */
  async rollback(options: RollbackOptions = {}): Promise<KeptBuild> {
    return (await import('./build/roll-back.js')).rollBack(this.directory, options);
  }

  /** Publishes the build in another folder too, which can then be served without the sources. */
  async copy(folder: string): Promise<KeptBuild> {
    return (await import('./build/copy-build.js')).copyBuild(this.directory, resolve(folder));
  }

  /** The build as `access` shows it to a caller with these claims. */
  as(claims: Claims): Questions {
    return new Questions(async (work) => {
      const access = (await import('./project/read-serving.js')).accessOf(this.directory);
      return (await this.#builds()).use({ caller: { kind: 'known', access, claims } }, work);
    });
  }

  /** A token that the server takes, signed with the secret of `access`. */
  async token(claims: Claims = {}, options: TokenOptions = {}): Promise<string> {
    const access = (await import('./project/read-serving.js')).accessOf(this.directory);
    return (await import('./policy/mint-token.js')).mintToken(access, claims, options);
  }

  /** The rows of a built model, seed or source: all of them, unless there is a limit. */
  async show(
    model: string,
    { limit, ...options }: ProjectOptions & { readonly limit?: number | undefined } = {},
  ): Promise<ModelRows> {
    const { showModel } = await import('./query/show-model.js');
    const readView: ReadView = async (...view) =>
      (await import('./build/trials/read-view.js')).readView(this.directory, options, ...view);
    return this.use(({ files }, budget) => showModel(files, model, limit, readView, budget));
  }

  /** A Node request listener with all that `serve` answers, under the same access rules and limits. */
  async handler(options: HandlerOptions = {}): Promise<RequestListener> {
    const service = await (await import('./serving.js')).openService(this.directory, options);
    this.#servers.add(service);
    return service.listener;
  }

  async serve(options: ServeOptions = {}): Promise<RunningServer> {
    const server = await (await import('./serving.js')).serve(this.directory, options);
    this.#servers.add(server);
    return server;
  }

  /** Stops its servers, and releases the build's files. */
  async close(): Promise<void> {
    const open = [...this.#servers, await this.#latest];
    this.#servers.clear();
    await Promise.all(open.map((it) => it?.close()));
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  readonly #withDraft: WithDraft = async (path, work) => {
    const { withDraft } = await import('./query/shared-build.js');
    return withDraft(this.directory, path, (use) => work((question) => new Questions(use).query(question)));
  };

  #builds(): Promise<LatestBuild> {
    this.#latest ??= import('./query/latest-build.js').then(({ LatestBuild }) => new LatestBuild(this.directory));
    return this.#latest;
  }
}
