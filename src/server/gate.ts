import type { IncomingMessage } from 'node:http';
import type { Logger } from 'pino';
import { MetricubeError } from '../diagnostics/metricube-error.js';
import type { Access } from '../policy/access.js';
import { SHORTEST_SECRET, secretIn } from '../policy/credentials.js';
import { isLoopback, type Serving } from '../policy/serving.js';
import { Authenticator, type Known } from './authenticate.js';

export interface SettingsFile {
  /** Changes whenever the file does. */
  version(): string;
  /** Throws its mistakes. */
  read(): Serving;
}

export interface Exposure {
  /** Whether other machines may call without `access`. */
  readonly isPublic?: boolean | undefined;
  /** Whether it is known to listen beyond this machine. */
  readonly isRemote?: boolean | undefined;
}

export const ANYONE = { kind: 'anyone', name: undefined } as const;
const OPEN_HINT = 'Set "access" in metricube.yml, or say --public to let anyone read everything.';

/** Decides who gets in. It follows changes to `access`, so that a key can be withdrawn from a running server. */
export class Gate {
  /** As they were at the start. */
  readonly settings: Serving;
  access: Access | undefined;
  readonly #file: SettingsFile;
  readonly #exposure: Exposure;
  readonly #log: Logger;
  #authenticator: Authenticator | undefined;
  #version: string;

  constructor(file: SettingsFile, exposure: Exposure, log: Logger) {
    this.#file = file;
    this.#exposure = exposure;
    this.#log = log;
    this.#version = file.version();
    this.settings = file.read();
    if (this.settings.access) this.#use(this.settings.access);
    else if (exposure.isRemote && !exposure.isPublic)
      throw new MetricubeError('FORBIDDEN', 'Without "access", the server listens only on this machine.', OPEN_HINT);
  }

  /** Whether `access` has changed. A file that is broken, or half saved, changes nothing. */
  reload(): boolean {
    const version = this.#file.version();
    if (version === this.#version) return false;
    this.#version = version;
    try {
      const { access } = this.#file.read();
      if (access) this.#use(access);
      else if (this.access) throw new Error('"access" is gone. It stays in force until the server is restarted.');
      return access !== undefined;
    } catch (error) {
      this.#log.error({ cause: (error as Error).message }, 'settings not reloaded');
      return false;
    }
  }

  checkAddress({ socket, headers }: IncomingMessage): void {
    // A Unix socket has no address.
    if (!isLoopback(socket.localAddress ?? 'localhost')) {
      if (this.access || this.#exposure.isPublic) return;
      throw new MetricubeError('FORBIDDEN', 'Without "access", the server answers only on its own machine.');
    }
    // A web page can point a name of its own at 127.0.0.1, and would then count as the same origin.
    // A browser always names a host, and a load balancer's probe may not.
    const host = (headers.host ?? 'localhost').replace(/:\d*$/, '').toLowerCase();
    if (isLoopback(host) || this.settings.allowedHosts.includes(host)) return;
    throw new MetricubeError(
      'FORBIDDEN',
      'This host name is not served.',
      'Use localhost, or list it in "allowed_hosts".',
    );
  }

  identify({ headers }: IncomingMessage): Promise<Known> | typeof ANYONE {
    return this.#authenticator?.identify(headers) ?? ANYONE;
  }

  #use(access: Access): void {
    const variable = access.jwt?.secretEnv;
    if (variable && secretIn(variable).length < SHORTEST_SECRET) {
      const message = `${variable.text} is under ${SHORTEST_SECRET} characters, so tokens could be forged.`;
      if (this.#exposure.isRemote) throw new MetricubeError('FORBIDDEN', message, 'Use a longer secret.');
      this.#log.warn(message);
    }
    this.#authenticator = new Authenticator(access);
    this.access = access;
  }
}
