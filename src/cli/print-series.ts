import type { Questions, Series, SeriesQuestion, Source, TimeSeries } from '../index.js';
import { formatterFor } from './format-value.js';
import { type Format, type OutputColumn, printRows } from './print-rows.js';
import { NULL_SLICE } from './question-options.js';

type Field = keyof Pick<Series, 'values' | 'previous' | 'change' | 'changeRate'>;

const SUFFIXES: Record<Field, string> = {
  values: '',
  previous: '.previous',
  change: '.change',
  changeRate: '.change_rate',
};

export function sliceColumn(name: string): OutputColumn {
  return { name, show: (value: string | null) => value ?? NULL_SLICE };
}

/** Prints a row for each period and slice, with a column for each metric. */
export async function printSeries(
  project: Questions,
  question: SeriesQuestion & { by: string[] },
  format: Format,
): Promise<void> {
  const answer = await project.query(question);
  const metrics = answer.sources.map(({ metric }) => metric);
  const formats = new Map(format === 'table' ? (await project.metrics()).map((it) => [it.name, it.format]) : []);
  const fields: Field[] = question.compare ? ['values', 'previous', 'change', 'changeRate'] : ['values'];

  // Metrics keep their names; another column steps aside if it shares one.
  const beside = (name: string, kind: string): string => (metrics.includes(name) ? `${kind}.${name}` : name);
  const own = ['anchor_date', 'partial'];
  const columns: OutputColumn[] = [
    { name: beside('anchor_date', 'period') },
    ...question.by.map((name) => sliceColumn(own.includes(name) ? `slice.${name}` : beside(name, 'slice'))),
    ...metrics.flatMap((name) =>
      fields.map((field) => ({
        name: name + SUFFIXES[field],
        isNumber: true,
        ...(format === 'table' && {
          show: formatterFor(field === 'changeRate' ? 'percent' : (formats.get(name) ?? null)),
        }),
      })),
    ),
    { name: beside('partial', 'period'), show: (isPartial: boolean) => (isPartial ? 'yes' : '') },
  ];
  await printRows(format, columns, rowsOf(answer, question.by, fields));
  printSources(answer.sources);
}

function* rowsOf(
  { dates, partial, series, sources }: TimeSeries,
  by: readonly string[],
  fields: readonly Field[],
): Iterable<unknown[]> {
  const sliceCount = series.length / sources.length;
  for (const [period, date] of dates.entries()) {
    for (let slice = 0; slice < sliceCount; slice++) {
      const row: unknown[] = [date, ...by.map((name) => series[slice]?.slice[name])];
      for (let at = slice; at < series.length; at += sliceCount)
        for (const field of fields) row.push(series[at]?.[field]?.[period]);
      row.push(partial[period]);
      yield row;
    }
  }
}

function printSources(sources: readonly Source[]): void {
  const lineOf = ({ source, reason }: Source): string =>
    `from the ${source === 'cube' ? 'cube' : 'fact rows'}. ${reason}`;
  for (const [line, group] of Map.groupBy(sources, lineOf))
    console.error(`${group.map(({ metric }) => metric).join(', ')}: ${line}`);
}
