import type { IncomingMessage } from 'node:http';
import cors from 'cors';
import { MetricubeError } from '../diagnostics/metricube-error.js';
import { hasRole } from '../policy/access.js';
import { exampleQueries } from './graphql/example-queries.js';
import { graphiqlPage } from './graphql/graphiql-page.js';
import { refuse, sendJson } from './refusals.js';
import type { Services, Visit } from './visit.js';

export interface Endpoints {
  graphql(visit: Visit): unknown;
  /** In the text format of Prometheus. */
  metrics(): Promise<string>;
  isReady(): boolean;
}

export function router({ gate }: Services, endpoints: Endpoints): (visit: Visit) => Promise<unknown> {
  const { allowedOrigins } = gate.settings;
  const allowOrigins = cors({
    origin: (origin, decide) => decide(null, origin !== undefined && allowedOrigins.includes(origin)),
    methods: ['GET', 'POST'],
    exposedHeaders: ['etag', 'retry-after', 'x-request-id', 'metricube-build', 'metricube-built-at'],
    maxAge: 600,
  });

  async function graphql(visit: Visit): Promise<unknown> {
    const { request, response } = visit;
    // A browser cannot send a token for the page itself, so under `access` the page says nothing of the project.
    if (wantsPage(request)) {
      const page = await graphiqlPage(
        exampleQueries(gate.access ? [] : await visit.use(({ catalog }) => catalog.metrics)),
      );
      return response
        .writeHead(200, { 'content-type': 'text/html; charset=utf-8', 'x-frame-options': 'DENY' })
        .end(page);
    }
    await visit.identify();
    return (await visit.isFresh()) ? response.writeHead(304).end() : endpoints.graphql(visit);
  }

  async function metrics(visit: Visit): Promise<unknown> {
    const caller = await visit.identify();
    if (caller.kind === 'known') {
      const roles = caller.access.monitoringFor;
      if (roles && !hasRole(caller.access, caller.claims, roles))
        throw new MetricubeError('FORBIDDEN', 'None of your roles may read /metrics.');
    }
    const text = await endpoints.metrics();
    return visit.response.writeHead(200, { 'content-type': 'text/plain; version=0.0.4; charset=utf-8' }).end(text);
  }

  return async (visit) => {
    const { request, response, path } = visit;
    gate.checkAddress(request);
    if (allowedOrigins.length > 0) {
      // It either answers a preflight or sets headers, and does so at once.
      allowOrigins(request, response, () => {});
      if (response.writableEnded) return;
    }
    if (path === '/graphql') return graphql(visit);
    if (path === '/metrics') return metrics(visit);
    if (path === '/health') return sendJson(response, { status: 200 }, { status: 'alive' });
    if (path === '/ready' && !endpoints.isReady()) throw new MetricubeError('UNAVAILABLE', 'The server is not ready.');
    if (path === '/ready') return sendJson(response, { status: 200 }, { status: 'ready' });
    if (path === '/') return response.writeHead(302, { location: '/graphql' }).end();
    return refuse(response, { status: 404 }, 'NOT_FOUND', 'There is nothing at this path. GraphQL is at /graphql.');
  };
}

/** Java's client accepts HTML by default too, but only a browser names XHTML. */
function wantsPage({ method, url = '', headers: { accept = '' } }: IncomingMessage): boolean {
  return method === 'GET' && accept.includes(/[?&]query=/.test(url) ? 'application/xhtml+xml' : 'text/html');
}
