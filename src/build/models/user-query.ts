import type { Located } from '../../diagnostics/place.js';
import { type Edit, rewrite } from '../../diagnostics/rewrite.js';
import type { Node } from '../../project/relations.js';
import { raw, type Sql, sameName } from '../../sql/sql.js';
import { withoutPatterns } from '../../warehouse/file-readers.js';
import { parseQuery } from '../../warehouse/parse-sql.js';
import { asSqlError, SqlError } from '../../warehouse/sql-error.js';
import { blame } from '../blame.js';
import { isWorkingDirectory, type Workshop } from '../workshop.js';

/** One SELECT that a user wrote, ready to stand inside brackets. */
export interface UserQuery extends Located {
  /** A PIVOT that finds its columns in the data, which no view can hold. */
  readonly isPivot?: boolean;
}

/** Undefined where a problem was reported. */
export async function checkQuery(
  { database, problems, directory }: Workshop,
  written: Located,
): Promise<UserQuery | undefined> {
  const ending = /;(?:\s|;|--[^\n]*(?:\n|$)|\/\*(?:[^*]|\*(?!\/))*\*\/)*$/.exec(written.text);
  const query = ending ? rewrite(written, [{ start: ending.index, end: ending.index + 1, text: '' }]) : written;
  try {
    const { statementCount, relativePaths } = await parseQuery(database, query.text);
    if (statementCount !== 1) return problems.add(query.placeOf(), 'A model must be exactly one SELECT query.');
    return rewrite(
      query,
      (isWorkingDirectory(directory) ? [] : relativePaths).map((quoteAt) => fromFolder(directory, query.text, quoteAt)),
    );
  } catch (error) {
    // The engine turns such a PIVOT into several statements.
    const isPivot = asSqlError(error).indexIn(query.text) === undefined && /\bpivot\b/i.test(query.text);
    return isPivot ? { ...query, isPivot } : blame(problems, error, query.text, 0, query);
  }
}

/** DuckDB looks for a relative path in the working directory first, where another file may have the same name. */
function fromFolder(directory: string, text: string, quoteAt: number): Edit {
  const quote = text.charAt(quoteAt);
  return {
    start: quoteAt + 1,
    end: quoteAt + 1,
    text: `${withoutPatterns(directory).replaceAll(quote, quote + quote)}/`,
  };
}

/** Runs `before (query) after`. Undefined where it failed, which is reported at its place in the query. */
export async function runQuery<Result>(
  workshop: Workshop,
  node: Node,
  [before, after]: readonly [Sql, string?],
  query: Located,
  run: (statement: Sql) => Promise<Result>,
): Promise<Result | undefined> {
  const { connections, problems, graph, views, database } = workshop;
  const prefix = `${before.text} (\n`;
  const statement = `${prefix}${query.text}\n) ${after ?? ''}`;
  try {
    return await connections.retrying(() => run(raw(statement)));
  } catch (error) {
    const failure = asSqlError(error);
    const blameQuery = (hint?: string): undefined => blame(problems, error, statement, prefix.length, query, hint);
    const missing = /^Table with name "?([^" ]+)"? does not exist/.exec(failure.message)?.[1]?.split('.').at(-1);
    const unseen = graph.ordered.find(
      (it) => it.resource !== 'source' && sameName(it.stored.table, missing) && !graph.needs(node, it),
    );
    if (unseen) return blameQuery(`Write {{ ref('${unseen.name}') }}, so that it is built first.`);
    if (['Parser', 'Binder', 'Catalog'].includes(failure.kind)) return blameQuery();

    // A view runs only when it is read, so a bad value may be its fault.
    const read = graph.upstream(
      graph.inputsOf(node).filter((it) => views.has(it)),
      (it) => !views.has(it),
    );
    for (const it of graph.ordered.filter((relation) => read.has(relation))) {
      const probe = `select max(hash(whole_row)) from (\n${views.get(it)?.text}\n) as whole_row`;
      const own = await database.rows(raw(probe)).catch(asSqlError);
      if (own instanceof SqlError)
        return blame(problems, own, probe, probe.indexOf('\n') + 1, views.get(it) as Located);
    }
    return blameQuery();
  }
}
