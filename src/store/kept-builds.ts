import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { buildPath, cubeIn, workPath } from './paths.js';
import { replaceWithText } from './replace-file.js';

export interface KeptBuild {
  readonly id: string;
  readonly builtAt: string;
  /** The target of the dbt profile. */
  readonly target: string;
  /** Whether its models hold the history of incremental models or snapshots. */
  readonly hasHistory: boolean;
  /** Whether it was published by a rollback, so that the project's files may be ahead of it. */
  readonly isReturnedTo?: boolean;
}

function ledgerPath(project: string): string {
  return join(workPath(project), 'builds.json');
}

/** The last to be published comes first. Those that were rolled back from come last, and so are removed first. */
export function keptBuilds(project: string): KeptBuild[] {
  try {
    const listed: KeptBuild[] = JSON.parse(readFileSync(ledgerPath(project), 'utf8'));
    return listed.filter(({ id }) => existsSync(cubeIn(buildPath(project, id))));
  } catch {
    // The published build needs no ledger, and the next build writes a new one.
    return [];
  }
}

export function listAsKept(project: string, builds: readonly KeptBuild[]): Promise<void> {
  return replaceWithText(ledgerPath(project), `${JSON.stringify(builds, null, 2)}\n`);
}
