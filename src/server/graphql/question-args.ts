import type { Filter } from '../../planner/question.js';
import { builder, GrainType } from './builder.js';

const someValues = { list: false, items: false } as const;

export const FilterType = builder.inputRef<Filter>('Filter');

FilterType.implement({
  description:
    'Keeps the values of one dimension that pass all the tests given. Ranges compare numbers by size and dates by time.',
  fields: (t) => ({
    dimension: t.string({ required: true, description: 'The name of the dimension.' }),
    in: t.stringList({ required: someValues, description: 'The values to keep. A null means the null slice.' }),
    notIn: t.stringList({
      required: someValues,
      description: 'The values to leave out. The null slice stays unless a null is listed.',
    }),
    contains: t.string({ description: 'Text that the value must contain, in any letter case.' }),
    gt: t.string({ description: 'The value must be above this.' }),
    gte: t.string({ description: 'The value must be this or above.' }),
    lt: t.string({ description: 'The value must be below this.' }),
    lte: t.string({ description: 'The value must be this or below.' }),
    or: t.field({ type: [FilterType], description: 'Rows that pass any of these are kept as well.' }),
  }),
});

const FormulaType = builder.inputType('Formula', {
  description: 'A formula that exists for one question.',
  fields: (t) => ({
    name: t.string({
      required: true,
      description: 'What to call it in the answer, in "orderBy" and in other formulas.',
    }),
    formula: t.string({
      required: true,
      description: 'As in the project, such as "churn_rr / prior(total_rr)". It is not SQL.',
    }),
  }),
});

const DirectionType = builder.enumType('Direction', {
  description: 'Which way to sort. Nulls come last either way.',
  values: {
    ASC: { value: 'asc', description: 'Smallest first.' },
    DESC: { value: 'desc', description: 'Largest first.' },
  } as const,
});

const OrderType = builder.inputType('Order', {
  description: 'Sorts slices by a metric or by a dimension.',
  fields: (t) => ({
    metric: t.string({ description: 'A metric, taken over all the periods of the answer as one.' }),
    dimension: t.string({ description: 'A dimension in "by".' }),
    direction: t.field({ type: DirectionType, description: 'DESC for a metric and ASC for a dimension, by default.' }),
  }),
});

const ComparisonType = builder.enumType('Comparison', {
  description: 'What to compare each period with.',
  values: {
    PREVIOUS_PERIOD: { value: 'previous_period', description: 'The period before, as prior(m) has it.' },
    PREVIOUS_YEAR: { value: 'previous_year', description: "A year before, as prior(m, '1 year') has it." },
  } as const,
});

/** Which periods and rows a question is about. */
export const rangeArgs = builder.args((t) => ({
  grain: t.field({ type: GrainType, required: true, defaultValue: 'month', description: 'The length of each period.' }),
  where: t.field({ type: [FilterType], description: 'Filters on dimensions. All must hold.' }),
  from: t.field({
    type: 'Date',
    description: 'Start with the period that holds this day. At the grain ALL, with this day.',
  }),
  to: t.field({
    type: 'Date',
    description: 'End with the period that holds this day. At the grain ALL, with this day.',
  }),
}));

export const viewArgs = {
  ...rangeArgs,
  ...builder.args((t) => ({
    by: t.stringList({ description: 'The dimensions to slice by. Without any, the total.' }),
  })),
};

export const formulaArgs = builder.args((t) => ({
  formulas: t.field({
    type: [FormulaType],
    description: 'Formulas that exist for this question, and are answered with it.',
  }),
}));

export const questionArgs = {
  ...builder.args((t) => ({ metrics: t.stringList({ required: true, description: 'The names of the metrics.' }) })),
  ...formulaArgs,
  ...viewArgs,
};

export const seriesArgs = builder.args((t) => ({
  orderBy: t.field({ type: [OrderType], description: 'The order of the slices.' }),
  top: t.int({ description: 'Keep this many slices: the first by "orderBy", or the largest by the first metric.' }),
  other: t.boolean({
    description: 'Whether the slices that "top" leaves out come as one more series. True by default.',
  }),
  compare: t.field({
    type: ComparisonType,
    description: 'Fills "previous", "change" and "changeRate" of each series.',
  }),
}));
