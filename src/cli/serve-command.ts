import { once } from 'node:events';
import type { AddressInfo } from 'node:net';
import type { Metricube, ProjectOptions } from '../index.js';
import { HOST, listen } from '../server/listen.js';
import { runBuild } from './build-command.js';

const GRACE_MILLISECONDS = 2000;

/** Serves until the process is asked to stop. */
export async function runServe(project: Metricube, options: ProjectOptions & { readonly port: number }): Promise<void> {
  if (!(await project.isBuilt())) console.error(await runBuild(project, options));
  const server = await listen(await project.handler(), options.port);
  for (const signal of ['SIGINT', 'SIGTERM']) {
    process.once(signal, () => {
      server.close();
      setTimeout(() => server.closeAllConnections(), GRACE_MILLISECONDS).unref();
    });
  }
  console.log(`Serving GraphQL at http://${HOST}:${(server.address() as AddressInfo).port}/graphql`);
  await once(server, 'close');
}
