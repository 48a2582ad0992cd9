import type { RequestListener } from 'node:http';
import type { Registry } from '@prometheus-io/client';
import type { Logger } from 'pino';
import { checkRuleNames } from '../catalog/check-rules.js';
import { MetricubeError } from '../diagnostics/metricube-error.js';
import { Problems } from '../diagnostics/problems.js';
import type { Limits } from '../policy/limits.js';
import { LatestBuild } from '../query/latest-build.js';
import { engineFor } from '../query/queue.js';
import { needsAccess } from '../query/shared-build.js';
import { Announcer } from './announcer.js';
import { type Exposure, Gate, type SettingsFile } from './gate.js';
import { graphqlEndpoint } from './graphql/endpoint.js';
import { createLog, type LogOptions } from './log.js';
import { Monitor } from './monitor.js';
import { Outbox } from './outbox.js';
import { httpOf, refuse } from './refusals.js';
import { router } from './routes.js';
import { type Services, Visit } from './visit.js';

export interface HandlerOptions extends LogOptions, Pick<Exposure, 'isPublic'> {}

export interface ServiceOptions extends LogOptions, Exposure {
  /** For one of several processes: how many share the limits on memory, and how their figures are put together. */
  readonly team?:
    | { readonly size: number; readonly isRunning: boolean; gather(own: Registry): () => Promise<string> }
    | undefined;
}

export interface ServedProject extends SettingsFile {
  readonly directory: string;
  readonly metricubeVersion: string;
  isRolledBack(build: string): boolean;
}

/** How soon a new build or new `access` is noticed when no request comes. */
const POLL_MILLISECONDS = 250;
/** A client that is cut off while it is still sending never reads why. */
const LINGER_MILLISECONDS = 1000;

/** Everything that answers HTTP for one project. */
export class Service {
  readonly log: Logger;
  readonly limits: Limits;
  readonly #services: Services;
  readonly #monitor: Monitor;
  readonly #route: (visit: Visit) => Promise<unknown>;
  #polling: NodeJS.Timeout | undefined;
  #isDraining = false;

  private constructor(project: ServedProject, options: ServiceOptions) {
    this.log = createLog(options);
    const gate = new Gate(project, options, this.log);
    const { limits } = gate.settings;
    const share = (megabytes: number): number => Math.ceil(megabytes / (options.team?.size ?? 1));
    this.limits = {
      ...limits,
      engine_memory_mb: share(limits.engine_memory_mb),
      cache_memory_mb: share(limits.cache_memory_mb),
    };
    const latest = new LatestBuild(project.directory, engineFor(this.limits, true));
    latest.on('opened', ({ id, builtAt }) => this.log.info({ build: id, builtAt }, 'serving a new build'));
    latest.on('refused', ({ message }) => this.log.error({ cause: message }, 'still serving the last build'));
    this.#services = {
      latest,
      gate,
      announcer: new Announcer(latest),
      outbox: new Outbox(this.limits),
      version: project.metricubeVersion,
    };
    this.#monitor = new Monitor(this.#services, this.log);
    const { registry } = this.#monitor;
    this.#route = router(this.#services, {
      graphql: graphqlEndpoint(this.limits, (fault, visit) => this.#report(fault, visit)),
      metrics: options.team?.gather(registry) ?? (() => registry.metrics()),
      isReady: () => !this.#isDraining && this.#canAnswer(),
    });
  }

  static async open(project: ServedProject, options: ServiceOptions): Promise<Service> {
    const service = new Service(project, options);
    const { latest, gate } = service.#services;
    try {
      await latest.refresh();
      const { id } = latest.required().info;
      if (!service.#canAnswer()) throw needsAccess();
      // After a rollback the rules may name what only the newer build has, and a worker joins others who took them.
      if (project.isRolledBack(id) || options.team?.isRunning) service.#warnOfNames();
      else service.#unknownNames().throwIfAny();
    } catch (error) {
      await latest.close();
      throw error;
    }
    service.#polling = setInterval(() => {
      if (gate.reload()) {
        service.log.info('access reloaded');
        service.#warnOfNames();
      }
      latest.refresh().catch((error) => service.#report(error));
    }, POLL_MILLISECONDS).unref();
    return service;
  }

  readonly listener: RequestListener = (request, response) => {
    const visit = new Visit(request, response, this.#services);
    response.setHeader('x-request-id', visit.id).setHeader('cache-control', 'no-store');
    response.setHeader('x-content-type-options', 'nosniff');
    if (this.#isDraining) response.setHeader('connection', 'close');
    const { socket } = request;
    response.on('close', () => {
      visit.stop();
      this.#monitor.record(visit);
      if (!request.complete) setTimeout(() => request.complete || socket.destroy(), LINGER_MILLISECONDS).unref();
    });
    this.#route(visit).catch((error) => {
      if (!(error instanceof MetricubeError)) this.#report(error, visit);
      const { code, message } = error instanceof MetricubeError ? error : UNEXPECTED;
      visit.code = code;
      const http = error instanceof MetricubeError && httpOf(error.code);
      if (response.headersSent) response.destroy();
      else refuse(response, http || { status: code === 'FORBIDDEN' ? 403 : 500 }, code, message);
    });
  };

  /** Says that it is no longer ready, and ends subscriptions, which would otherwise never finish. */
  drain(): void {
    this.#isDraining = true;
    this.#services.announcer.endAll();
  }

  async close(): Promise<void> {
    this.drain();
    clearInterval(this.#polling);
    await this.#services.latest.close();
  }

  #canAnswer(): boolean {
    const { latest, gate } = this.#services;
    return latest.current !== undefined && (gate.access !== undefined || !latest.current.files.manifest.rules);
  }

  #unknownNames(): Problems {
    const { latest, gate } = this.#services;
    const problems = new Problems();
    if (gate.access && latest.current) checkRuleNames(gate.access, latest.current.files.schema.catalog, problems);
    return problems;
  }

  #warnOfNames(): void {
    const { first } = this.#unknownNames();
    if (first)
      this.log.warn({ cause: `${first.file}:${first.line}: ${first.message}` }, 'a rule names what the build lacks');
  }

  #report(fault: unknown, visit?: Visit): void {
    this.log.error({ requestId: visit?.id, err: fault }, 'unexpected error');
  }
}

const UNEXPECTED = { code: 'INTERNAL_SERVER_ERROR', message: 'Unexpected error.' };
