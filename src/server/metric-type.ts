import { type Dimension, dimensionsOf, type Metric } from '../catalog/catalog.js';
import { MetricubeError } from '../diagnostics/metricube-error.js';
import { VALUES_PER_OBJECT } from '../query/budget.js';
import { builder, GrainType, type RequestContext } from './builder.js';
import { viewArgs } from './question-args.js';
import { TimeSeriesType } from './time-series-type.js';

/** Inputs and dependants form cycles, so a short query could ask for an endless answer. */
function paidFor<Item>({ budget }: RequestContext, items: readonly Item[]): readonly Item[] {
  budget.spend(items.length * VALUES_PER_OBJECT);
  return items;
}

const DimensionType = builder.objectRef<Dimension & { metric: Metric }>('Dimension').implement({
  description: 'Something that a metric can be sliced by.',
  fields: (t) => ({
    name: t.exposeString('name', { description: 'The name to use in "by".' }),
    label: t.exposeString('label', { description: 'The name to show to people.' }),
    description: t.exposeString('description', { nullable: true, description: 'What it means.' }),
    values: t.stringList({
      nullable: { list: true, items: true },
      description: "Its values in the rows of the metric's facts. An error where no built slice has the dimension.",
      args: { first: t.arg.int({ description: 'How many at most. All by default.' }) },
      async resolve({ metric, name }, { first }, { cube, budget }) {
        if ((first ?? 0) < 0) throw new MetricubeError('INVALID_ARGUMENT', '"first" cannot be negative.');
        const values = await cube.dimensionValues(metric, name);
        budget.spend(values.length);
        return values.slice(0, first ?? undefined);
      },
    }),
  }),
});

const KindType = builder.enumType('MetricKind', {
  description: 'How a metric is defined.',
  values: {
    BASE: { value: 'base', description: 'An aggregate over the rows of a fact.' },
    FORMULA: { value: 'formula', description: 'A formula over other metrics.' },
  } as const,
});

const MetricType = builder.objectRef<Metric>('Metric');

MetricType.implement({
  description: 'A metric and how it is defined.',
  fields: (t) => ({
    name: t.exposeString('name', { description: 'The name to use in questions and formulas.' }),
    label: t.exposeString('label', { description: 'The name to show to people.' }),
    description: t.exposeString('description', { nullable: true, description: 'What it means.' }),
    format: t.exposeString('format', { nullable: true, description: 'How to show its values, such as "percent".' }),
    kind: t.expose('kind', { type: KindType, description: 'Whether it aggregates rows or combines other metrics.' }),
    definition: t.exposeString('calculation', { description: 'The formula, or the aggregate and its filter.' }),
    facts: t.exposeStringList('facts', { description: 'The facts that it reads, directly or not.' }),
    grains: t.expose('grains', { type: [GrainType], description: 'The grains that it can be asked at.' }),
    dimensions: t.field({
      type: [DimensionType],
      description: 'What it can be sliced by: the dimensions that all its facts share.',
      resolve: (metric, _args, context) => paidFor(context, metric.dimensions).map((it) => ({ ...it, metric })),
    }),
    slices: t.field({
      type: t.listRef(t.listRef('String')),
      description: 'The sets of dimensions that are built, each a valid "by". The empty one is the total.',
      resolve: (metric) => metric.builtSlicings.map(dimensionsOf),
    }),
    firstDate: t.field({
      type: 'Date',
      nullable: true,
      description: 'The first date in its facts.',
      resolve: (metric, _args, { cube }) => cube.spanOf(metric).first,
    }),
    lastDate: t.field({
      type: 'Date',
      nullable: true,
      description: 'The last date in its facts.',
      resolve: (metric, _args, { cube }) => cube.spanOf(metric).last,
    }),
    inputs: t.field({
      type: [MetricType],
      description: 'The metrics that its formula names.',
      resolve: (metric, _args, context) => paidFor(context, metric.inputs).map((it) => context.cube.catalog.metric(it)),
    }),
    dependants: t.field({
      type: [MetricType],
      description: 'The metrics whose formulas name it.',
      resolve: (metric, _args, context) => paidFor(context, context.cube.catalog.dependantsOf(metric.name)),
    }),
    series: t.field({
      type: TimeSeriesType,
      nullable: true,
      description: 'Its own values over time. An error where it lacks the grain or a dimension.',
      args: viewArgs,
      resolve: (metric, view, { cube, budget }) => cube.timeSeries({ ...view, metrics: [metric.name] }, budget),
    }),
  }),
});

builder.queryFields((t) => ({
  metrics: t.field({
    type: [MetricType],
    description: 'The metrics of the project, in the order they are defined.',
    args: { search: t.arg.string({ description: 'Words that must all be in the name, label or description.' }) },
    resolve: (_root, { search }, context) => paidFor(context, context.cube.catalog.search(search ?? '')),
  }),
  metric: t.field({
    type: MetricType,
    nullable: true,
    description: 'One metric. An unknown name gives null, and an error with the nearest name.',
    args: { name: t.arg.string({ required: true, description: 'The name of the metric.' }) },
    resolve: (_root, { name }, { cube }) => cube.catalog.metric(name),
  }),
}));
