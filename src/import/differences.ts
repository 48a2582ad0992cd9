/** Each way in which something that is carried over can mean something else than in MetricFlow. */
export const DIFFERENCES = {
  empty: 'A sum or count of no rows is 0 here, and formulas go on with that 0. MetricFlow gives null or no row.',
  filled: '"fill_nulls_with" reaches every period of every slice here. MetricFlow leaves some of them without a row.',
  hidden: 'It is hidden in dbt, and listed like any other metric here.',
  defaultGrain: '"time_granularity" is not kept: a question chooses its own grain, from day to year.',
  approximate: 'The percentile is exact here, where MetricFlow may estimate it.',
  snapshotDate: "A question's filters do not change which date counts. MetricFlow picks the date after filtering.",
  snapshotOfWeeks: "Only one day's rows count. MetricFlow takes all the rows of that day's week.",
  periodAgg: (written: string, unit: string) =>
    `It agrees only by ${unit}. A longer period has its closing value here, and in MetricFlow ` +
    `${written === 'first' ? `that of its first ${unit}` : `the average of its ${unit}s`} (period_agg: ${written}).`,
  windowEnd:
    'The window of the last period ends with the data, and an empty window gives no earlier value. ' +
    "MetricFlow takes the period's last day whose window has rows.",
  windowOfMonths:
    'On the last days of a month the window can start up to 3 days apart: ' +
    'a month up to 30 April starts on 1 April here, and on 31 March in MetricFlow.',
  windowOfVersions: "A row keeps the versions that held on its own date. MetricFlow takes those of the window's end.",
  inputFilter: 'The filter on its input is applied. Some versions of MetricFlow ignore it.',
  offsetGrains: (offset: string, grains: readonly string[]) =>
    `With an offset of ${offset}, it can be asked for only by ${grains.join(', ')}.`,
  offsetInWeeks: 'By week, a year back is 52 weeks here. MetricFlow goes back to the same date, and finds few weeks.',
  offsetOfWindow:
    "An offset moves a period's end to the end of the earlier period. MetricFlow can move 30 April to 30 March.",
  offsetFill: 'It is null where the offset reaches outside the data. MetricFlow can fill in its inputs there.',
  conversionCount:
    'A base event converts at most once here. MetricFlow counts every conversion that follows it, ' +
    'so its number is higher where there are several.',
  conversionMonths: 'The last day of the window counts here. In MetricFlow the window is a day shorter.',
  conversionTimes:
    "Exact times are compared, and the window's end counts. MetricFlow cuts times to their granularity and leaves the end out.",
  rounding: 'It is not rounded here.',
  cast: 'A cast to a decimal or a float is dropped, so nothing is rounded by it.',
  guard: (fallback: number) => `It is also ${fallback} where an input is null, which MetricFlow can pass on as null.`,
  extremes: 'least and greatest are null if any operand is. Some warehouses skip nulls.',
  versions:
    "A row gets the version that held on its own day. By week or longer, MetricFlow takes that of the period's first day.",
  partitions: 'Partition times must be equal as they are stored. MetricFlow cuts them to their granularity first.',
  coarseDates: (grain: string) =>
    `Its rows are dated by ${grain}. MetricFlow refuses a finer grain, which here has each row on one day.`,
} as const;
