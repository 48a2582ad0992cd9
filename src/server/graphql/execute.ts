import {
  type ASTNode,
  type DocumentNode,
  type ExecutionArgs,
  type ExecutionResult,
  execute,
  GraphQLError,
  type GraphQLSchema,
  getNullableType,
  isScalarType,
  TypeInfo,
  visit,
  visitWithTypeInfo,
} from 'graphql';
import { type CompiledQuery, compileQuery, isCompiledQuery } from 'graphql-jit';
import type { Visit } from '../visit.js';
import type { RequestContext } from './builder.js';
import { forCaller } from './mask-error.js';
import { SplicedValues } from './spliced-values.js';

/**
 * Compiling holds up every other request, so it waits until a document has been answered once and comes again.
 * One may hold many operations, and each is compiled under its own name.
 */
const operations = new WeakMap<DocumentNode, Map<string | undefined, CompiledQuery | undefined>>();
const MOST_TOKENS_COMPILED = 2000;

/** graphql-jit reads a custom scalar's literal once, without variables, so it would drop the one in `{ city: $city }`. */
function hasVariableInScalar(schema: GraphQLSchema, document: DocumentNode): boolean {
  const types = new TypeInfo(schema);
  let isFound = false;
  function check(value: ASTNode): void {
    if (!isScalarType(getNullableType(types.getInputType()))) return;
    visit(value, {
      Variable() {
        isFound = true;
      },
    });
  }
  visit(document, visitWithTypeInfo(types, { ObjectValue: check }));
  return isFound;
}

function compiled({ schema, document, operationName }: ExecutionArgs): CompiledQuery | undefined {
  const byName = operations.get(document);
  if (!byName) return undefined;
  const name = operationName ?? undefined;
  if (!byName.has(name)) {
    const query = hasVariableInScalar(schema, document) ? undefined : compileQuery(schema, document, name);
    byName.set(name, query && isCompiledQuery(query) ? query : undefined);
  }
  return byName.get(name);
}

/** graphql-jit gives an error a line and a column, but only a place in the source survives masking. */
function located(result: ExecutionResult, { loc }: DocumentNode): ExecutionResult {
  if (!result.errors || !loc) return result;
  const lineStarts = [0, ...loc.source.body.matchAll(/\r\n?|\n/g).map((end) => end.index + end[0].length)];
  const errors = result.errors.map(({ message, locations, path, originalError }) => {
    const positions = locations?.map(({ line, column }) => (lineStarts[line - 1] ?? 0) + column - 1);
    return new GraphQLError(message, { source: loc.source, positions, path, originalError });
  });
  return { ...result, errors };
}

/** Runs a request against one build, from start to end. */
export function executeOnLatest(args: ExecutionArgs): Promise<ExecutionResult> {
  const { visit: request } = args.contextValue as { visit: Visit };
  return request.use(async (cube, budget) => {
    const context: RequestContext = { cube, budget, visit: request, values: new SplicedValues() };
    const fast = await compiled(args)?.query(undefined, context, args.variableValues);
    // No data means that nothing ran, as with a bad variable, and graphql-js explains that better.
    const result =
      fast?.data === undefined ? await execute({ ...args, contextValue: context }) : located(fast, args.document);
    request.answerFrom(cube, budget.failure ? 0 : budget.cells, !result.errors?.length);
    // Half a dashboard would look like a whole one.
    if (budget.failure) return { data: null, errors: [forCaller(budget.failure)] };
    if ((args.document.tokenCount ?? 0) <= MOST_TOKENS_COMPILED)
      operations.getOrInsertComputed(args.document, () => new Map());
    context.values.fill(result.data);
    return Object.assign(result, { stringify: context.values.stringify });
  });
}
