import { builder, GrainType } from './builder.js';

const someValues = { list: false, items: false } as const;

const FilterType = builder.inputType('Filter', {
  description: 'Keeps some values of one dimension. Not supported yet.',
  fields: (t) => ({
    dimension: t.string({ required: true, description: 'The name of the dimension.' }),
    in: t.stringList({ required: someValues, description: 'The values to keep. A null means the null slice.' }),
    notIn: t.stringList({ required: someValues, description: 'The values to leave out. A null means the null slice.' }),
  }),
});

/** The parts of a question other than its metrics. */
export const viewArgs = builder.args((t) => ({
  grain: t.field({ type: GrainType, required: true, defaultValue: 'month', description: 'The length of each period.' }),
  by: t.stringList({ description: 'The dimensions to slice by. Without any, the total.' }),
  where: t.field({ type: [FilterType], description: 'Filters on dimensions. Not supported yet.' }),
  from: t.field({ type: 'Date', description: 'Start with the period that holds this day. It never changes a value.' }),
  to: t.field({ type: 'Date', description: 'End with the period that holds this day. It never changes a value.' }),
}));

export const questionArgs = {
  ...builder.args((t) => ({ metrics: t.stringList({ required: true, description: 'The names of the metrics.' }) })),
  ...viewArgs,
};
