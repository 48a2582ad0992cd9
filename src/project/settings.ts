import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { type Located, startOfFile } from '../diagnostics/place.js';
import type { Problems } from '../diagnostics/problems.js';
import { type Limit, type Limits, USUAL_LIMITS } from '../policy/limits.js';
import type { Serving } from '../policy/serving.js';
import { wholeNumber } from './choices.js';
import { readAccess } from './read-access.js';
import { readYamlFile } from './source-files.js';
import type { YamlValue } from './yaml-value.js';

/** What metricube.yml says. */
export interface Settings extends Serving {
  readonly timezone?: Located | undefined;
  readonly weekStart?: Located | undefined;
  readonly fiscalYearStart?: Located | undefined;
  readonly keepBuilds: number;
}

export const SETTINGS_FILES = ['metricube.yml', 'metricube.yaml'];

const USUAL: Settings = {
  access: undefined,
  limits: USUAL_LIMITS,
  allowedOrigins: [],
  allowedHosts: [],
  keepBuilds: 3,
};
const RANGES: Partial<Record<Limit, [number, number]>> = {
  depth: [1, 200],
  query_seconds: [1, 86_400],
  concurrent_queries: [1, 256],
  queued_queries: [0, 1_000_000],
  queued_cube_queries: [0, 1_000_000],
  subscriptions: [0, 1_000_000],
  engine_memory_mb: [32, 1e9],
};

export function readSettings(directory: string, problems: Problems): Settings {
  const [path, second] = SETTINGS_FILES.filter((it) => existsSync(join(directory, it)));
  if (second) problems.add(startOfFile(second), `The project also has a ${path}.`, 'Keep only one of them.');
  const root = path && readYamlFile(directory, path, problems);
  if (!root) return USUAL;
  const fields = root.fields([
    'timezone',
    'week_start',
    'fiscal_year_start',
    'keep_builds',
    'access',
    'allowed_origins',
    'allowed_hosts',
    'limits',
  ]);
  // An "access" with nothing under it is a mistake, and must not pass for an open server.
  const hasAccess = root.entries().some(({ key }) => key.text === 'access');
  return {
    timezone: fields.timezone.text(),
    weekStart: fields.week_start.text(),
    fiscalYearStart: fields.fiscal_year_start.text(),
    keepBuilds: wholeNumber(fields.keep_builds.text(), 'keep_builds', [2, 1000], problems) ?? USUAL.keepBuilds,
    access: hasAccess ? readAccess(fields.access, problems) : undefined,
    allowedOrigins: fields.allowed_origins.texts().flatMap((it) => originOf(it, problems) ?? []),
    allowedHosts: fields.allowed_hosts.texts().flatMap((it) => hostOf(it, problems) ?? []),
    limits: readLimits(fields.limits, problems),
  };
}

function readLimits(written: YamlValue, problems: Problems): Limits {
  const names = Object.keys(USUAL_LIMITS) as Limit[];
  const [fields, limits] = [written.fields(names), { ...USUAL_LIMITS }];
  for (const name of names)
    limits[name] = wholeNumber(fields[name].text(), name, RANGES[name] ?? [1, 1e9], problems) ?? limits[name];
  return limits;
}

function originOf({ text, placeOf }: Located, problems: Problems): string | undefined {
  const url = URL.parse(text);
  if (url && /^https?:$/.test(url.protocol) && url.href === `${url.origin}/` && !text.includes('*')) return url.origin;
  return problems.add(placeOf(), `"${text}" is no origin.`, 'List each in full, as in https://grafana.example.com.');
}

function hostOf({ text, placeOf }: Located, problems: Problems): string | undefined {
  if (/^([\w.-]+|\[[\da-f:]+\])$/i.test(text)) return text.toLowerCase();
  return problems.add(placeOf(), `"${text}" is no host name.`, 'Write it without a port, as in metrics.example.com.');
}
