import { SignJWT } from 'jose';
import { MetricubeError } from '../diagnostics/metricube-error.js';
import type { Access, Claims } from './access.js';
import { secretIn } from './credentials.js';

export interface TokenOptions {
  /** How long it holds, as in `15m`, `8h` or `30d`. An hour by default. */
  readonly expires?: string | undefined;
}

export async function mintToken({ jwt }: Access, claims: Claims, { expires = '1h' }: TokenOptions): Promise<string> {
  if (!jwt?.secretEnv) {
    const hint = 'With "jwks_url", tokens come from their issuer. "metricube api-key" makes a key instead.';
    throw new MetricubeError('INVALID_PROJECT', '"access" has no "jwt" with a "secret_env" to sign with.', hint);
  }
  if (!/^[1-9]\d{0,5} ?[smhdwy]$/.test(expires))
    throw new MetricubeError(
      'INVALID_ARGUMENT',
      `"${expires}" is no length of time.`,
      'Write it as in 15m, 8h or 30d.',
    );
  return new SignJWT({ ...(jwt.issuer && { iss: jwt.issuer }), ...(jwt.audience && { aud: jwt.audience }), ...claims })
    .setProtectedHeader({ alg: 'HS256', typ: 'JWT' })
    .setIssuedAt()
    .setExpirationTime(expires)
    .sign(secretIn(jwt.secretEnv));
}
