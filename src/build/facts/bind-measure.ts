import { AGGREGATES } from '../../catalog/catalog.js';
import type { Expression, Measure } from '../../compiler/rows/fact-rows.js';
import type { MetricDefinition } from '../../project/definitions.js';
import { columnType } from '../../sql/column-type.js';
import { sql } from '../../sql/sql.js';
import type { Workshop } from '../workshop.js';
import { makeExact } from './exact-amounts.js';
import type { Bind } from './expect-type.js';
import type { BoundExpression } from './expression-binder.js';
import { allJoined, type FactScope } from './fact-scope.js';
import type { RowCheck } from './row-errors.js';

export interface BoundMeasure {
  readonly definition: MetricDefinition;
  readonly value: BoundExpression | undefined;
  readonly where: BoundExpression | undefined;
  readonly keys: readonly BoundExpression[];
  /** Whether its value is a quantity, and not just something to count. */
  readonly isAmount: boolean;
}

/** Checks the SQL of a base metric. What is wrong is reported and left out. */
export async function bindMeasure(bind: Bind, definition: MetricDefinition): Promise<BoundMeasure> {
  const { retention, conversion } = definition;
  const where = await bind(definition.where, '"where"', 'condition');
  const keys: BoundExpression[] = [];
  for (const written of [...definition.snapshotBy, (retention ?? conversion)?.entity]) {
    const key = await bind(written, retention || conversion ? '"entity"' : '"snapshot_by"', 'value');
    if (key) keys.push(key);
  }
  if (retention) {
    const amount = await bind(
      retention.balance ?? retention.amount,
      retention.balance ? '"balance"' : '"amount"',
      'number',
    );
    return { definition, where, keys, value: amount && asNumber(amount), isAmount: true };
  }
  if (conversion && !definition.agg) return { definition, where, keys, value: keys[0], isAmount: false };
  const agg = definition.agg?.text.toLowerCase() ?? '';
  const isAmount = !agg.startsWith('count') && AGGREGATES.some((it) => it === agg);
  const value = await bind(definition.expr, `The "expr" of ${agg}`, isAmount ? 'number' : 'anything');
  return { definition, where, keys, value: value && isAmount ? asNumber(value) : value, isAmount };
}

/** True counts as 1, so the sum of a flag is a count and its average a share. */
function asNumber(value: BoundExpression): BoundExpression {
  return value.type.family === 'boolean'
    ? { ...value, sql: sql`cast(${value.sql} as integer)`, type: columnType('INTEGER') }
    : value;
}

export function checksOf({ definition, where, value, keys }: BoundMeasure): RowCheck[] {
  // Without its filter, an expression could fail on rows that it was never meant for.
  if (definition.where && !where) return [];
  return [
    { expression: where },
    { expression: value, onlyWhere: where },
    ...keys.map((expression) => ({ expression })),
  ];
}

/** The measures by name, with amounts made exact wherever their values allow. */
export async function exactMeasures(
  { database, problems }: Workshop,
  scope: FactScope,
  where: Expression | undefined,
  measures: readonly BoundMeasure[],
): Promise<Map<string, Measure>> {
  const amounts = measures.flatMap((measure) =>
    measure.isAmount && measure.value ? { ...measure, value: measure.value } : [],
  );
  const exact = await makeExact({ database, from: allJoined(scope), where: where?.sql }, amounts);
  const result = new Map(measures.map((measure): [string, Measure] => [measure.definition.name.text, measure]));
  for (const [index, { definition, ...measure }] of amounts.entries()) {
    const { value } = exact[index] ?? measure;
    result.set(definition.name.text, { ...measure, value });
    if (!definition.retention || value.type.family !== 'float') continue;
    const message =
      'Retention needs exact amounts, to tell when one is back at 0, and these have more than 6 decimals.';
    problems.add(measure.value.source.placeOf(), message, 'Round them, or cast them to a decimal.');
  }
  return result;
}
