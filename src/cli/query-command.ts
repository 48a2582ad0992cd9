import { type Command, Option } from 'commander';
import { MetricubeError, type Questions, type SeriesQuestion } from '../index.js';
import { formatterFor } from './format-value.js';
import { type Format, printRows } from './print-rows.js';
import { printSeries, sliceColumn } from './print-series.js';
import { counted } from './progress.js';
import { type QuestionOptions, questionOf, wholeNumber, withQuestionOptions } from './question-options.js';

export interface QueryOptions extends QuestionOptions {
  readonly format: Format;
  readonly list?: 'metrics' | 'dimensions';
  readonly values?: string;
  readonly drill?: string | true;
  readonly cohorts?: true;
  readonly search?: string;
  readonly limit?: number;
}

const MODES = ['list', 'values', 'drill', 'cohorts'];
const FOR_SERIES = ['order', 'top', 'compare'];

export function withQueryOptions(command: Command): Command {
  const mode = (flags: string, description: string, ...ignored: string[]): Option => {
    const option = new Option(flags, description);
    return option.conflicts([...MODES.filter((name) => name !== option.name()), ...FOR_SERIES, ...ignored]);
  };
  return withQuestionOptions(command)
    .addOption(
      mode(
        '--list <what>',
        'list the metrics that have the dimensions of --by, or the dimensions of the metrics',
        'where',
        'from',
        'to',
      ).choices(['metrics', 'dimensions']),
    )
    .addOption(mode('--values <dimension>', 'list the values of a dimension', 'by', 'from', 'to'))
    .addOption(
      mode('--drill [date]', 'list the fact rows of the period that holds a date; --where picks the slice', 'by'),
    )
    .addOption(mode('--cohorts', 'print the cohort table of a retention metric', 'formula'))
    .option('--search <text>', 'with --values or --list metrics: text to look for')
    .option(
      '--limit <n>',
      'with --values or --drill: how many rows; with --cohorts: how many periods later',
      wholeNumber(1e9),
    );
}

export async function runQuery(project: Questions, asked: readonly string[], options: QueryOptions): Promise<void> {
  const question = questionOf(asked, options);
  const { format, list, values, drill, cohorts, search, limit } = options;
  const { metrics, by, where } = question;
  if (search !== undefined && !values && list !== 'metrics')
    throw misused('--search goes with --values or --list metrics.');
  if (limit !== undefined && !(values ?? drill ?? cohorts))
    throw misused('--limit goes with --values, --drill or --cohorts. To keep a few slices, use --top.');

  if (list) {
    const found = await (list === 'metrics'
      ? project.metrics({ search, dimensions: by })
      : project.dimensions(metrics));
    return printRows(
      format,
      [{ name: 'name' }, { name: 'label' }],
      found.map(({ name, label }) => [name, label]),
    );
  }
  if (values) {
    const found = await project.dimensionValues({ dimension: values, metrics, search, where, first: limit });
    await printRows(
      format,
      [sliceColumn(values)],
      found.map((value) => [value]),
    );
  } else if (drill) await printFactRows(project, question, options);
  else if (cohorts) await printCohorts(project, question, options);
  else await printSeries(project, question, format);
  await noteUnknownValues(project, question);
}

function misused(message: string): MetricubeError {
  return new MetricubeError('INVALID_ARGUMENT', message);
}

function onlyMetric({ metrics, formulas }: SeriesQuestion, flag: string): string {
  const [metric, second] = metrics.length > 0 ? metrics : (formulas?.map(({ name }) => name) ?? []);
  if (!metric || second) throw misused(`${flag} takes one metric.`);
  return metric;
}

async function printFactRows(
  project: Questions,
  question: SeriesQuestion,
  { drill, limit, format }: QueryOptions,
): Promise<void> {
  const date = drill === true ? undefined : drill;
  const lists = await project.factRows({ ...question, metric: onlyMetric(question, '--drill'), date, first: limit });
  const names = [...new Set(lists.flatMap(({ columns }) => columns))];
  const rows = lists.flatMap(({ metric, columns, rows: own }) =>
    own.map((row) => [metric, ...names.map((name) => row[columns.indexOf(name)] ?? null)]),
  );
  await printRows(
    format,
    ['base metric', ...names].map((name) => ({ name, isNumber: name === 'value' })),
    rows,
  );
  for (const { metric, from, to, rows: own, totalCount } of lists) {
    console.error(
      `${metric} ${from ? `from ${from} ` : 'up '}to ${to}: ${own.length} of ${counted(totalCount, 'row')}.`,
    );
  }
}

async function printCohorts(
  project: Questions,
  question: SeriesQuestion & { by: string[] },
  { limit, format }: QueryOptions,
): Promise<void> {
  const metric = onlyMetric(question, '--cohorts');
  const cohorts = await project.cohorts({ ...question, metric, periods: limit });
  const show = formatterFor((await project.metrics()).find(({ name }) => name === metric)?.format ?? null);
  const ages = [...(cohorts[0]?.values.keys() ?? [])];
  const columns = [
    { name: 'cohort start' },
    ...question.by.map(sliceColumn),
    { name: 'cohort size', isNumber: true },
    ...ages.map((age) => ({ name: `period ${age}`, isNumber: true, show })),
  ];
  const rows = cohorts.map(({ date, slice, size, values }) => [
    date,
    ...question.by.map((name) => slice[name]),
    size,
    ...ages.map((age) => values[age] ?? null),
  ]);
  await printRows(format, columns, rows);
}

/** A mistyped value gives zeros, which look like an answer. */
async function noteUnknownValues(project: Questions, { where }: SeriesQuestion): Promise<void> {
  for (const { dimension, in: wanted, notIn } of where?.flatMap((filter) => [filter, ...(filter.or ?? [])]) ?? []) {
    const listed = (wanted ?? notIn)?.filter((value) => typeof value === 'string') ?? [];
    const found =
      listed.length > 0 ? await project.dimensionValues({ dimension, where: [{ dimension, in: listed }] }) : [];
    for (const value of listed.filter((it) => !found.includes(it))) {
      console.error(
        `Note: no row has ${dimension} = ${JSON.stringify(value)}. "--values ${dimension}" lists what there is.`,
      );
    }
  }
}
