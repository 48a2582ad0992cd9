import { type GraphQLSchema, isObjectType } from 'graphql';
import type { RequestContext } from './builder.js';

const CELLS_PER_VALUE = 10;
const CELLS_PER_CHARACTER = 2;

function sizeOf(value: unknown): number {
  if (typeof value === 'string') return CELLS_PER_VALUE + value.length * CELLS_PER_CHARACTER;
  let size = CELLS_PER_VALUE;
  if (typeof value === 'object' && value !== null) for (const inner of Object.values(value)) size += sizeOf(inner);
  return size;
}

/** A large variable is sent once, but can be given to thousands of fields, each of which then has to read it. */
export function chargingForArguments(schema: GraphQLSchema): GraphQLSchema {
  const types = Object.values(schema.getTypeMap()).filter(isObjectType);
  for (const type of types.filter(({ name }) => !name.startsWith('__') && name !== 'Subscription')) {
    for (const field of Object.values(type.getFields())) {
      const { resolve } = field;
      if (!resolve || field.args.length === 0) continue;
      field.resolve = (root, args, context: RequestContext, info) => {
        context.budget.spendEffort(sizeOf(args));
        return resolve(root, args, context, info);
      };
    }
  }
  return schema;
}
