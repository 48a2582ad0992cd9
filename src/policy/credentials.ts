import { hash, randomBytes } from 'node:crypto';
import type { Located } from '../diagnostics/place.js';
import { Problems } from '../diagnostics/problems.js';

/** A shorter secret can be guessed from any one token, with no request to the server. */
export const SHORTEST_SECRET = 32;

export function secretIn({ text: name, placeOf }: Located): Uint8Array {
  const secret = process.env[name];
  const problems = new Problems();
  if (!secret) {
    // What was taken for a name may be the secret itself.
    if (name !== name.toUpperCase() || (name.length >= SHORTEST_SECRET && !name.includes('_'))) problems.hide(name);
    problems.add(
      placeOf(),
      `The environment has no ${name}.`,
      `Set it to at least ${SHORTEST_SECRET} random characters.`,
    );
  }
  problems.throwIfAny();
  return new TextEncoder().encode(secret);
}

/** A key is far too long to guess, so a plain hash keeps it safe. */
export function hashOfKey(key: string): string {
  return hash('sha256', key, 'hex');
}

export function newApiKey(): string {
  return `mcube_${randomBytes(32).toString('base64url')}`;
}
