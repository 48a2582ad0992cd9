import { isLoopback } from './policy/serving.js';
import { settingsOf, versionOfSettings } from './project/read-serving.js';
import { type Address, listen, type RunningServer, USUAL_HOST } from './server/listen.js';
import { type HandlerOptions, Service, type ServiceOptions } from './server/service.js';
import { keptBuilds } from './store/kept-builds.js';
import { VERSION } from './store/manifest.js';

export interface ServeOptions extends HandlerOptions, Address, Pick<ServiceOptions, 'team'> {}

/** Gives the server what it needs of a project's files, which it does not read itself. */
export function openService(directory: string, options: ServiceOptions): Promise<Service> {
  const project = {
    directory,
    metricubeVersion: VERSION,
    read: () => settingsOf(directory),
    version: () => versionOfSettings(directory),
    isRolledBack: (build: string) => keptBuilds(directory).some(({ id, isReturnedTo }) => id === build && isReturnedTo),
  };
  return Service.open(project, options);
}

export async function serve(directory: string, options: ServeOptions): Promise<RunningServer> {
  const service = await openService(directory, { ...options, isRemote: !isLoopback(options.host ?? USUAL_HOST) });
  return listen(service, options).catch(async (error) => {
    await service.close();
    throw error;
  });
}
