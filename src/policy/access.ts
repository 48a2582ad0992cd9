import type { Located } from '../diagnostics/place.js';

/** What a token or an API key says of its holder. */
export type Claims = Readonly<Record<string, unknown>>;

/** What is kept from whom. A build stores these, since they name its metrics and dimensions. */
export interface Rules {
  /** For a dimension, the claim that lists the values a caller may see. */
  readonly rowFilters: ReadonlyMap<string, string>;
  /** For a metric, the roles that see it. Everyone sees one that is not listed. */
  readonly metrics: ReadonlyMap<string, readonly string[]>;
  readonly dimensions: ReadonlyMap<string, readonly string[]>;
}

export interface Jwt {
  /** The name of a variable of the environment. */
  readonly secretEnv: Located | undefined;
  readonly jwksUrl: string | undefined;
  readonly issuer: string | undefined;
  readonly audience: string | undefined;
}

export interface ApiKey {
  readonly name: string;
  readonly claims: Claims;
}

/** `access` in metricube.yml. */
export interface Access {
  readonly jwt: Jwt | undefined;
  /** By the SHA-256 of the key, in hex. */
  readonly apiKeys: ReadonlyMap<string, ApiKey>;
  readonly rolesClaim: string;
  /** Roles that no row filter applies to. */
  readonly allRowsFor: readonly string[];
  /** Roles that can read /metrics. Undefined for every caller. */
  readonly monitoringFor: readonly string[] | undefined;
  readonly rules: Rules;
  /** Where the rules name each thing. */
  readonly named: Readonly<Record<keyof Rules, readonly Located[]>>;
}

/** What one caller gets of one build. Callers with equal grants share their caches. */
export interface Grant {
  readonly rows: readonly { readonly dimension: string; readonly values: readonly (string | null)[] }[];
  readonly hiddenMetrics: readonly string[];
  readonly hiddenDimensions: readonly string[];
}

/**
 * The build's own rules count where today's say nothing. Otherwise a metric that was renamed along with its rule
 * would be open under its old name, until the next build and after a rollback.
 */
export function grantFor(access: Access, built: Rules | undefined, claims: Claims): Grant {
  const merged = <Value>(pick: (rules: Rules) => ReadonlyMap<string, Value>): [string, Value][] => [
    ...new Map([...(built ? pick(built) : []), ...pick(access.rules)]),
  ];
  const hidden = (listed: readonly [string, readonly string[]][]): string[] =>
    listed.flatMap(([name, roles]) => (hasRole(access, claims, roles) ? [] : name));
  const filters = hasRole(access, claims, access.allRowsFor) ? [] : merged((it) => it.rowFilters);
  return {
    rows: filters.map(([dimension, claim]) => ({ dimension, values: valuesOf(claims, claim).sort() })),
    hiddenMetrics: hidden(merged((it) => it.metrics)),
    hiddenDimensions: hidden(merged((it) => it.dimensions)),
  };
}

export function hasRole({ rolesClaim }: Access, claims: Claims, roles: readonly string[]): boolean {
  return roles.length > 0 && valuesOf(claims, rolesClaim).some((role) => role !== null && roles.includes(role));
}

/** A claim is one value or a list. A name with dots is a path into objects, unless a claim has just that name. */
function valuesOf(claims: Claims, name: string): (string | null)[] {
  const within = (owner: unknown, key: string): unknown =>
    typeof owner === 'object' && owner !== null && Object.hasOwn(owner, key) ? (owner as Claims)[key] : undefined;
  const claim = within(claims, name) ?? name.split('.').reduce(within, claims) ?? [];
  const texts = [claim].flat().flatMap((value) => {
    // JSON has already rounded a longer number, perhaps to another tenant's id.
    const isExact = typeof value === 'number' && Math.abs(value) <= Number.MAX_SAFE_INTEGER;
    return isExact || typeof value === 'string' || typeof value === 'boolean'
      ? String(value)
      : value === null
        ? null
        : [];
  });
  return [...new Set(texts)];
}
