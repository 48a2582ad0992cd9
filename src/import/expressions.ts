import type { Located } from '../diagnostics/place.js';
import { rewrite } from '../diagnostics/rewrite.js';
import { identifier, sql } from '../sql/sql.js';
import { Database } from '../warehouse/database.js';
import { type ColumnReference, parseQuery } from '../warehouse/parse-sql.js';
import { asSqlError } from '../warehouse/sql-error.js';
import { LeftOut } from './findings.js';

/** The parts of DuckDB's syntax tree that are read here. */
export interface SqlNode {
  readonly class: string;
  readonly type: string;
  readonly function_name?: string;
  readonly column_names?: readonly string[];
  readonly children?: readonly SqlNode[];
  readonly child?: SqlNode;
  readonly left?: SqlNode;
  readonly right?: SqlNode;
  readonly cast_type?: { readonly id: string };
  readonly case_checks?: readonly { readonly when_expr: SqlNode; readonly then_expr: SqlNode }[];
  readonly else_expr?: SqlNode;
  readonly value?: {
    readonly type: { readonly id: string; readonly type_info?: { readonly scale?: number } | null };
    readonly value?: unknown;
  };
}

interface Parsed {
  readonly text: string;
  readonly tree: SqlNode;
  readonly references: readonly ColumnReference[];
}

/** SQL that can stand alone, and whether it needs brackets to stand inside other SQL. */
export interface RowSql {
  readonly text: string;
  readonly isCompound: boolean;
}

const PREFIX = 'select (';
/** These parse as columns, and as functions that DuckDB's catalog does not list. */
const NOT_COLUMNS = /^(current_(date|time|timestamp|user|role|schema|catalog)|localtime(stamp)?)$/i;
const UNLISTED_FUNCTIONS = ['if', 'date', 'unnest'];

export function bracketed({ text, isCompound }: RowSql): string {
  // A comment at the end of the text must not swallow what follows.
  return text.includes('--') ? `(${text}\n)` : isCompound ? `(${text})` : text;
}

/** The project's SQL, as DuckDB's own parser reads it. Methods throw LeftOut for SQL that cannot run here. */
export class Expressions {
  readonly #parsed = new Map<string, Parsed | string>();
  readonly #keywords = new Set<string>();
  readonly #rowFunctions = new Set(UNLISTED_FUNCTIONS);

  static async parse(all: readonly Located[]): Promise<Expressions> {
    const expressions = new Expressions();
    const database = await Database.open(':memory:');
    try {
      const keywords = sql`select keyword_name as name from duckdb_keywords() where keyword_category in ('reserved', 'type_function')`;
      const functions = sql`select distinct function_name as name from duckdb_functions() where function_type in ('scalar', 'macro')`;
      for (const { name } of await database.rows<{ name: string }>(keywords)) expressions.#keywords.add(name);
      for (const { name } of await database.rows<{ name: string }>(functions)) expressions.#rowFunctions.add(name);
      for (const text of new Set(all.map((it) => it.text))) {
        expressions.#parsed.set(text, await expressions.#parse(database, text.trim()));
      }
    } finally {
      await database.close();
    }
    return expressions;
  }

  /** A name in SQL, in quotes only if it needs them. */
  quote(name: string): string {
    return /^[a-z_]\w*$/i.test(name) && !this.#keywords.has(name.toLowerCase()) ? name : identifier(name).text;
  }

  tree(written: Located): SqlNode {
    return this.#get(written).tree;
  }

  /** Its column, if it is nothing more than that. */
  column(written: Located): string | undefined {
    const [name, more] = this.tree(written).column_names ?? [];
    return more === undefined ? name : undefined;
  }

  /** SQL for a row of the fact's own model, or of the joined table `alias`. */
  onRow(written: Located, alias?: string): RowSql {
    return this.withColumns(written, (column) => (alias ? `${this.quote(alias)}.${column}` : column));
  }

  withColumns(written: Located, replace: (column: string) => string): RowSql {
    const { text, tree, references } = this.#get(written);
    JSON.stringify(tree, (_, node: SqlNode | null) => {
      // A subquery's tables are named as in the warehouse, and not as in a build.
      if (node?.type === 'BASE_TABLE')
        throw new LeftOut('Its SQL reads a table. Move that into a model.', written.placeOf());
      const name = node?.function_name;
      if (!name || (node.class !== 'WINDOW' && this.#rowFunctions.has(name.toLowerCase()))) return node;
      throw new LeftOut(
        `Its SQL calls ${name}(), which is not among DuckDB's functions of one row.`,
        written.placeOf(),
      );
    });
    const edits = references
      .filter(({ path }) => !NOT_COLUMNS.test(path.join('.')))
      .map((it) => ({ start: it.start - PREFIX.length, end: it.end - PREFIX.length }))
      .map(({ start, end }) => ({ start, end, text: replace(text.slice(start, end)) }));
    const isCall = /^[a-z]/i.test(tree.function_name ?? '') && text.toLowerCase().startsWith(`${tree.function_name}(`);
    return {
      text: rewrite({ ...written, text }, edits).text,
      isCompound: !isCall && !['COLUMN_REF', 'CASE', 'CAST'].includes(tree.class),
    };
  }

  #get(written: Located): Parsed {
    const parsed = this.#parsed.get(written.text) as Parsed | string;
    if (typeof parsed === 'string') throw new LeftOut(`DuckDB cannot read its SQL: ${parsed}.`, written.placeOf());
    return parsed;
  }

  /** Resolves to the parser's complaint where there is one. */
  async #parse(database: Database, written: string): Promise<Parsed | string> {
    // A dimension may be named like a keyword, such as `group`.
    const isKeyword = this.#keywords.has(written.toLowerCase()) && !/^(true|false|null)$/i.test(written);
    const text = isKeyword ? identifier(written).text : written;
    const statement = `${PREFIX}${text}\n)`;
    try {
      const { statementCount, outputCount, references } = await parseQuery(database, statement);
      // Text that closes a bracket which it did not open would change the meaning of whatever it is put into.
      await parseQuery(database, `select [${text}\n]`);
      if (statementCount !== 1 || outputCount !== 1) return 'it is not one expression';
      const { json } = await database.row<{ json: string }>(sql`select json_serialize_sql(${statement}) as json`);
      return { text, references, tree: JSON.parse(json).statements[0].node.select_list[0] };
    } catch (error) {
      return asSqlError(error).parts[0].replace(/\.$/, '');
    }
  }
}
