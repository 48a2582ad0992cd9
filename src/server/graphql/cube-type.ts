import { type CubePage, type CubeRow, LARGEST_PAGE, USUAL_PAGE } from '../../query/cube-page.js';
import { builder } from './builder.js';
import { questionArgs } from './question-args.js';
import { SourceType } from './source-type.js';

const CubeRowType = builder.objectRef<CubeRow>('CubeRow').implement({
  description: 'One metric for one period and slice: a row of the metrics_cube table.',
  fields: (t) => ({
    metric_model: t.exposeString('metric_model', { description: 'The name of the metric.' }),
    anchor_date: t.expose('anchor_date', { type: 'Date', description: 'The first day of the period.' }),
    date_grain: t.exposeString('date_grain', { description: 'day, week, month, quarter, year or all.' }),
    slice_object: t.expose('slice_object', {
      type: 'JSON',
      description: 'The value of each dimension, as text or null.',
    }),
    slice_dimension: t.exposeString('slice_dimension', {
      description: 'The dimensions, as in "plan x segment", or "total".',
    }),
    slice_value: t.exposeString('slice_value', { description: 'Their values, as in "team x smb", or "Total".' }),
    metric_calculation: t.exposeString('metric_calculation', {
      description: 'The formula, or the aggregate and its filter.',
    }),
    metric_value: t.exposeFloat('metric_value', { description: 'The value.' }),
  }),
});

const EdgeType = builder.objectRef<CubePage['edges'][number]>('CubeRowEdge').implement({
  description: 'A row and its place in the answer.',
  fields: (t) => ({
    cursor: t.exposeString('cursor', { description: 'Pass it as "after" to go on from this row.' }),
    node: t.expose('node', { type: CubeRowType, description: 'The row.' }),
  }),
});

const PageInfoType = builder.objectRef<CubePage>('PageInfo').implement({
  description: 'Where a page stands in the whole answer.',
  fields: (t) => ({
    hasNextPage: t.exposeBoolean('hasNextPage', { description: 'Whether more rows follow.' }),
    hasPreviousPage: t.exposeBoolean('hasPreviousPage', { description: 'Whether the page starts after a cursor.' }),
    startCursor: t.string({
      nullable: true,
      description: 'The cursor of the first row.',
      resolve: ({ edges }) => edges[0]?.cursor,
    }),
    endCursor: t.string({
      nullable: true,
      description: 'The cursor of the last row. Pass it as "after" for the next page.',
      resolve: ({ edges }) => edges.at(-1)?.cursor,
    }),
  }),
});

const ConnectionType = builder.objectRef<CubePage>('CubeRowConnection').implement({
  description: 'A page of cube rows, ordered by metric, slice and date.',
  fields: (t) => ({
    nodes: t.field({
      type: [CubeRowType],
      description: 'The rows.',
      resolve: ({ edges }) => edges.map(({ node }) => node),
    }),
    edges: t.expose('edges', { type: [EdgeType], description: 'The rows with their cursors.' }),
    pageInfo: t.field({ type: PageInfoType, description: 'How to get the next page.', resolve: (page) => page }),
    sources: t.expose('sources', { type: [SourceType], description: 'What was read for each metric, and why.' }),
    totalCount: t.int({ description: 'The number of rows on all pages.', resolve: (page) => page.totalCount() }),
  }),
});

builder.queryField('cube', (t) =>
  t.field({
    type: ConnectionType,
    description:
      'Rows in the schema that all cubes share. Null values have no row, nor do zeros of plain sums and counts.',
    args: {
      ...questionArgs,
      first: t.arg.int({ description: `How many rows: ${USUAL_PAGE} by default, and at most ${LARGEST_PAGE}.` }),
      after: t.arg.string({ description: 'The cursor of the last row already seen.' }),
    },
    resolve: (_root, args, { cube, budget }) => cube.cubePage(args, budget),
  }),
);
