import { Counter, Gauge, Histogram, Registry } from '@prometheus-io/client';
import type { Logger } from 'pino';
import type { Services, Visit } from './visit.js';

/** Any other path would be a label of the caller's choosing. */
const PATHS = new Set(['/graphql', '/health', '/ready', '/metrics']);
const PROBES = new Set(['/health', '/ready']);
/** As nginx has it, for a client that left before its answer. */
const GONE = 499;

/** The log of requests, and the figures that Prometheus reads. Neither holds a query, a value or a credential. */
export class Monitor {
  readonly registry = new Registry();
  readonly #log: Logger;
  readonly #requests: Counter<'path' | 'status' | 'code'>;
  readonly #seconds: Histogram;

  constructor({ latest, announcer }: Services, log: Logger) {
    this.#log = log;
    const registers = [this.registry];
    this.#requests = new Counter({
      name: 'metricube_requests_total',
      help: 'HTTP requests, with the code of their first error.',
      labelNames: ['path', 'status', 'code'],
      registers,
    });
    this.#seconds = new Histogram({
      name: 'metricube_request_duration_seconds',
      help: 'The time that GraphQL requests took.',
      buckets: [0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10, 60],
      registers,
    });
    const gauge = (name: string, help: string, read: () => number, aggregator: 'sum' | 'min' = 'sum'): void =>
      void new Gauge({
        name,
        help,
        aggregator,
        registers,
        collect() {
          this.set(read());
        },
      });
    const inQueues = (state: 'running' | 'waiting') => (): number =>
      Object.values(latest.engine.queues).reduce((sum, queue) => sum + queue[state], 0);
    const builtAt = (): number => Date.parse(latest.current?.info.builtAt ?? '') / 1000;
    gauge('metricube_build_timestamp_seconds', 'When the build being served was made.', builtAt, 'min');
    gauge('metricube_queries_running', 'Queries in the engine.', inQueues('running'));
    gauge('metricube_queries_waiting', 'Queries waiting for their turn.', inQueues('waiting'));
    gauge('metricube_cache_bytes', 'The estimated size of the caches.', () => latest.current?.files.cache.bytes ?? 0);
    gauge('metricube_subscriptions', 'Open subscriptions.', () => announcer.count);
    gauge('process_resident_memory_bytes', 'Memory in use, with that of the engine.', () => process.memoryUsage.rss());
  }

  record({ id, request, response, start, caller, build, operation, code, ...visit }: Visit): void {
    const milliseconds = performance.now() - start;
    const status = response.headersSent ? response.statusCode : GONE;
    const path = PATHS.has(visit.path) ? visit.path : 'other';
    this.#requests.inc({ path, status, code: code ?? '' });
    // A subscription has neither, and lasts as long as its client likes.
    if (path === '/graphql' && (build ?? code)) this.#seconds.observe(milliseconds / 1000);
    const { method } = request;
    const ms = Math.round(milliseconds * 10) / 10;
    const entry = { requestId: id, method, path, status, ms, caller: caller?.name, operation, build, code };
    this.#log[PROBES.has(path) ? 'debug' : 'info'](entry, 'request');
  }
}
