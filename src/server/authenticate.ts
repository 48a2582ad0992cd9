import type { IncomingHttpHeaders } from 'node:http';
import { createRemoteJWKSet, errors, type JWTVerifyGetKey, jwtVerify } from 'jose';
import { LRUCache } from 'lru-cache';
import { MetricubeError } from '../diagnostics/metricube-error.js';
import type { Access, Claims, Jwt } from '../policy/access.js';
import { hashOfKey, secretIn } from '../policy/credentials.js';

export interface Known {
  readonly kind: 'known';
  readonly access: Access;
  readonly claims: Claims;
  /** For the log: the name of an API key, or the subject of a token. */
  readonly name: string | undefined;
}

/** An issuer's clock may be a little ahead of ours. No token is taken past its end. */
const CLOCK_SECONDS = 30;
/** A key that is withdrawn from a JWKS stops working within this time and that of jose's own cache. */
const TRUSTED_MILLISECONDS = 60_000;

function unknown(message: string): MetricubeError {
  return new MetricubeError('UNAUTHENTICATED', message);
}

/** Tells who is calling, under one version of `access`. */
export class Authenticator {
  readonly #access: Access;
  readonly #keyFor: JWTVerifyGetKey | undefined;
  /** Checking a signature takes longer than answering from the cube. */
  readonly #verified = new LRUCache<string, Known>({
    maxSize: 10_000_000,
    sizeCalculation: (_, token) => token.length,
    ttl: TRUSTED_MILLISECONDS,
  });

  constructor(access: Access) {
    this.#access = access;
    this.#keyFor = access.jwt && keysOf(access.jwt);
  }

  async identify(headers: IncomingHttpHeaders): Promise<Known> {
    const token = /^Bearer +(\S+)$/i.exec(headers.authorization ?? '')?.[1] ?? headers['x-api-key'];
    if (typeof token !== 'string' || !token)
      throw unknown('Send a token or an API key, as "Authorization: Bearer ...".');
    return this.#verified.get(token) ?? this.#verify(token);
  }

  async #verify(token: string): Promise<Known> {
    const access = this.#access;
    const key = access.apiKeys.get(hashOfKey(token));
    if (key) return { kind: 'known', access, ...key };
    if (!this.#keyFor || !access.jwt) throw unknown('The API key is not known.');
    const { issuer, audience, secretEnv } = access.jwt;
    const { payload } = await jwtVerify(token, this.#keyFor, {
      clockTolerance: CLOCK_SECONDS,
      ...(issuer && { issuer }),
      ...(audience && { audience }),
      ...(secretEnv && { algorithms: ['HS256', 'HS384', 'HS512'] }),
    }).catch(explain);
    const ttl = Math.min(TRUSTED_MILLISECONDS, Math.floor((payload.exp ?? Infinity) * 1000 - Date.now()));
    if (ttl <= 0) throw unknown(EXPIRED);
    const known: Known = { kind: 'known', access, claims: payload, name: payload.sub };
    this.#verified.set(token, known, { ttl });
    return known;
  }
}

const EXPIRED = 'The token has expired.';

function explain(error: unknown): never {
  if (error instanceof MetricubeError) throw error;
  if (error instanceof errors.JWTExpired) throw unknown(EXPIRED);
  if (error instanceof errors.JWTClaimValidationFailed) throw unknown(`The token's "${error.claim}" is not accepted.`);
  throw unknown('The token or API key is not valid.');
}

function keysOf({ secretEnv, jwksUrl = '' }: Jwt): JWTVerifyGetKey {
  if (secretEnv) {
    const secret = secretIn(secretEnv);
    return () => secret;
  }
  const published = createRemoteJWKSet(new URL(jwksUrl));
  const tokensFault = [errors.JWKSNoMatchingKey, errors.JWKSMultipleMatchingKeys, errors.JOSENotSupported];
  return (header, token) =>
    published(header, token).catch((error) => {
      if (tokensFault.some((kind) => error instanceof kind)) throw error;
      // The token may be good, so the client must not be told to throw it away.
      throw new MetricubeError('UNAVAILABLE', 'The keys at "jwks_url" cannot be fetched.', 'Try again shortly.');
    });
}
