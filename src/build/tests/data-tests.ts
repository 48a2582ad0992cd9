import type { Place } from '../../diagnostics/place.js';
import type { Problems } from '../../diagnostics/problems.js';
import type { DataTest } from '../../project/relations.js';
import { raw } from '../../sql/sql.js';
import type { Session } from '../../warehouse/database.js';
import { asSqlError } from '../../warehouse/sql-error.js';
import { renderNode } from '../models/render-node.js';
import { checkQuery, runQuery } from '../models/user-query.js';
import { type Workshop, withProgress } from '../workshop.js';
import { sampleRows } from './sample-rows.js';

export interface TestResult {
  readonly name: string;
  readonly state: 'done' | 'warned' | 'failed';
  /** The rows or cells that are wrong. */
  readonly failures: number;
}

/** A failure becomes a problem, and a warning a note. */
export function reportTest(
  problems: Problems,
  place: Place,
  { name, state, failures }: TestResult,
  unit: string,
  sample: string | undefined,
): void {
  if (state === 'done') return;
  const message = `The test "${name}" found ${failures.toLocaleString('en')} ${unit}${failures === 1 ? '' : 's'}.`;
  if (state === 'failed') problems.add(place, message, sample);
  else problems.note(place, sample ? `${message}\n${sample.replace(/^/gm, '  ')}` : message);
}

/** Undefined where the test could not be run, which is reported. */
export function runDataTest(workshop: Workshop, session: Session, test: DataTest): Promise<TestResult | undefined> {
  return withProgress(workshop, 'test', test.name, async () => {
    const { name, config, place } = test;
    const rendered = await renderNode(workshop, { session, node: test }, place, test.render);
    const query = rendered && (test.generic ? rendered : await checkQuery(workshop, rendered));
    if (!query) return undefined;
    const setting = (key: string, fallback: string): string => config.text(key)?.text ?? fallback;
    const failures = setting('fail_calc', 'count(*)');
    const verdicts = `cast(${failures} as double) as failures, ${failures} ${setting('warn_if', '!= 0')} as warns, ${failures} ${setting('error_if', '!= 0')} as fails`;
    const found = await runQuery(
      workshop,
      test,
      [raw(`select ${verdicts} from (from`), `limit ${setting('limit', 'all')}) as dbt_internal_test`],
      query,
      (statement) => session.row<{ failures: number | null; warns: boolean; fails: boolean }>(statement),
    );
    if (!found) return undefined;
    const isError = found.fails && config.choice('severity', ['error', 'warn']) !== 'warn';
    const result = {
      name,
      state: isError ? 'failed' : found.warns ? 'warned' : 'done',
      failures: found.failures ?? 0,
    } as const;
    const sample =
      result.state === 'done'
        ? undefined
        : await sampleRows(session, raw(query.text)).catch((error) => asSqlError(error).parts[0]);
    reportTest(workshop.problems, place, result, 'failure', sample);
    return result;
  });
}
