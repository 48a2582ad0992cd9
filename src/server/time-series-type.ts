import type { SeriesView, TimeSeries } from '../query/time-series.js';
import { builder } from './builder.js';
import { questionArgs } from './question-args.js';

const SeriesType = builder.objectRef<SeriesView>('Series').implement({
  description: 'One metric for one slice, over time.',
  fields: (t) => ({
    metric: t.exposeString('metric', { description: 'The name of the metric.' }),
    slice: t.expose('slice', {
      type: 'JSON',
      description: 'The value of each dimension, as text or null. Empty for the total.',
    }),
    values: t.floatList({
      nullable: { list: false, items: true },
      description: 'One value for each date. Null where there is none, as for a ratio over zero.',
      resolve: (series, _args, { values }, { path }) => values.defer(series, path),
    }),
  }),
});

export const TimeSeriesType = builder.objectRef<TimeSeries<SeriesView>>('TimeSeries').implement({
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
  }),
});

builder.queryField('timeSeries', (t) =>
  t.field({
    type: TimeSeriesType,
    description: 'Metrics over time, in total or by slice.',
    args: questionArgs,
    resolve: (_root, question, { cube, budget }) => cube.timeSeries(question, budget),
  }),
);
