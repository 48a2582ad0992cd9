import type { Cohort } from '../../query/cohorts.js';
import { builder } from './builder.js';
import { viewArgs } from './question-args.js';

const CohortType = builder.objectRef<Cohort>('Cohort').implement({
  description: 'The entities of one period and slice, followed over time: a row of a cohort table.',
  fields: (t) => ({
    date: t.expose('date', { type: 'Date', description: 'The first day of its period.' }),
    slice: t.expose('slice', { type: 'JSON', description: 'The value of each dimension, as text or null.' }),
    size: t.exposeFloat('size', { description: 'How many entities it has.' }),
    values: t.floatList({
      nullable: { list: false, items: true },
      description: 'The metric 0, 1, 2 and more periods later. Null for a later period that is not over.',
      resolve: ({ values }) => values,
    }),
  }),
});

builder.queryField('cohorts', (t) =>
  t.field({
    type: [CohortType],
    description:
      'The whole cohort table of a retention metric, by slice and then by date. The range chooses the cohorts.',
    args: {
      metric: t.arg.string({ required: true, description: 'A retention metric. Its own "after" is set aside.' }),
      ...viewArgs,
      periods: t.arg.int({ description: 'How many periods to follow each cohort for. All by default.' }),
    },
    resolve: (_root, question, { cube, budget }) => cube.cohorts(question, budget),
  }),
);
