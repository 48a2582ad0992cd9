import type { RelationGraph } from '../catalog/relation-graph.js';
import { type Edit, rewrite } from '../diagnostics/rewrite.js';
import type { Model, Relation } from '../project/relations.js';
import { raw } from '../sql/sql.js';
import { type BuiltRelation, relationTable } from '../store/manifest.js';
import { withoutPatterns } from '../warehouse/file-readers.js';
import { parseQuery } from '../warehouse/parse-sql.js';
import { blame } from './blame.js';
import { loadFile } from './files/load-file.js';
import { type Workshop, withProgress } from './workshop.js';

/** Loads seeds and sources and builds models, in order. What reads a failed one is skipped. */
export async function buildRelations(workshop: Workshop, graph: RelationGraph): Promise<Map<Relation, BuiltRelation>> {
  const built = new Map<Relation, BuiltRelation>();
  for (const relation of graph.ordered) {
    let result: BuiltRelation | undefined;
    if (relation.kind === 'file') {
      result = await withProgress(workshop, relation.source ? 'source' : 'seed', relation.name, () =>
        loadFile(workshop, relation),
      );
    } else if (relation.kind === 'model') {
      let isReady = true;
      const edits = relation.template.tags.map(({ start, end, reads }) => {
        const input = reads && graph.resolve(reads);
        if (reads && !(input && built.has(input))) isReady = false;
        return { start, end, text: reads ? relationTable(input ?? relation).text : '' };
      });
      const build = (): Promise<BuiltRelation | undefined> => buildModel(workshop, relation, edits, isReady);
      result = await (isReady ? withProgress(workshop, 'model', relation.name, build) : build());
    }
    if (result) built.set(relation, result);
  }
  return built;
}

/** A model whose inputs are missing is still checked for syntax. */
async function buildModel(
  { database, problems, directory }: Workshop,
  model: Model,
  edits: readonly Edit[],
  isReady: boolean,
): Promise<BuiltRelation | undefined> {
  let query = rewrite(model.template.source, edits);
  const prefix = `create table ${relationTable(model).text} as\n`;
  try {
    const { statementCount, relativePaths } = await parseQuery(database, query.text);
    if (statementCount !== 1) return problems.add(query.placeOf(), 'A model must be exactly one SELECT query.');
    query = rewrite(
      query,
      relativePaths.map((quoteAt) => fromFolder(directory, query.text, quoteAt)),
    );
  } catch (error) {
    return blame(problems, error, query.text, 0, query);
  }
  if (!isReady) return undefined;
  try {
    return { name: model.name, table: model.table, rowCount: await database.run(raw(prefix + query.text)) };
  } catch (error) {
    return blame(problems, error, prefix + query.text, prefix.length, query);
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
