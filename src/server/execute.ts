import {
  type ASTNode,
  type DocumentNode,
  type ExecutionArgs,
  type ExecutionResult,
  execute,
  type GraphQLSchema,
  getNullableType,
  isScalarType,
  TypeInfo,
  visit,
  visitWithTypeInfo,
} from 'graphql';
import { type CompiledQuery, compileQuery, isCompiledQuery } from 'graphql-jit';
import type { Plugin } from 'graphql-yoga';
import { Budget } from '../query/budget.js';
import type { LatestBuild } from '../query/latest-build.js';
import type { RequestContext } from './builder.js';
import { SplicedValues } from './spliced-values.js';

/** Yoga caches parsed documents. One may hold many operations, so each is compiled under its own name. */
const operations = new WeakMap<DocumentNode, Map<string | undefined, CompiledQuery | undefined>>();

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
  const name = operationName ?? undefined;
  const byName = operations.get(document) ?? new Map<string | undefined, CompiledQuery | undefined>();
  if (!byName.has(name)) {
    const query = hasVariableInScalar(schema, document) ? undefined : compileQuery(schema, document, name);
    operations.set(document, byName.set(name, query && isCompiledQuery(query) ? query : undefined));
  }
  return byName.get(name);
}

/** Runs each request against one build, from start to end. */
export function useLatestBuild(latest: LatestBuild): Plugin {
  function executeOnLatest(args: ExecutionArgs): Promise<ExecutionResult> {
    return latest.use(async (cube) => {
      const context: RequestContext = { cube, budget: new Budget(), values: new SplicedValues() };
      const fast = await compiled(args)?.query(undefined, context, args.variableValues);
      // No data means that nothing ran, as with a bad variable, and graphql-js explains that better.
      const result = fast?.data === undefined ? await execute({ ...args, contextValue: context }) : fast;
      context.values.fill(result.data);
      return Object.assign(result, { stringify: context.values.stringify });
    });
  }
  return { onExecute: ({ setExecuteFn }) => setExecuteFn(executeOnLatest) };
}
