import SchemaBuilder from '@pothos/core';
import { GraphQLError, Kind } from 'graphql';
import { GRAINS } from '../../catalog/grain.js';
import { isIsoDate } from '../../planner/question.js';
import type { Budget } from '../../query/budget.js';
import type { PublishedCube } from '../../query/published-cube.js';
import type { Visit } from '../visit.js';
import type { SplicedValues } from './spliced-values.js';

export interface RequestContext {
  /** The one build that the whole request sees. */
  readonly cube: PublishedCube;
  readonly budget: Budget;
  readonly values: SplicedValues;
  /** A subscription has only this. */
  readonly visit: Visit;
}

export const builder = new SchemaBuilder<{
  Context: RequestContext;
  DefaultFieldNullability: false;
  Scalars: { Date: { Input: string; Output: string }; JSON: { Input: unknown; Output: unknown } };
}>({ defaultFieldNullability: false });

builder.queryType({ description: 'Questions about the metrics of the latest build.' });

function parseDate(value: unknown): string {
  if (isIsoDate(value)) return value;
  throw new GraphQLError(`Expected a real date written YYYY-MM-DD, not ${JSON.stringify(value)}.`);
}

builder.scalarType('Date', {
  description: 'A calendar day, written YYYY-MM-DD.',
  serialize: (value) => value,
  parseValue: parseDate,
  parseLiteral: (node) => parseDate('value' in node && node.kind !== Kind.ENUM ? node.value : node.kind),
});

builder.scalarType('JSON', {
  description: 'Any JSON value.',
  serialize: (value) => value,
  parseValue: (value) => value,
});

const GRAIN_DESCRIPTIONS = {
  day: "A day in the project's time zone.",
  week: "Seven days from the project's first day of the week.",
  month: 'A calendar month.',
  quarter: "A quarter of the project's fiscal year.",
  year: "The project's fiscal year.",
  all: 'Exactly the days from "from" to "to", as one period.',
};

export const GrainType = builder.enumType('Grain', {
  description: 'The length of a period.',
  values: Object.fromEntries(
    [...GRAINS, 'all' as const].map((value) => [
      value.toUpperCase(),
      { value, description: GRAIN_DESCRIPTIONS[value] },
    ]),
  ),
});
