import { type Dimension, dimensionsOf, type Metric, retentionOf } from '../../catalog/catalog.js';
import { VALUES_PER_OBJECT } from '../../query/budget.js';
import { builder, GrainType, type RequestContext } from './builder.js';
import { FilterType, seriesArgs, viewArgs } from './question-args.js';
import { TimeSeriesType } from './time-series-type.js';

/** Inputs and dependants form cycles, so a short query could ask for an endless answer. */
function paidFor<Item>({ budget }: RequestContext, items: readonly Item[]): readonly Item[] {
  budget.spend(items.length * VALUES_PER_OBJECT);
  return items;
}

const valuesArgs = builder.args((t) => ({
  search: t.string({ description: 'Text that a value must contain, in any letter case.' }),
  where: t.field({ type: [FilterType], description: 'Only values in the rows that pass these filters.' }),
  first: t.int({ description: 'How many at most. All by default.' }),
}));

const DimensionType = builder
  .objectRef<Dimension & { metrics: readonly string[] | null | undefined }>('Dimension')
  .implement({
    description: 'Something that a metric can be sliced and filtered by.',
    fields: (t) => ({
      name: t.exposeString('name', { description: 'The name to use in "by" and "where".' }),
      label: t.exposeString('label', { description: 'The name to show to people.' }),
      description: t.exposeString('description', { nullable: true, description: 'What it means.' }),
      values: t.stringList({
        nullable: { list: true, items: true },
        description: 'Its values in the facts of the metrics that it was listed for, in the order of slices.',
        args: valuesArgs,
        resolve: ({ metrics, name }, args, { cube, budget }) =>
          cube.dimensionValues({ ...args, dimension: name, metrics }, budget),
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
    hasCohorts: t.boolean({
      description: 'Whether it is a retention metric, which "cohorts" takes.',
      resolve: (metric) => retentionOf(metric) !== undefined,
    }),
    definition: t.exposeString('calculation', { description: 'The formula, or the aggregate and its filter.' }),
    facts: t.exposeStringList('facts', { description: 'The facts that it reads, directly or not.' }),
    grains: t.field({
      type: [GrainType],
      description: 'The grains that it can be asked at.',
      resolve: ({ grains }) => [...grains, 'all' as const],
    }),
    dimensions: t.field({
      type: [DimensionType],
      description: 'What it can be sliced by: the dimensions that all its facts share.',
      resolve: (metric, _args, context) =>
        paidFor(context, metric.dimensions).map((it) => ({ ...it, metrics: [metric.name] })),
    }),
    slices: t.field({
      type: t.listRef(t.listRef('String')),
      description: 'The sets of dimensions that are built ahead, and so are quickest. The empty one is the total.',
      resolve: (metric) => metric.builtSlicings.map(dimensionsOf),
    }),
    firstDate: t.field({
      type: 'Date',
      nullable: true,
      description: 'The first date in its facts.',
      resolve: (metric, _args, { cube }) => cube.view.spanOf(metric.facts)?.first,
    }),
    lastDate: t.field({
      type: 'Date',
      nullable: true,
      description: 'The last date in its facts.',
      resolve: (metric, _args, { cube }) => cube.view.spanOf(metric.facts)?.last,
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
      args: { ...viewArgs, ...seriesArgs },
      resolve: (metric, view, { cube, budget }) => cube.timeSeries({ ...view, metrics: [metric.name] }, budget),
    }),
  }),
});

builder.queryFields((t) => ({
  metrics: t.field({
    type: [MetricType],
    description: 'The metrics of the project, in the order they are defined.',
    args: {
      search: t.arg.string({ description: 'Words that must all be in the name, label or description.' }),
      dimensions: t.arg.stringList({ description: 'Only metrics that can be sliced by all of these.' }),
    },
    resolve: (_root, args, context) => paidFor(context, context.cube.metrics(args)),
  }),
  dimensions: t.field({
    type: [DimensionType],
    description: 'The dimensions that some metrics all have. Without "metrics", those that any metric has.',
    args: { metrics: t.arg.stringList({ description: 'The names of the metrics.' }) },
    resolve: (_root, { metrics }, context) =>
      paidFor(context, context.cube.dimensions(metrics)).map((it) => ({ ...it, metrics })),
  }),
  dimensionValues: t.stringList({
    nullable: { list: false, items: true },
    description: 'The values of one dimension, in the order of slices.',
    args: {
      dimension: t.arg.string({ required: true, description: 'The name of the dimension.' }),
      metrics: t.arg.stringList({ description: 'Whose facts to look in. By default, all that have the dimension.' }),
      ...valuesArgs,
    },
    resolve: (_root, args, { cube, budget }) => cube.dimensionValues(args, budget),
  }),
  metric: t.field({
    type: MetricType,
    nullable: true,
    description: 'One metric. An unknown name gives null, and an error with the nearest name.',
    args: { name: t.arg.string({ required: true, description: 'The name of the metric.' }) },
    resolve: (_root, { name }, { cube }) => cube.catalog.metric(name),
  }),
}));
