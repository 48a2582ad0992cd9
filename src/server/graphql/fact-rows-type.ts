import { LARGEST_PAGE } from '../../query/cube-page.js';
import { type DrillQuestion, type FactRowList, USUAL_ROWS } from '../../query/drill-through.js';
import { builder } from './builder.js';
import { formulaArgs, rangeArgs } from './question-args.js';

const FactRowsType = builder.objectRef<FactRowList>('FactRows').implement({
  description: 'The rows behind one of the base metrics that a cell is made of.',
  fields: (t) => ({
    metric: t.exposeString('metric', { description: 'The name of the base metric.' }),
    fact: t.exposeString('fact', { description: 'The name of its fact.' }),
    from: t.expose('from', {
      type: 'Date',
      nullable: true,
      description: 'The first day of its window. Null for all days so far.',
    }),
    to: t.expose('to', { type: 'Date', description: 'The last day of its window.' }),
    isTotal: t.exposeBoolean('isTotal', { description: 'Whether it stands inside total(), and so ignores the slice.' }),
    totalCount: t.exposeFloat('totalCount', { description: 'The number of rows on all pages.' }),
    columns: t.exposeStringList('columns', {
      description: "The date, the fact's details and dimensions, and what the metric reads.",
    }),
    rows: t.expose('rows', {
      type: ['JSON'],
      description: 'Each a list of values, one for each column. Ordered by date.',
    }),
  }),
});

builder.queryField('factRows', (t) =>
  t.field({
    type: [FactRowsType],
    description: 'Drills through from one cell to its fact rows.',
    args: {
      metric: t.arg.string({ required: true, description: 'The name of the metric.' }),
      ...formulaArgs,
      ...rangeArgs,
      date: t.arg({ type: 'Date', description: 'Any day of the period. The grain ALL takes "from" and "to" instead.' }),
      slice: t.arg({ type: 'JSON', description: 'The slice, as a series gives it.' }),
      first: t.arg.int({
        description: `How many rows of each list: ${USUAL_ROWS} by default, and at most ${LARGEST_PAGE}.`,
      }),
      offset: t.arg.int({ description: 'How many rows of each list to skip.' }),
    },
    resolve: (_root, question, { cube, budget }) => cube.factRows(question as DrillQuestion, budget),
  }),
);
