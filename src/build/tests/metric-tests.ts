import { dimensionsOf } from '../../catalog/catalog.js';
import type { MetricTest } from '../../catalog/resolve-metric-tests.js';
import { MetricubeError } from '../../diagnostics/metricube-error.js';
import type { SeriesQuestion } from '../../planner/question.js';
import { type WorkshopParts, withProgress } from '../workshop.js';
import { reportTest, type TestResult } from './data-tests.js';
import { SAMPLE_SIZE, smallTable } from './sample-rows.js';

type Cell = number | null;

interface Answer {
  readonly dates: readonly string[];
  readonly series: readonly { readonly metric: string; readonly slice: object; readonly values: readonly Cell[] }[];
}

export type Ask = (question: SeriesQuestion) => Promise<Answer>;

/**
 * Opens a cube that is not published yet.
 * Tests ask it as a user would, so they check the numbers that would be served.
 */
export type WithDraft = <Result>(path: string, work: (ask: Ask) => Promise<Result>) => Promise<Result>;

/** Allowed beside a test's own tolerance, for the last digits of a double. */
const ROUNDING = 1e-12;

export async function runMetricTests(
  parts: WorkshopParts,
  tests: readonly MetricTest[],
  ask: Ask,
): Promise<TestResult[]> {
  const results: TestResult[] = [];
  for (const test of tests) {
    const { name } = test.definition;
    const result = await withProgress(parts, 'test', name.text, () =>
      runTest(parts, test, ask).catch((error) => {
        if (!(error instanceof MetricubeError)) throw error;
        const isLarge = error.code === 'TOO_LARGE';
        return parts.problems.add(
          name.placeOf(),
          isLarge ? 'The test has too many cells.' : error.message,
          isLarge ? 'Give it fewer "grains" or "slices".' : undefined,
        );
      }),
    );
    if (result) results.push(result);
  }
  return results;
}

async function runTest({ problems }: WorkshopParts, test: MetricTest, ask: Ask): Promise<TestResult> {
  const { definition, metrics, formulas } = test;
  const sample: unknown[][] = [];
  let [cells, failures] = [0, 0];
  // The coarsest cells come first, since they say the most.
  for (const slicing of test.slicings) {
    for (const grain of test.grains.toReversed()) {
      const { dates, series } = await ask({
        metrics: [...new Set(metrics)],
        formulas,
        grain,
        by: dimensionsOf(slicing),
        from: definition.from?.text,
        to: definition.to?.text,
      });
      const [tested = [], expected] = metrics.map((name) => series.filter(({ metric }) => metric === name));
      cells += tested.length * dates.length;
      for (const [index, { slice, values }] of tested.entries()) {
        for (const [at, value] of values.entries()) {
          const other = expected?.[index]?.values[at];
          if (holds(test, value, other) || ++failures > SAMPLE_SIZE) continue;
          sample.push([
            grain,
            dates[at],
            slicing ? JSON.stringify(slice) : 'total',
            value,
            ...(expected ? [other] : []),
          ]);
        }
      }
    }
  }
  if (cells === 0 && (definition.from ?? definition.to))
    throw new MetricubeError('INVALID_ARGUMENT', 'The test has no cell to check between its "from" and "to".');
  const result = {
    name: definition.name.text,
    state: failures === 0 ? 'done' : test.isWarning ? 'warned' : 'failed',
    failures,
  } as const;
  const header = [
    'grain',
    'date',
    'slice',
    definition.formula.text,
    ...(definition.equals ? [definition.equals.text] : []),
  ];
  reportTest(problems, definition.name.placeOf(), result, 'wrong cell', smallTable([header, ...sample]));
  return result;
}

/** A null is in any range, and equals only a null. */
function holds({ min, max, tolerance }: MetricTest, value: Cell, other: Cell | undefined): boolean {
  if (value === null || other === null) return value === (other ?? null);
  const slack = tolerance + ROUNDING * Math.max(1, Math.abs(value));
  return (
    value >= (min ?? value) - slack && value <= (max ?? value) + slack && Math.abs(value - (other ?? value)) <= slack
  );
}
