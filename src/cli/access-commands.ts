import { InvalidArgumentError, Option } from 'commander';
import type { Claims } from '../index.js';

/** A name that is given twice has both values. */
function collectClaim(text: string, claims: Claims = {}): Claims {
  const [, name, value] = /^([^=]+)=(.*)$/s.exec(text) ?? [];
  if (!name) throw new InvalidArgumentError('Write NAME=VALUE, as in segments=smb.');
  const own = value === '(null)' ? null : value;
  return { ...claims, [name]: Object.hasOwn(claims, name) ? [claims[name], own].flat() : (own ?? [null]) };
}

export function claimOption(description: string): Option {
  return new Option('--claim <name=value...>', description).argParser(collectClaim);
}

export async function printApiKey(name: string, claims: Claims | undefined): Promise<void> {
  const [{ hashOfKey, newApiKey }, { stringify }] = await Promise.all([
    import('../policy/credentials.js'),
    import('yaml'),
  ]);
  const key = newApiKey();
  const entry = stringify({ access: { api_keys: [{ name, sha256: hashOfKey(key), claims }] } });
  console.error(`Add this to metricube.yml:\n\n${entry}\nThe key is stored nowhere, and is shown only now:`);
  console.log(key);
}
