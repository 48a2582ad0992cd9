import { type GraphQLSchema, isObjectType } from 'graphql';
import type { RequestContext } from './builder.js';

const CELLS_PER_VALUE = 4;
/** Other text counts one for each character. */
const CELLS_PER_FORMULA_CHARACTER = 8;

function sizeOf(value: unknown, key?: string): number {
  if (typeof value === 'string')
    return CELLS_PER_VALUE + value.length * (key === 'formula' ? CELLS_PER_FORMULA_CHARACTER : 1);
  let size = CELLS_PER_VALUE;
  if (Array.isArray(value)) for (const item of value) size += sizeOf(item);
  else if (typeof value === 'object' && value !== null)
    for (const [name, inner] of Object.entries(value)) size += sizeOf(inner, name);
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
