import { dimensionsOf, type Metric, TOTAL } from '../../catalog/catalog.js';

/** What GraphiQL opens on, written with the project's own metrics so that each runs as it stands. */
export function exampleQueries(metrics: readonly Metric[]): string {
  const plain = metrics.filter(({ whenEmpty }) => whenEmpty !== 'varies');
  // The composite with the most inputs shows best what the project is about.
  const [metric] = plain.sort((a, b) => b.inputs.length - a.inputs.length);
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
  const by = JSON.stringify(dimensionsOf(metric.builtSlicings[1] ?? TOTAL));
  return `# Press the play button and pick a query.

query OverTime {
  timeSeries(
    metrics: [
      ${[metric.name, ...metric.inputs].map((name) => `"${name}"`).join('\n      ')}
    ]
    grain: MONTH
  ) {
    dates
    partial
    series { metric values }
  }
}

query BySlice {
  timeSeries(
    metrics: ["${metric.name}"]
    grain: QUARTER
    by: ${by}
  ) {
    dates
    series { slice values }
  }
}

query CubeRows {
  cube(metrics: ["${metric.name}"], first: 10) {
    nodes { anchor_date slice_value metric_value }
    pageInfo { hasNextPage endCursor }
  }
}

${catalog}`;
}
