import type { Source } from '../../planner/choose-source.js';
import { builder } from './builder.js';

const SourceKindType = builder.enumType('SourceKind', {
  description: 'What was read for an answer. Both give the same numbers.',
  values: {
    CUBE: { value: 'cube', description: 'Values or partial aggregates that were built ahead.' },
    FACT_ROWS: { value: 'fact_rows', description: 'The rows that were kept with the build.' },
  } as const,
});

export const SourceType = builder.objectRef<Source>('Source').implement({
  description: "Where a metric's values came from, and why.",
  fields: (t) => ({
    metric: t.exposeString('metric', { description: 'The name of the metric.' }),
    source: t.expose('source', { type: SourceKindType, description: 'The cube, or the fact rows.' }),
    reason: t.exposeString('reason', { description: 'Why, in a sentence.' }),
  }),
});
