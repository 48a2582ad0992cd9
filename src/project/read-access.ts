import type { Problems } from '../diagnostics/problems.js';
import type { Access, ApiKey, Jwt } from '../policy/access.js';
import { isLoopback } from '../policy/serving.js';
import type { Entry, YamlValue } from './yaml-value.js';

export function readAccess(written: YamlValue, problems: Problems): Access {
  const fields = written.fields(['jwt', 'api_keys', 'row_filters', 'all_rows_for', 'visible_to', 'roles_claim']);
  const visibleTo = fields.visible_to.fields(['metrics', 'dimensions', 'monitoring']);
  if (!fields.jwt.isGiven && !fields.api_keys.isGiven)
    problems.add(written.place, '"access" needs "jwt" or "api_keys", or nobody could get in.');
  const [rowFilters, metrics, dimensions] = [fields.row_filters, visibleTo.metrics, visibleTo.dimensions].map((it) =>
    it.entries(),
  ) as [Entry[], Entry[], Entry[]];
  const withRoles = (entries: readonly Entry[]): Map<string, string[]> =>
    new Map(entries.map(({ key, value }) => [key.text, rolesIn(value)]));
  const keysOf = (entries: readonly Entry[]): Entry['key'][] => entries.map(({ key }) => key);
  return {
    jwt: fields.jwt.isGiven ? readJwt(fields.jwt, problems) : undefined,
    apiKeys: readApiKeys(fields.api_keys, problems),
    rolesClaim: fields.roles_claim.text()?.text ?? 'roles',
    allRowsFor: rolesIn(fields.all_rows_for),
    monitoringFor: visibleTo.monitoring.isGiven ? rolesIn(visibleTo.monitoring) : undefined,
    rules: {
      rowFilters: new Map(
        rowFilters.map(({ key, value }) => {
          if (!value.isGiven) problems.add(key.placeOf(), `Name the claim that lists the values of "${key.text}".`);
          return [key.text, value.text()?.text ?? ''];
        }),
      ),
      metrics: withRoles(metrics),
      dimensions: withRoles(dimensions),
    },
    named: { rowFilters: keysOf(rowFilters), metrics: keysOf(metrics), dimensions: keysOf(dimensions) },
  };
}

function rolesIn(value: YamlValue): string[] {
  return value.oneOrMore().flatMap((item) => item.text()?.text ?? []);
}

/** A mistake is shown with its line, which may hold a secret that was pasted where it does not belong. */
function hideStrays(map: YamlValue, known: object, problems: Problems): void {
  for (const { key, value } of map.entries())
    if (!Object.hasOwn(known, key.text) && !value.isMap && !value.isList) problems.hide(value.text()?.text ?? '');
}

function readJwt(written: YamlValue, problems: Problems): Jwt {
  const fields = written.fields(['secret_env', 'jwks_url', 'issuer', 'audience']);
  hideStrays(written, fields, problems);
  const [secretEnv, jwks] = [fields.secret_env.text(), fields.jwks_url.text()];
  if (!secretEnv === !jwks) problems.add(written.place, '"jwt" takes either "secret_env" or "jwks_url".');
  if (secretEnv && !/^[a-z_]\w*$/i.test(secretEnv.text)) {
    problems.hide(secretEnv.text);
    problems.add(secretEnv.placeOf(), '"secret_env" is the name of a variable of the environment, not the secret.');
  }
  const url = jwks && URL.parse(jwks.text);
  if (jwks && url?.protocol !== 'https:' && !(url?.protocol === 'http:' && isLoopback(url.hostname)))
    problems.add(jwks.placeOf(), '"jwks_url" must be an https:// address, or anyone on the way could swap the keys.');
  return { secretEnv, jwksUrl: jwks?.text, issuer: fields.issuer.text()?.text, audience: fields.audience.text()?.text };
}

function readApiKeys(written: YamlValue, problems: Problems): Map<string, ApiKey> {
  const keys = new Map<string, ApiKey>();
  for (const item of written.list()) {
    const fields = item.fields(['name', 'sha256', 'claims']);
    hideStrays(item, fields, problems);
    const [name, hash] = [fields.name.required('An API key'), fields.sha256.required('An API key')];
    if (!name || !hash) continue;
    if (!/^[\da-f]{64}$/i.test(hash.text)) {
      problems.hide(hash.text);
      problems.add(
        hash.placeOf(),
        '"sha256" is the hash of a key, in 64 hex digits.',
        '"metricube api-key" makes one.',
      );
    }
    const twin = keys.get(hash.text.toLowerCase());
    if (twin) problems.add(hash.placeOf(), `This is also the key of "${twin.name}".`);
    keys.set(hash.text.toLowerCase(), { name: name.text, claims: readClaims(fields.claims) });
  }
  return keys;
}

/** Values stay as they were typed, so the tenant 007 is not the tenant 7. */
function readClaims(written: YamlValue): ApiKey['claims'] {
  const claimOf = (value: YamlValue): unknown => value.oneOrMore().map((item) => item.text()?.text ?? null);
  return Object.fromEntries(written.entries().map(({ key, value }) => [key.text, claimOf(value)]));
}
