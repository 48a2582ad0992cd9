import type { Series, TimeSeries, ValuesView } from '../../query/time-series.js';
import { builder } from './builder.js';
import { questionArgs, seriesArgs } from './question-args.js';
import { SourceType } from './source-type.js';

const COMPARISONS = [
  ['previous', 'the value that each is compared with'],
  ['change', 'each value less the previous one'],
  ['changeRate', 'the change over the size of the previous value'],
] as const;

const SeriesType = builder.objectRef<Series<ValuesView>>('Series').implement({
  description: 'One metric for one slice, over time.',
  fields: (t) => ({
    metric: t.exposeString('metric', { description: 'The name of the metric.' }),
    slice: t.expose('slice', {
      type: 'JSON',
      description: 'The value of each dimension, as text or null. Empty for the total.',
    }),
    isOther: t.boolean({
      description: 'Whether it is for all the slices that "top" left out. Its dimensions then read "(other)".',
      resolve: ({ isOther }) => isOther === true,
    }),
    values: t.floatList({
      nullable: { list: false, items: true },
      description: 'One value for each date. Null where there is none, as for a ratio over zero.',
      resolve: (series, _args, { values }, { path }) => values.defer(series.values, path),
    }),
    ...Object.fromEntries(
      COMPARISONS.map(([name, meaning]) => [
        name,
        t.floatList({
          nullable: { list: true, items: true },
          description: `With "compare", ${meaning}.`,
          resolve: (series, _args, { values }, { path }) => series[name] && values.defer(series[name], path),
        }),
      ]),
    ),
  }),
});

export const TimeSeriesType = builder.objectRef<TimeSeries<ValuesView>>('TimeSeries').implement({
  description: 'Series that share one axis of dates.',
  fields: (t) => ({
    dates: t.expose('dates', { type: ['Date'], description: 'The first day of each period, without gaps.' }),
    partial: t.exposeBooleanList('partial', {
      description: 'For each date, whether the period runs past the last date of any fact that was read.',
    }),
    series: t.expose('series', {
      type: [SeriesType],
      description: 'By metric, in the order asked, and then by slice.',
    }),
    sources: t.expose('sources', { type: [SourceType], description: 'What was read for each metric, and why.' }),
  }),
});

builder.queryField('timeSeries', (t) =>
  t.field({
    type: TimeSeriesType,
    description: 'Metrics over time, in total or by slice.',
    args: { ...questionArgs, ...seriesArgs },
    resolve: (_root, question, { cube, budget }) => cube.timeSeries(question, budget),
  }),
);
