import { MetricubeError } from '../diagnostics/metricube-error.js';
import { type Access, type Claims, grantFor } from '../policy/access.js';
import { UNTIMED } from '../policy/limits.js';
import { Budget } from './budget.js';
import { OpenBuild } from './open-build.js';
import { grantedView, viewIdOf, wholeView } from './open-view.js';
import { type BuildInfo, PublishedCube } from './published-cube.js';
import { type Engine, engineFor } from './queue.js';

export type Caller =
  /** Has the build's files, and so could read all of it anyway. */
  | { readonly kind: 'owner' }
  /** Calls a server that has no `access`. */
  | { readonly kind: 'anyone' }
  | { readonly kind: 'known'; readonly access: Access; readonly claims: Claims };

export type UseCube = <Result>(
  work: (cube: PublishedCube, budget: Budget) => Result | Promise<Result>,
) => Promise<Result>;

/** An open build, and what each caller gets of it. */
export class SharedBuild {
  readonly files: OpenBuild;
  readonly info: BuildInfo;
  readonly #whole: PublishedCube;
  #users = 0;
  #isRetired = false;

  private constructor(files: OpenBuild, whole: PublishedCube) {
    this.files = files;
    this.info = whole.info;
    this.#whole = whole;
  }

  static async open(directory: string, engine: Engine, path?: string): Promise<SharedBuild> {
    const files = await OpenBuild.open(directory, engine, path);
    try {
      return new SharedBuild(files, new PublishedCube(files, await wholeView(files)));
    } catch (error) {
      await files.database.close();
      throw error;
    }
  }

  async use<Result>(
    caller: Caller,
    budget: Budget,
    work: (cube: PublishedCube) => Result | Promise<Result>,
  ): Promise<Result> {
    this.#users++;
    try {
      return await work(await this.#cubeFor(caller, budget));
    } finally {
      if (--this.#users === 0 && this.#isRetired) void this.files.database.close();
    }
  }

  /** Releases the files once running work has ended. */
  async retire(): Promise<void> {
    this.#isRetired = true;
    if (this.#users === 0) await this.files.database.close();
  }

  #cubeFor(caller: Caller, budget: Budget): PublishedCube | Promise<PublishedCube> {
    const { files } = this;
    if (caller.kind === 'anyone' && files.manifest.rules) throw needsAccess();
    if (caller.kind !== 'known') return this.#whole;
    const grant = grantFor(caller.access, files.manifest.rules, caller.claims);
    const id = viewIdOf(grant);
    if (!id) return this.#whole;
    return files.cache.of(id).compute('cube', budget, async (turn) => {
      const { value, cells } = await grantedView(files, grant, id, turn);
      return { value: new PublishedCube(files, value), cells };
    });
  }
}

export function needsAccess(): MetricubeError {
  const hint = 'Put metricube.yml beside target/, or build again without "access".';
  return new MetricubeError('UNAVAILABLE', 'The build was made with "access", and is not served without it.', hint);
}

/** Opens a build that is not published yet for some work. */
export async function withDraft<Result>(
  directory: string,
  path: string,
  work: (use: UseCube) => Promise<Result>,
): Promise<Result> {
  const build = await SharedBuild.open(directory, engineFor(UNTIMED, false), path);
  const use: UseCube = (ask) => {
    const budget = new Budget(UNTIMED);
    return build.use({ kind: 'owner' }, budget, (cube) => ask(cube, budget));
  };
  return work(use).finally(() => build.retire());
}
