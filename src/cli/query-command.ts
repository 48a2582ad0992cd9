import type { Metricube, Question, TimeSeries } from '../index.js';
import { formatterFor } from './format-value.js';
import { type Format, type OutputColumn, printRows } from './print-rows.js';

export interface QueryOptions {
  readonly grain: string;
  readonly by?: string[];
  readonly where?: string[];
  readonly from?: string;
  readonly to?: string;
  readonly format: Format;
}

/** Prints a row for each period and slice, with a column for each metric. */
export async function runQuery(project: Metricube, asked: readonly string[], options: QueryOptions): Promise<void> {
  const names = (words: readonly string[]): string[] => [
    ...new Set(words.flatMap((word) => word.split(',')).filter(Boolean)),
  ];
  const [metrics, by] = [names(asked), names(options.by ?? [])];
  const where = options.where?.map((filter) => {
    const [dimension = '', ...value] = filter.split('=');
    return { dimension, in: [value.join('=')] };
  });
  const grain = options.grain.toLowerCase() as Question['grain'];
  const answer = await project.query({ metrics, grain, by, where, from: options.from, to: options.to });
  const formats = new Map(
    options.format === 'table' ? (await project.metrics()).map((it) => [it.name, it.format]) : [],
  );

  // Metrics keep their names; another column steps aside if it shares one.
  const beside = (name: string, kind: string): string => (metrics.includes(name) ? `${kind}.${name}` : name);
  const own = ['anchor_date', 'partial'];
  const columns: OutputColumn[] = [
    { name: beside('anchor_date', 'period') },
    ...by.map((name) => ({
      name: own.includes(name) ? `slice.${name}` : beside(name, 'slice'),
      show: (it: string | null) => it ?? '(null)',
    })),
    ...metrics.map((name) => ({
      name,
      isNumber: true,
      ...(formats.size > 0 && { show: formatterFor(formats.get(name) ?? null) }),
    })),
    { name: beside('partial', 'period'), show: (isPartial: boolean) => (isPartial ? 'yes' : '') },
  ];
  await printRows(options.format, columns, rowsOf(answer, metrics.length, by));
}

function* rowsOf(
  { dates, partial, series }: TimeSeries,
  metricCount: number,
  by: readonly string[],
): Iterable<unknown[]> {
  const sliceCount = series.length / metricCount;
  for (const [period, date] of dates.entries()) {
    for (let slice = 0; slice < sliceCount; slice++) {
      const row: unknown[] = [date, ...by.map((name) => series[slice]?.slice[name])];
      for (let metric = 0; metric < metricCount; metric++)
        row.push(series[metric * sliceCount + slice]?.values[period]);
      row.push(partial[period]);
      yield row;
    }
  }
}
