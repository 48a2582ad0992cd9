import { dimensionsOf } from '../catalog/catalog.js';
import { compileCube } from '../compiler/cube-steps.js';
import { codeLookups } from '../compiler/rows/code-lookups.js';
import type { FactSteps } from '../compiler/rows/fact-steps.js';
import { type CubeSchema, factRows } from '../compiler/schema.js';
import type { Step } from '../sql/select.js';
import { sql } from '../sql/sql.js';
import { explainOverflow } from '../store/explain-overflow.js';
import type { FactSpan } from '../store/manifest.js';
import type { Database } from '../warehouse/database.js';
import { refuseHugeFrames, refuseStrayDates } from './check-size.js';
import type { BoundFact } from './facts/bind-fact.js';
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
  const coded = schema.catalog.facts.map(({ name, builtSlicings }) =>
    codeLookups(schema.tables, factRows(schema, name), builtSlicings.flatMap(dimensionsOf)),
  );
  for (const { type, values } of coded.flatMap(({ codings }) => codings))
    await database.run(sql`create type ${type} as enum (${values})`);
  const steps = compileCube(
    schema,
    coded.map(({ rows }) => rows),
  );
  if (steps.facts.length === 0) return [];
  // Nothing below depends on the order of rows, and keeping it costs time and memory.
  await database.run(sql`set global preserve_insertion_order = false`);

  const spans: FactSpan[] = [];
  for (const factSteps of steps.facts) {
    const fact = facts.find(({ rows }) => rows.name === factSteps.fact) as BoundFact;
    const span = await withProgress(workshop, 'fact', factSteps.fact, () => scanFact(workshop, fact, factSteps));
    if (span) spans.push(span);
  }
  await refuseStrayDates(workshop, schema, facts, spans);
  problems.throwIfAny();

  const count = schema.catalog.metrics.length;
  await withProgress(workshop, 'cube', `${count} ${count === 1 ? 'metric' : 'metrics'}`, async () => {
    const create = (step: Step): Promise<number> => createTable(database, step);
    await sideBySide([steps.calendar, [steps.slices]], async (chain) => {
      for (const step of chain) await create(step);
    });
    await refuseHugeFrames(workshop, schema, facts);
    problems.throwIfAny();
    for (const { scan, rollUps, bases } of steps.facts) {
      for (const step of rollUps) await create(step);
      await sideBySide(bases, create);
      for (const { table } of [scan, ...rollUps]) await database.run(sql`drop table ${table}`);
    }
    for (const chain of steps.windowed) {
      for (const step of chain) await create(step).catch((error) => explainOverflow(error, step));
      for (const { table } of chain.slice(0, -1)) await database.run(sql`drop table ${table}`);
    }
    await sideBySide(steps.formulas, (step) => create(step).catch((error) => explainOverflow(error, step)));
    return {};
  });
  return spans;
}

async function scanFact(workshop: Workshop, fact: BoundFact, steps: FactSteps): Promise<FactSpan | undefined> {
  const { database, problems } = workshop;
  try {
    await createTable(database, steps.scan);
  } catch (error) {
    return fact.blameRows(error);
  }
  const span = await database.row<FactSpan>(sql`
    select ${steps.fact} as fact, cast(min(day) as varchar) as "firstDay", cast(max(day) as varchar) as "lastDay",
      cast(coalesce(sum(row_count), 0) as double) as "rowCount",
      cast(coalesce(sum(row_count) filter (where day is null), 0) as double) as "undatedCount"
    from (${steps.rowCounts})`);
  if (span.undatedCount > 0) {
    const rows = span.undatedCount === 1 ? '1 row has' : `${span.undatedCount.toLocaleString('en')} rows have`;
    problems.note(undefined, `In fact "${steps.fact}", ${rows} a null anchor date and so no period.`);
  }
  return span;
}

function createTable(database: Database, { table, query }: Step): Promise<number> {
  return database.run(sql`create table ${table} as ${query}`);
}

/** Works through steps that do not need each other, and starts no more after a failure. */
async function sideBySide<Work>(steps: readonly Work[], run: (step: Work) => Promise<unknown>): Promise<void> {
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
