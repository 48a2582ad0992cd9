import { sql } from '../sql/sql.js';
import type { Database } from './database.js';
import { relativePathsIn } from './relative-paths.js';
import { characterIndex, SqlError } from './sql-error.js';

export interface ColumnReference {
  /** `a.b` is ['a', 'b']. */
  readonly path: readonly string[];
  readonly start: number;
  readonly end: number;
}

export interface ParsedQuery {
  readonly statementCount: number;
  readonly outputCount: number;
  /** Those in the select list, leaving out subqueries and the parameters of lambdas. */
  readonly references: readonly ColumnReference[];
  /** The index of the opening quote of each relative path that it reads. */
  readonly relativePaths: readonly number[];
  /** Whether its values depend on more than the row: on the clock, on chance, or on what a subquery reads. */
  readonly canChange: boolean;
}

interface SyntaxTree {
  readonly error_message?: string;
  readonly error_type?: string;
  readonly position?: string;
  readonly statements?: readonly { readonly node: { readonly select_list?: readonly unknown[] } }[];
}

/** Parses with the engine's own parser. Throws a SqlError for bad syntax, or for anything but a query. */
export async function parseQuery(database: Database, text: string): Promise<ParsedQuery> {
  const { tree } = await database.row<{ tree: string }>(sql`select json_serialize_sql(${text}) as tree`);
  const { statements, error_message, error_type, position }: SyntaxTree = JSON.parse(tree);
  if (!statements) {
    const message = error_type === 'parser' ? (error_message ?? '') : 'Expected one SELECT query.';
    throw new SqlError(message, 'Parser', position === undefined ? undefined : Number(position));
  }
  const outputs = statements[0]?.node.select_list ?? [];
  return {
    statementCount: statements.length,
    outputCount: outputs.length,
    references: referencesIn(outputs, text),
    relativePaths: relativePathsIn(statements, text),
    canChange: UNSTABLE.test(tree),
  };
}

const UNSTABLE_NAMES = String.raw`(get_)?current_\w+|localtime\w*|now|today|ago|transaction_timestamp|random|uuid(v\d)?|gen_random_uuid`;
/** Quotes inside the user's strings are escaped in the tree, so only its own keys can match. */
const UNSTABLE = new RegExp(
  String.raw`"class":"(SUBQUERY|STAR)"|"function_name":"(age|${UNSTABLE_NAMES})"|"column_names":\["(current_(date|time\w*)|localtime\w*)"\]`,
  'i',
);

const NAME = String.raw`(?:"(?:[^"]|"")*"|[\w$\u0080-\uffff]+)`;
/** The parser's own range for a column takes in any brackets and comments around it. */
const PATH = new RegExp(String.raw`(?:[\s(]|--.*\n|/\*[^]*?\*/)*(${NAME}(?:\s*\.\s*${NAME})*)`, 'dy');

function referencesIn(value: unknown, text: string): ColumnReference[] {
  if (typeof value !== 'object' || value === null) return [];
  const node = value as Record<string, unknown>;
  if (node.class === 'COLUMN_REF') {
    PATH.lastIndex = characterIndex(text, Number(node.query_location));
    const [start = 0, end = 0] = PATH.exec(text)?.indices?.[1] ?? [];
    return [{ path: node.column_names as string[], start, end }];
  }
  // `doc -> 'key'` parses like a lambda too, but its right side never mentions its left.
  if (node.class === 'LAMBDA') {
    const [left, body] = [referencesIn(node.lhs, text), referencesIn(node.expr, text)];
    const parameters = left.map(({ path }) => path[0]);
    const free = body.filter(({ path }) => !parameters.includes(path[0]));
    const isLambda = free.length < body.length || left.some(({ start, end }) => start === end);
    return isLambda ? free : [...left, ...body];
  }
  return Object.entries(node).flatMap(([key, child]) => (key === 'subquery' ? [] : referencesIn(child, text)));
}
