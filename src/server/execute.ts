import { type DocumentNode, type ExecutionArgs, type ExecutionResult, execute } from 'graphql';
import { type CompiledQuery, compileQuery, isCompiledQuery } from 'graphql-jit';
import type { Plugin } from 'graphql-yoga';
import { Budget } from '../query/budget.js';
import type { LatestBuild } from '../query/latest-build.js';
import type { RequestContext } from './builder.js';
import { SplicedValues } from './spliced-values.js';

/** Yoga caches parsed documents. One may hold many operations, so each is compiled under its own name. */
const operations = new WeakMap<DocumentNode, Map<string | undefined, CompiledQuery | undefined>>();

function compiled({ schema, document, operationName }: ExecutionArgs): CompiledQuery | undefined {
  const name = operationName ?? undefined;
  const byName = operations.get(document) ?? new Map<string | undefined, CompiledQuery | undefined>();
  if (!byName.has(name)) {
    const query = compileQuery(schema, document, name);
    operations.set(document, byName.set(name, isCompiledQuery(query) ? query : undefined));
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
