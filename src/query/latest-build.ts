import { EventEmitter } from 'node:events';
import { statSync } from 'node:fs';
import { MetricubeError } from '../diagnostics/metricube-error.js';
import { UNTIMED } from '../policy/limits.js';
import { cubePath } from '../store/paths.js';
import { Budget } from './budget.js';
import type { BuildInfo, PublishedCube } from './published-cube.js';
import { type Engine, engineFor } from './queue.js';
import { type Caller, SharedBuild } from './shared-build.js';

const RETRY_MILLISECONDS = 1000;

export interface Asker {
  readonly caller: Caller;
  /** Is given the request's budget, to stop it if the client goes away. */
  onStart?(budget: Budget): void;
}

/**
 * Follows a project's published build. Work that has begun on one build ends on it.
 * While something listens for `refused`, a build that cannot be opened is reported there and the last one goes on answering.
 */
export class LatestBuild extends EventEmitter<{ opened: [BuildInfo]; refused: [Error] }> {
  readonly engine: Engine;
  readonly #directory: string;
  #current: { readonly version: string; readonly build: SharedBuild } | undefined;
  #opening: Promise<void> | undefined;
  #refused: { readonly version: string; readonly until: number } | undefined;

  constructor(directory: string, engine: Engine = engineFor(UNTIMED, false)) {
    super();
    // One for each subscription.
    this.setMaxListeners(0);
    this.#directory = directory;
    this.engine = engine;
  }

  get current(): SharedBuild | undefined {
    return this.#current?.build;
  }

  required(): SharedBuild {
    if (this.current) return this.current;
    throw new MetricubeError('NO_BUILD', 'The project has not been built.', 'Run "metricube build".');
  }

  async use<Result>(
    { caller, onStart }: Asker,
    work: (cube: PublishedCube, budget: Budget) => Result | Promise<Result>,
  ): Promise<Result> {
    for (;;) {
      await this.refresh();
      const build = this.required();
      using budget = new Budget(this.engine.limits);
      onStart?.(budget);
      const outcome = build.use(caller, budget, (cube) => work(cube, budget));
      await Promise.allSettled([outcome]);
      // Many builds in a row can clean up the one that a slow request began on. It then begins again.
      if (build.files.hasLostRows) await this.refresh();
      if (!build.files.hasLostRows || this.current === build) return await outcome;
    }
  }

  /** Moves to the published build, if that is another. One that is open still answers after target/ has been removed. */
  async refresh(): Promise<void> {
    for (let version = this.#newVersion(); version; version = this.#newVersion()) {
      this.#opening ??= this.#open(version).finally(() => {
        this.#opening = undefined;
      });
      await this.#opening;
    }
  }

  /** Releases the files once running work has ended. Later work opens them again. */
  async close(): Promise<void> {
    await Promise.allSettled([this.#opening]);
    const { current } = this;
    this.#current = undefined;
    await current?.retire();
  }

  #newVersion(): string | undefined {
    const file = statSync(cubePath(this.#directory), { throwIfNoEntry: false });
    const version = file && `${file.ino} ${file.mtimeMs}`;
    const isRefused = this.#current && version === this.#refused?.version && Date.now() < (this.#refused?.until ?? 0);
    const isOpen = version === this.#current?.version && !this.current?.files.isInvalidated;
    return isOpen || isRefused ? undefined : version;
  }

  async #open(version: string): Promise<void> {
    const last = this.current;
    const canWait = last !== undefined && this.listenerCount('refused') > 0;
    try {
      const build = await SharedBuild.open(this.#directory, this.engine);
      // A copy to a replica may bring the cube before its rows.
      if (canWait && !build.files.hadRows && last.files.hadRows) {
        await build.retire();
        throw new MetricubeError('UNREADABLE_BUILD', `The rows of build ${build.info.id} have not arrived.`);
      }
      this.#current = { version, build };
      void last?.retire();
      if (build.info.id !== last?.info.id) this.emit('opened', build.info);
    } catch (error) {
      if (!canWait) throw error;
      if (version !== this.#refused?.version) this.emit('refused', error as Error);
      this.#refused = { version, until: Date.now() + RETRY_MILLISECONDS };
    }
  }
}
