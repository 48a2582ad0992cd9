import { GraphQLError, type GraphQLErrorOptions } from 'graphql';
import { MetricubeError } from '../../diagnostics/metricube-error.js';
import { httpOf } from '../refusals.js';

export function forCaller(error: MetricubeError, where?: GraphQLErrorOptions, status?: number): GraphQLError {
  const http = status ? { status } : httpOf(error.code);
  return new GraphQLError(error.message, { ...where, extensions: { code: error.code, ...(http && { http }) } });
}

/** Gives every error a code, and hides any message that was not written for callers. */
export function maskError(error: unknown, report: (fault: unknown) => void): GraphQLError {
  const outer = error instanceof GraphQLError ? error : undefined;
  let cause = error;
  while (cause instanceof GraphQLError && cause.originalError) cause = cause.originalError;
  if (outer && cause instanceof GraphQLError) {
    return Object.assign(outer, { extensions: { code: 'INVALID_ARGUMENT', ...outer.extensions } });
  }
  const where = outer && { nodes: outer.nodes, source: outer.source, positions: outer.positions, path: outer.path };
  if (cause instanceof MetricubeError) return forCaller(cause, where);
  // Filters can nest without end, and GraphQL reads them by recursion before any limit of ours applies.
  if (cause instanceof RangeError && /call stack/.test(cause.message))
    return forCaller(new MetricubeError('TOO_LARGE', 'The request is nested too deeply.'));
  report(cause);
  return new GraphQLError('Unexpected error.', { ...where, extensions: { code: 'INTERNAL_SERVER_ERROR' } });
}
