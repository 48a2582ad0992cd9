import type { Access } from './access.js';
import type { Limits } from './limits.js';

/** What metricube.yml says of how a build is served. */
export interface Serving {
  readonly access: Access | undefined;
  readonly limits: Limits;
  /** The web pages that may read answers. */
  readonly allowedOrigins: readonly string[];
  /** The names, besides this machine's own, under which a proxy may reach the server on loopback. */
  readonly allowedHosts: readonly string[];
}

export function isLoopback(host: string): boolean {
  return /^((::ffff:)?127(\.\d{1,3}){3}|localhost|::1|\[::1\])$/i.test(host);
}
