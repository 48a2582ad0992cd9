import { hash, randomUUID } from 'node:crypto';
import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Budget } from '../query/budget.js';
import type { LatestBuild } from '../query/latest-build.js';
import type { BuildInfo, PublishedCube } from '../query/published-cube.js';
import type { Announcer } from './announcer.js';
import type { Known } from './authenticate.js';
import type { ANYONE, Gate } from './gate.js';
import type { Outbox } from './outbox.js';

export interface Services {
  readonly latest: LatestBuild;
  readonly gate: Gate;
  readonly announcer: Announcer;
  readonly outbox: Outbox;
  /** Of Metricube, since an upgrade can change an answer to the same build. */
  readonly version: string;
}

/** One HTTP request, and what the log will say of it. */
export class Visit {
  readonly request: IncomingMessage;
  readonly response: ServerResponse;
  readonly id: string;
  readonly path: string;
  readonly start = performance.now();
  caller: Known | typeof ANYONE | undefined;
  build: string | undefined;
  operation: string | undefined;
  /** That of the first error. */
  code: string | undefined;
  readonly #services: Services;
  #budget: Budget | undefined;

  constructor(request: IncomingMessage, response: ServerResponse, services: Services) {
    this.request = request;
    this.response = response;
    this.#services = services;
    const given = request.headers['x-request-id'];
    this.id = typeof given === 'string' && /^[\w.:=-]{1,100}$/.test(given) ? given : randomUUID();
    [this.path = '/'] = (request.url ?? '/').split('?', 1);
  }

  async identify(): Promise<Known | typeof ANYONE> {
    this.caller = await this.#services.gate.identify(this.request);
    return this.caller;
  }

  /** The server's only way to a build, which is as the caller may see it. */
  async use<Result>(work: (cube: PublishedCube, budget: Budget) => Result | Promise<Result>): Promise<Result> {
    const onStart = (budget: Budget): void => {
      this.#budget = budget;
      if (this.response.closed) budget.stop();
    };
    return this.#services.latest.use({ caller: this.caller ?? (await this.identify()), onStart }, work);
  }

  /** For when the client has gone. */
  stop(): void {
    this.#budget?.stop();
  }

  /** Throws if there is no room for an answer of this size. Only one without errors may be kept by the client. */
  answerFrom(cube: PublishedCube, cells: number, isWhole: boolean): void {
    const { response } = this;
    this.#services.outbox.makeRoom(response, cells);
    this.build = cube.info.id;
    response.setHeader('metricube-build', cube.info.id).setHeader('metricube-built-at', cube.info.builtAt);
    if (this.request.method !== 'GET' || !isWhole) return;
    response.setHeader('etag', `W/${this.#tagFor(cube)}`).setHeader('cache-control', 'private, no-cache');
    response.appendHeader('vary', 'authorization, x-api-key, accept');
  }

  /** Whether the client already holds the answer, which is known without working it out. */
  async isFresh(): Promise<boolean> {
    const held = this.request.method === 'GET' && this.request.headers['if-none-match'];
    if (!held) return false;
    return this.use((cube) => {
      if (!held.includes(this.#tagFor(cube))) return false;
      this.answerFrom(cube, 0, true);
      return true;
    });
  }

  newBuilds(after: string | undefined): AsyncIterable<BuildInfo> {
    const isWelcome = (): Promise<boolean> => this.identify().then(Boolean, () => false);
    return this.#services.announcer.subscribe(this.response, after, isWelcome);
  }

  #tagFor({ info, view }: PublishedCube): string {
    const asked = [this.#services.version, info.id, view.id, this.request.url, this.request.headers.accept];
    return `"${hash('sha256', JSON.stringify(asked), 'base64url').slice(0, 27)}"`;
  }
}
