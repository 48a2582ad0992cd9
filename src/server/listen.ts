import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { MetricubeError } from '../diagnostics/metricube-error.js';
import type { Service } from './service.js';

export interface Address {
  /** 127.0.0.1 by default. */
  readonly host?: string | undefined;
  /** 4000 by default, and 0 for any that is free. */
  readonly port?: number | undefined;
}

export interface RunningServer {
  /** That of GraphQL. */
  readonly url: string;
  /** Takes no new requests, and resolves when those under way have been answered. */
  close(): Promise<void>;
}

export const USUAL_HOST = '127.0.0.1';

const OPTIONS = {
  // Room for a token that lists some thousand values, or a dashboard's query in the URL.
  maxHeaderSize: 128_000,
  // A request has this long to arrive, however slowly it is sent.
  requestTimeout: 30_000,
  headersTimeout: 10_000,
  connectionsCheckingInterval: 1000,
  // Longer than a load balancer keeps a connection, or it would now and then use one that we have just closed.
  keepAliveTimeout: 75_000,
};
const SWEEP_MILLISECONDS = 100;

export async function listen(service: Service, { host = USUAL_HOST, port = 4000 }: Address): Promise<RunningServer> {
  const server = createServer(OPTIONS, service.listener);
  await once(server.listen({ port, host, backlog: 4096 }), 'listening').catch(({ code }: NodeJS.ErrnoException) => {
    throw code === 'EADDRINUSE'
      ? new MetricubeError('INVALID_ARGUMENT', `Port ${port} is in use.`, 'Choose another with --port.')
      : new MetricubeError(
          'INVALID_ARGUMENT',
          `Cannot listen on ${host}, port ${port} (${code}).`,
          'Check --host and --port.',
        );
  });
  const shown = host.includes(':') ? `[${host}]` : host;

  async function close(): Promise<void> {
    service.log.info('stopping');
    service.drain();
    // A connection falls idle when its answer has gone, and no answer takes longer than the limit.
    using _sweep = setInterval(() => server.closeIdleConnections(), SWEEP_MILLISECONDS);
    using _limit = setTimeout(() => server.closeAllConnections(), (service.limits.query_seconds + 1) * 1000);
    await once(server.close(), 'close');
    await service.close();
  }
  let closing: Promise<void> | undefined;
  return {
    url: `http://${shown}:${(server.address() as AddressInfo).port}/graphql`,
    close: () => (closing ??= close()),
  };
}
