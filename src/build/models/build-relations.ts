import pLimit from 'p-limit';
import type { Node, Outside, Relation } from '../../project/relations.js';
import { qualified, raw, sql } from '../../sql/sql.js';
import type { BuiltRelation } from '../../store/manifest.js';
import type { Session } from '../../warehouse/database.js';
import { asSqlError } from '../../warehouse/sql-error.js';
import { DBTS_FILE } from '../connections.js';
import { loadFile } from '../files/load-file.js';
import { runDataTest, type TestResult } from '../tests/data-tests.js';
import { type Made, type Workshop, withProgress } from '../workshop.js';
import { buildModel } from './build-model.js';
import type { Inventory } from './inventory.js';
import type { RunPlan } from './plan-run.js';
import { renderNode, runHooks } from './render-node.js';
import { checkQuery, runQuery } from './user-query.js';

/** Node has four threads for all of DuckDB's calls. */
const MOST_AT_ONCE = 4;

export interface RunResult {
  /** Built or kept. */
  readonly relations: ReadonlyMap<Relation, BuiltRelation>;
  readonly tests: readonly TestResult[];
}

/** Builds each relation and runs each test as soon as what it reads is there. What reads a failed one is skipped. */
export async function buildRelations(workshop: Workshop, plan: RunPlan, inventory: Inventory): Promise<RunResult> {
  const { database, graph, problems, project } = workshop;
  await inventory.clear(plan.kept, plan.toBuild);
  await inventory.mirrorDbtsFile();
  if (
    project.hooks.start.length > 0 &&
    !(await database.session((session) => runHooks(workshop, { session }, project.hooks.start)))
  )
    problems.throwIfAny();

  // The text of a view is stored with the build.
  const holdsSecret = (relation: Relation): boolean => {
    const text = relation.kind === 'file' ? relation.path.text : relation.kind === 'outside' ? relation.from.text : '';
    return problems.redact(text) !== text;
  };
  const limit = pLimit(Math.min(project.setUp.profile.threads ?? MOST_AT_ONCE, MOST_AT_ONCE));
  const results = new Map<Relation, Promise<Made | undefined>>();
  async function whenReady<Result>(
    node: Node,
    run: (session: Session) => Promise<Result>,
    instead?: () => Promise<undefined>,
  ): Promise<Result | undefined> {
    const inputs = await Promise.all(graph.inputsOf(node).map((input) => results.get(input)));
    problems.include(node.mistakes);
    if (node.mistakes.count > 0 || node.reads.some((read) => !graph.named(read))) return undefined;
    return inputs.every(Boolean) ? limit(() => database.session(run)) : instead?.();
  }
  for (const relation of plan.kept) {
    const isTable = inventory.stateOf(relation) === 'table';
    results.set(
      relation,
      isTable
        ? database.count(sql`select count(*) from ${qualified(relation.stored)}`).then((rowCount) => ({ rowCount }))
        : Promise.resolve({}),
    );
  }
  for (const relation of plan.toBuild) {
    const build = (session: Session): Promise<Made | undefined> =>
      withProgress(workshop, relation.resource, relation.name, () =>
        buildRelation(workshop, session, relation, inventory, plan.asTables.has(relation) || holdsSecret(relation)),
      );
    results.set(
      relation,
      whenReady(relation, build, () => checkSyntax(workshop, relation)),
    );
  }
  const tests = plan.tests.map((test) => whenReady(test, (session) => runDataTest(workshop, session, test)));
  await Promise.allSettled([...results.values(), ...tests]);

  const relations = new Map<Relation, BuiltRelation>();
  for (const relation of graph.ordered) {
    const made = await results.get(relation);
    if (!made) continue;
    const { name, shortName, resource, stored, description, columnDescriptions } = relation;
    relations.set(relation, { name, shortName, resource, ...stored, ...made, description, columnDescriptions });
    if (!plan.kept.has(relation)) inventory.record(relation);
  }
  return { relations, tests: (await Promise.all(tests)).filter((result) => result !== undefined) };
}

async function buildRelation(
  workshop: Workshop,
  session: Session,
  relation: Relation,
  inventory: Inventory,
  asTable: boolean,
): Promise<Made | undefined> {
  if (relation.kind === 'model') return buildModel(workshop, session, relation, inventory, asTable);
  if (relation.kind === 'outside') return openSource(workshop, session, relation, asTable);
  const hooks = (name: string): Promise<boolean> =>
    runHooks(workshop, { session, node: relation }, relation.config.texts(name));
  const made =
    relation.kind === 'file' && (await hooks('pre_hook'))
      ? await loadFile(workshop, session, relation, asTable)
      : undefined;
  if (!made || !relation.config.setting('post_hook')) return made;
  return (await hooks('post_hook'))
    ? { ...made, rowCount: await session.count(sql`select count(*) from ${qualified(relation.stored)}`) }
    : undefined;
}

export async function openSource(
  workshop: Workshop,
  session: Session,
  source: Outside,
  asTable: boolean,
): Promise<Made | undefined> {
  const { from, original, reads } = source;
  if (original && reads.length === 0 && original.database === source.stored.database) {
    const failure = await workshop.connections.attachNamed(DBTS_FILE).then(() => undefined, asSqlError);
    if (failure) return workshop.problems.add(source.place, ...failure.parts);
  }
  const written = { ...from, text: `select * from ${from.text}` };
  const query = original ? written : await checkQuery(workshop, written);
  const create = sql`create ${raw(asTable ? 'table' : 'view')} ${qualified(source.stored)} as`;
  const rowCount = query && (await runQuery(workshop, source, [create], query, (statement) => session.run(statement)));
  return rowCount === undefined ? undefined : asTable ? { rowCount } : {};
}

/** Checks a model without its inputs, unless its template asks the database. */
export async function checkSyntax(workshop: Workshop, node: Relation): Promise<undefined> {
  if (node.kind !== 'model') return undefined;
  const skip = new Error('The template needs the database.');
  const occasion = { session: workshop.database, node, beforeQuery: () => Promise.reject(skip) };
  const rendered = await renderNode(workshop, occasion, node.place, node.render).catch((error) =>
    error === skip ? undefined : Promise.reject(error),
  );
  if (rendered) await checkQuery(workshop, rendered);
  return undefined;
}
