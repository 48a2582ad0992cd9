import { compileCube } from '../compiler/cube-steps.js';
import type { FactSteps } from '../compiler/fact-steps.js';
import type { CubeSchema } from '../compiler/schema.js';
import { MetricubeError } from '../diagnostics/metricube-error.js';
import type { Step } from '../sql/select.js';
import { sql } from '../sql/sql.js';
import type { FactSpan } from '../store/manifest.js';
import type { Database } from '../warehouse/database.js';
import { asSqlError } from '../warehouse/sql-error.js';
import { refuseHugeFrames, refuseStrayDates } from './check-size.js';
import type { BoundFact } from './facts/bind-fact.js';
import { withCodedLookups } from './facts/code-lookups.js';
import { type Workshop, withProgress } from './workshop.js';

/** These tables are often too small for DuckDB to spread one statement over its threads. */
const TABLES_AT_ONCE = 2;

/** Scans each fact once and fills every table of the layout. */
export async function buildCube(
  workshop: Workshop,
  schema: CubeSchema,
  facts: readonly BoundFact[],
): Promise<FactSpan[]> {
  const { database, problems } = workshop;
  const rows = await Promise.all(facts.map((it) => withCodedLookups(workshop, it, schema.catalog.fact(it.name))));
  const steps = compileCube(schema, rows);
  if (steps.facts.length === 0) return [];
  // Nothing below depends on the order of rows, and keeping it costs time and memory.
  await database.run(sql`set global preserve_insertion_order = false`);

  const spans: FactSpan[] = [];
  for (const factSteps of steps.facts) {
    const fact = facts.find(({ name }) => name === factSteps.fact) as BoundFact;
    const span = await withProgress(workshop, 'fact', fact.name, () => scanFact(workshop, fact, factSteps));
    if (span) spans.push(span);
  }
  refuseStrayDates(workshop, facts, spans);
  problems.throwIfAny();

  const count = schema.catalog.metrics.length;
  await withProgress(workshop, 'cube', `${count} ${count === 1 ? 'metric' : 'metrics'}`, async () => {
    const create = (step: Step): Promise<number> => createTable(database, step);
    await sideBySide([steps.spans, ...steps.facts.map(({ slices }) => slices)], create);
    await sideBySide([steps.periods, steps.slices], create);
    await refuseHugeFrames(workshop, schema, facts);
    problems.throwIfAny();
    for (const { scan, rollUps, bases } of steps.facts) {
      for (const step of rollUps) await create(step);
      await sideBySide(bases, create);
      for (const { table } of [scan, ...rollUps]) await database.run(sql`drop table ${table}`);
    }
    await sideBySide(steps.formulas, (step) => create(step).catch((error) => explainOverflow(error, step)));
    return {};
  });
  return spans;
}

async function scanFact(workshop: Workshop, fact: BoundFact, steps: FactSteps): Promise<FactSpan | undefined> {
  const { database, problems } = workshop;
  const before = problems.count;
  try {
    await createTable(database, steps.scan);
  } catch (error) {
    const [message] = asSqlError(error).parts;
    await fact.findRowErrors();
    return problems.count > before ? undefined : problems.add(fact.definition.name.placeOf(), message);
  }
  const span = await database.row<FactSpan>(sql`
    select fact, cast(first_day as varchar) as "firstDay", cast(last_day as varchar) as "lastDay",
      cast(row_count as double) as "rowCount", cast(undated_count as double) as "undatedCount"
    from (${steps.span})`);
  if (span.undatedCount > 0) {
    const rows = span.undatedCount === 1 ? '1 row has' : `${span.undatedCount.toLocaleString('en')} rows have`;
    problems.notes.push(`In fact "${fact.name}", ${rows} a null anchor date and so no period.`);
  }
  return span;
}

/** Exact arithmetic allows for amounts up to 1e15. Far past that it can overflow, and then it stops. */
function explainOverflow(error: unknown, { purpose }: Step): never {
  const { kind, parts } = asSqlError(error);
  if (kind !== 'Out of Range' && kind !== 'Conversion') throw error;
  const message = `A value passed the 38 digits of exact arithmetic in one of: ${purpose}. ${parts[0]}`;
  throw new MetricubeError('TOO_LARGE', message, 'Cast the "expr" of the largest metric to double.');
}

function createTable(database: Database, { table, query }: Step): Promise<number> {
  return database.run(sql`create table ${table} as ${query}`);
}

/** Works through steps that do not need each other, and starts no more after a failure. */
async function sideBySide(steps: readonly Step[], run: (step: Step) => Promise<unknown>): Promise<void> {
  const waiting = steps.toReversed();
  async function work(): Promise<void> {
    try {
      for (let step = waiting.pop(); step; step = waiting.pop()) await run(step);
    } finally {
      waiting.length = 0;
    }
  }
  await Promise.all(Array.from({ length: TABLES_AT_ONCE }, work));
}
