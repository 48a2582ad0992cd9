import { once } from 'node:events';
import { createServer, type RequestListener, type Server } from 'node:http';
import { MetricubeError } from '../diagnostics/metricube-error.js';

export const HOST = '127.0.0.1';
const LOCAL_NAMES = /^(127\.0\.0\.1|localhost|\[::1\])(:\d+)?$/i;

/** Serves on this machine only. */
export async function listen(handler: RequestListener, port: number): Promise<Server> {
  const server = createServer((request, response) => {
    // A web page can point a name of its own at 127.0.0.1, and would then count as the same origin.
    if (!LOCAL_NAMES.test(request.headers.host ?? '')) response.writeHead(403).end('Use 127.0.0.1 or localhost.\n');
    else if (request.url === '/') response.writeHead(302, { location: '/graphql' }).end();
    else handler(request, response);
  });
  await once(server.listen(port, HOST), 'listening').catch((error: NodeJS.ErrnoException) => {
    const cause = error.code === 'EADDRINUSE' ? 'is in use' : `cannot be used (${error.code})`;
    throw new MetricubeError('INVALID_ARGUMENT', `Port ${port} ${cause}.`, 'Choose another with --port.');
  });
  return server;
}
