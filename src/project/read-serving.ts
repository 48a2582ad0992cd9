import { statSync } from 'node:fs';
import { join } from 'node:path';
import { MetricubeError } from '../diagnostics/metricube-error.js';
import { Problems } from '../diagnostics/problems.js';
import type { Access } from '../policy/access.js';
import { readSettings, SETTINGS_FILES, type Settings } from './settings.js';

/** Only metricube.yml, which is all that a copy of a build has of its project. Throws its mistakes. */
export function settingsOf(directory: string): Settings {
  const problems = new Problems();
  const settings = readSettings(directory, problems);
  problems.throwIfAny();
  return settings;
}

export function accessOf(directory: string): Access {
  const { access } = settingsOf(directory);
  if (access) return access;
  throw new MetricubeError('INVALID_PROJECT', 'metricube.yml has no "access", so there are no callers to tell apart.');
}

export function versionOfSettings(directory: string): string {
  const files = SETTINGS_FILES.map((name) => statSync(join(directory, name), { throwIfNoEntry: false }));
  return files.map((file) => file && [file.ino, file.size, file.mtimeMs, file.ctimeMs]).join();
}
