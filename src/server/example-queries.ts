import { type Catalog, dimensionsOf } from '../catalog/catalog.js';

/** What GraphiQL opens on, written with the project's own metrics so that each runs as it stands. */
export function exampleQueries({ metrics }: Catalog): string {
  const monthly = metrics.filter(({ grains }) => grains.includes('month'));
  const metric = monthly.find(({ kind }) => kind === 'formula') ?? monthly[0];
  const catalog = `query Catalog {
  metrics {
    name
    label
    description
    definition
    dimensions { name }
  }
}
`;
  if (!metric) return catalog;
  const list = (names: readonly string[]): string => `[${names.map((name) => `"${name}"`).join(', ')}]`;
  const withInputs = list([metric.name, ...metric.inputs]);
  const by = list(dimensionsOf(metric.builtSlicings[1] ?? ''));
  return `# Press the play button and pick a query. Ctrl+Space completes names.

query OverTime {
  timeSeries(metrics: ${withInputs}, grain: MONTH) {
    dates
    partial
    series { metric values }
  }
}

query BySlice {
  timeSeries(metrics: ["${metric.name}"], grain: MONTH, by: ${by}) {
    dates
    series { slice values }
  }
}

query CubeRows {
  cube(metrics: ["${metric.name}"], by: ${by}, first: 10) {
    nodes { metric_model anchor_date date_grain slice_dimension slice_value metric_value }
    pageInfo { hasNextPage endCursor }
  }
}

${catalog}`;
}
