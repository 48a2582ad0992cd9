import { on } from 'node:events';
import type { ServerResponse } from 'node:http';
import { overLimit } from '../policy/limits.js';
import type { LatestBuild } from '../query/latest-build.js';
import type { BuildInfo } from '../query/published-cube.js';

/** Tells subscribers of new builds. */
export class Announcer {
  readonly #latest: LatestBuild;
  readonly #open = new Set<AbortController>();

  #hasEnded = false;

  constructor(latest: LatestBuild) {
    this.#latest = latest;
  }

  get count(): number {
    return this.#open.size;
  }

  /** `isWelcome` is asked before each announcement, since a token can expire and a key be withdrawn. */
  subscribe(
    response: ServerResponse,
    after: string | undefined,
    isWelcome: () => Promise<boolean>,
  ): AsyncIterable<BuildInfo> {
    const { limits } = this.#latest.engine;
    if (this.count >= limits.subscriptions) throw overLimit(limits, 'subscriptions');
    const stop = new AbortController();
    const builds = on(this.#latest, 'opened', { signal: stop.signal });
    const end = (): void => void (this.#open.delete(stop) && stop.abort());
    this.#open.add(stop);
    if (response.closed || this.#hasEnded) end();
    else response.once('close', end);

    const current = this.#latest.current?.info;
    return (async function* () {
      if (current && after !== undefined && after !== current.id) yield current;
      try {
        for await (const [build] of builds) {
          if (!(await isWelcome())) return;
          yield build;
        }
      } catch (error) {
        if (!stop.signal.aborted) throw error;
      }
    })();
  }

  endAll(): void {
    this.#hasEnded = true;
    for (const stop of this.#open) stop.abort();
  }
}
