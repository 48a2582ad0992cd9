import { GraphQLError } from 'graphql';
import { MetricubeError } from '../diagnostics/metricube-error.js';

/** Gives every error a code, and hides any message that was not written for callers. */
export function maskError(error: unknown): GraphQLError {
  const outer = error instanceof GraphQLError ? error : undefined;
  let cause = error;
  while (cause instanceof GraphQLError && cause.originalError) cause = cause.originalError;
  if (outer && cause instanceof GraphQLError) {
    return Object.assign(outer, { extensions: { code: 'INVALID_ARGUMENT', ...outer.extensions } });
  }
  const where = outer && { nodes: outer.nodes, source: outer.source, positions: outer.positions, path: outer.path };
  if (cause instanceof MetricubeError)
    return new GraphQLError(cause.message, { ...where, extensions: { code: cause.code } });
  // Filters can nest without end, and GraphQL reads them by recursion before any limit of ours applies.
  if (cause instanceof RangeError && /call stack/.test(cause.message)) {
    return new GraphQLError('The request is nested too deeply.', { extensions: { code: 'TOO_LARGE' } });
  }
  console.error(cause);
  return new GraphQLError('Unexpected error.', { ...where, extensions: { code: 'INTERNAL_SERVER_ERROR' } });
}
