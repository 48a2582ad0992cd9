import { statSync } from 'node:fs';
import { MetricubeError } from '../diagnostics/metricube-error.js';
import { cubePath } from '../store/paths.js';
import { PublishedCube } from './published-cube.js';

interface Lease {
  readonly version: string;
  readonly cube: Promise<PublishedCube>;
  users: number;
}

/** Follows a project's published build. Work that has begun on one build ends on it. */
export class LatestBuild {
  readonly #directory: string;
  #current: Lease | undefined;

  constructor(directory: string) {
    this.#directory = directory;
  }

  get exists(): boolean {
    return this.#version() !== undefined;
  }

  async use<Result>(work: (cube: PublishedCube) => Result | Promise<Result>): Promise<Result> {
    const build = this.#latest();
    build.users++;
    try {
      return await work(await build.cube);
    } finally {
      build.users--;
      if (build !== this.#current) await closeIfIdle(build);
    }
  }

  /** Releases the file once running work has ended. Later work opens it again. */
  async close(): Promise<void> {
    const build = this.#current;
    this.#current = undefined;
    if (build) await closeIfIdle(build);
  }

  #latest(): Lease {
    const version = this.#version();
    // A build that is open still answers after target/ has been removed.
    if (this.#current && (version ?? this.#current.version) === this.#current.version) return this.#current;
    if (!version) throw new MetricubeError('NO_BUILD', 'The project has not been built.', 'Run "metricube build".');
    void this.close();
    const build = { version, cube: PublishedCube.open(this.#directory), users: 0 };
    build.cube.catch(() => {
      if (this.#current === build) this.#current = undefined;
    });
    this.#current = build;
    return build;
  }

  #version(): string | undefined {
    const file = statSync(cubePath(this.#directory), { throwIfNoEntry: false });
    return file && `${file.ino} ${file.mtimeMs}`;
  }
}

async function closeIfIdle(build: Lease): Promise<void> {
  if (build.users === 0)
    await build.cube.then(
      (cube) => cube.build.database.close(),
      () => {},
    );
}
