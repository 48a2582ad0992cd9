import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { MetricubeError } from '../diagnostics/metricube-error.js';
import { DBT_PROJECT } from '../project/dbt/dbt-project.js';
import { listFiles } from '../project/source-files.js';
import { withEditorSupport } from './editor-support.js';
import { writeNewFiles } from './new-files.js';
import { templateFiles } from './templates.js';

export interface InitOptions {
  /** `saas`, the default, `ecommerce` or `retail`. */
  readonly template?: string | undefined;
  /** A data file to make a first fact and metrics from, instead of a template. */
  readonly from?: string | undefined;
  /** How to read that file, as in a seed's `config`. */
  readonly settings?: Readonly<Record<string, unknown>> | undefined;
}

export interface InitReport {
  /** What was written, from the project's folder. */
  readonly files: readonly string[];
  /** What was made of a data file. */
  readonly fact?: {
    readonly rowCount: number;
    readonly anchorDate: string;
    readonly dimensions: readonly string[];
    readonly metrics: readonly string[];
  };
  readonly notes: readonly string[];
}

/** Writes a project that builds. It replaces no file, and writes nothing if it cannot write all. */
export async function initProject(
  directory: string,
  { template, from, settings = {} }: InitOptions,
): Promise<InitReport> {
  if (from !== undefined && template !== undefined)
    throw new MetricubeError(
      'INVALID_ARGUMENT',
      'A project starts from a template or from a data file, not from both.',
    );
  if (from === undefined && Object.keys(settings).length > 0)
    throw new MetricubeError('INVALID_ARGUMENT', 'Settings say how to read a data file, and none was given.');
  if (
    existsSync(join(directory, DBT_PROJECT)) ||
    ['models', 'metrics'].some((it) => listFiles(directory, it).length > 0)
  )
    throw new MetricubeError('INVALID_ARGUMENT', `${directory} already holds a project.`, 'Name a new folder.');
  const { files, ...report } =
    from === undefined
      ? { files: templateFiles(template ?? 'saas'), notes: [] }
      : await (await import('./from-file.js')).filesFromData(from, settings);
  return { ...report, files: await writeNewFiles(directory, withEditorSupport(files)) };
}
