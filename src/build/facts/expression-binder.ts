import type { Expression } from '../../compiler/rows/fact-rows.js';
import { suggest } from '../../diagnostics/nearest-name.js';
import type { Located } from '../../diagnostics/place.js';
import { type Edit, rewrite } from '../../diagnostics/rewrite.js';
import type { Column } from '../../sql/column-type.js';
import { identifier, raw, type Sql, sameName } from '../../sql/sql.js';
import { type ColumnReference, type ParsedQuery, parseQuery } from '../../warehouse/parse-sql.js';
import { blame } from '../blame.js';
import type { Workshop } from '../workshop.js';
import { allJoined, columnNamed, type FactScope, noSuchColumn, type ScopeTable } from './fact-scope.js';

/** A column as it is mentioned in `source`. */
export interface Mention {
  readonly start: number;
  readonly end: number;
  readonly table: ScopeTable;
  readonly column: Column;
}

export interface BoundExpression extends Expression {
  /** The user's text, with its columns qualified where they needed it. */
  readonly source: Located;
  readonly mentions: readonly Mention[];
  /** Whether the same row could give another value later. */
  readonly canChange: boolean;
}

/** These parse as columns. */
const KEYWORDS = /^(current_\w+|localtime(stamp)?)$/i;

/** Checks users' SQL expressions against the tables of one fact. */
export class ExpressionBinder {
  readonly scope: FactScope;
  readonly from: Sql;
  readonly #workshop: Workshop;
  readonly #sound = new Map<string, BoundExpression>();
  readonly #tables: readonly ScopeTable[];

  constructor(workshop: Workshop, scope: FactScope) {
    this.scope = scope;
    this.from = allJoined(scope);
    this.#workshop = workshop;
    this.#tables = [scope.own, ...scope.joins];
  }

  /** Undefined where a problem was reported. */
  async bind(written: Located): Promise<BoundExpression | undefined> {
    const known = this.#sound.get(written.text);
    if (known) return { ...known, source: { text: known.source.text, placeOf: () => written.placeOf() } };
    const parsed = await this.#parse(written);
    const resolved = parsed?.references.map((reference) => this.#resolve(written, reference));
    if (!parsed || !resolved?.every((mention) => mention !== undefined)) return undefined;

    // Splicing shifts what follows, so the mentions are moved along as they are qualified.
    const edits: Edit[] = [];
    let growth = 0;
    const mentions = resolved
      .flat()
      .sort((a, b) => a.start - b.start)
      .map(({ edit, ...mention }) => {
        const start = mention.start + growth;
        if (edit) edits.push(edit);
        growth += edit ? edit.text.length - (edit.end - edit.start) : 0;
        return { ...mention, start, end: mention.end + growth };
      });
    const source = rewrite(written, edits);
    const isColumn = mentions[0]?.end === source.text.trimEnd().length && mentions[0].start === 0;
    const value = isColumn ? raw(source.text.trimEnd()) : bracket(source.text);
    // A WHERE clause takes no aggregate or window function, and is bound before the select list.
    const prefix = `from ${this.from.text} where (`;
    const statement = `select ${value.text} ${prefix}${source.text}\n) is null`;
    try {
      const [{ type }] = (await this.#workshop.database.describe(raw(statement))) as [Column];
      const columns = [...new Set(mentions.map(({ table, column }) => `${table.alias}.${column.name}`))].sort();
      // A subquery can read any of the fact's tables.
      const tables = (parsed.canChange ? this.#tables : mentions.map(({ table }) => table)).map(({ alias }) => alias);
      const bound = { sql: value, type, columns, tables, isColumn, source, mentions, canChange: parsed.canChange };
      this.#sound.set(written.text, bound);
      return bound;
    } catch (error) {
      if (error instanceof Error && /^WHERE clause cannot contain/.test(error.message)) {
        const hint = 'Aggregate with "agg", combine metrics in a formula, or compute the value in a model.';
        return this.#workshop.problems.add(
          written.placeOf(),
          'This SQL is run on each row, so it cannot use an aggregate or window function.',
          hint,
        );
      }
      return blame(this.#workshop.problems, error, statement, `select ${value.text} ${prefix}`.length, source);
    }
  }

  async #parse(written: Located): Promise<Pick<ParsedQuery, 'references' | 'canChange'> | undefined> {
    const { database, problems } = this.#workshop;
    const prefix = 'select (';
    const statement = `${prefix}${written.text}\n)`;
    try {
      const { statementCount, outputCount, references, canChange } = await parseQuery(database, statement);
      if (statementCount !== 1 || outputCount !== 1)
        return problems.add(written.placeOf(), 'Expected one SQL expression.');
      const moved = references.map(({ path, start, end }) => ({
        path,
        start: start - prefix.length,
        end: end - prefix.length,
      }));
      return { references: moved, canChange };
    } catch (error) {
      return blame(problems, error, statement, prefix.length, written);
    }
  }

  /** An unqualified column means the fact's own model, even where a joined table has one of that name. */
  #resolve(
    written: Located,
    { path, start, end }: ColumnReference,
  ): (Mention & { edit: Edit | undefined })[] | undefined {
    const { own, joins, brokenAliases } = this.scope;
    const { problems } = this.#workshop;
    const [first = '', second] = path;
    if (second !== undefined && brokenAliases.some((alias) => sameName(alias, first))) return undefined;
    const table = second === undefined ? undefined : this.#tables.find(({ alias }) => sameName(alias, first));
    const mention = (
      owner: ScopeTable,
      column: Column,
      at: number,
      isShared: boolean,
    ): Mention & { edit: Edit | undefined } => {
      const edit = !sameName(column.name, path[at])
        ? { start, end, text: identifier(owner.alias, column.name, ...path.slice(at + 1)).text }
        : isShared
          ? { start, end: start, text: `${identifier(owner.alias).text}.` }
          : undefined;
      return { start, end, table: owner, column, edit };
    };
    const qualified = table && columnNamed(table, second);
    if (qualified) return [mention(table, qualified, 1, false)];
    const column = columnNamed(own, first);
    if (column && (!table || column.type.family === 'nested'))
      return [
        mention(
          own,
          column,
          0,
          joins.some((joined) => columnNamed(joined, first)),
        ),
      ];
    if (KEYWORDS.test(first)) return [];
    if (table)
      return problems.add(written.placeOf(written.text.indexOf('.', start) + 1), ...noSuchColumn(table, second ?? ''));
    const place = written.placeOf(start);
    if (second !== undefined) {
      return problems.add(
        place,
        `The fact reads no table named "${first}".`,
        suggest(
          first,
          this.#tables.map((it) => it.alias),
        ),
      );
    }
    const [message, hint] = noSuchColumn(own, first);
    const holder = joins.find((joined) => columnNamed(joined, first));
    if (holder) return problems.add(place, message, `Did you mean "${holder.alias}.${first}"?`);
    const looksLikeText = /[=>(,] *$/.test(written.text.slice(0, start)) && written.text[start] === '"';
    return problems.add(
      place,
      message,
      looksLikeText ? `${hint} If it is text, it takes single quotes: '${first}'.` : hint,
    );
  }
}

/** A comment at the end of the text must not swallow the closing bracket. */
export function bracket(text: string): Sql {
  return raw(`(${text.trim()}${text.includes('--') ? '\n' : ''})`);
}
