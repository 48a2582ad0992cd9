/**
 * A fragment of SQL. It is kept as lines so that nesting can indent it without touching
 * a line break inside a string literal, which stays within one element.
 */
export class Sql {
  readonly lines: readonly string[];

  constructor(lines: readonly string[]) {
    this.lines = lines;
  }

  get text(): string {
    return this.lines.join('\n');
  }
}

/** Anything that is not already SQL becomes a literal; an array becomes a comma-separated list. */
export type SqlValue = Sql | string | number | bigint | boolean | null | readonly SqlValue[];

export function sql(parts: TemplateStringsArray, ...values: readonly SqlValue[]): Sql {
  const lines = [''];
  parts.forEach((part, index) => {
    append(lines, part.split('\n'), '');
    const value = values[index];
    if (value !== undefined) append(lines, toSql(value).lines, /^ */.exec(lines.at(-1) ?? '')?.[0] ?? '');
  });
  return new Sql(lines);
}

/** SQL that the project's author wrote, or a keyword chosen by the program. Never a caller's text. */
export function raw(text: string): Sql {
  return new Sql([text]);
}

export function identifier(...path: readonly string[]): Sql {
  return raw(path.map((name) => `"${name.replaceAll('"', '""')}"`).join('.'));
}

export function join(values: readonly SqlValue[], separator: string): Sql {
  const lines = [''];
  values.forEach((value, index) => {
    if (index > 0) append(lines, separator.split('\n'), '');
    append(lines, toSql(value).lines, '');
  });
  return new Sql(lines);
}

function append(lines: string[], more: readonly string[], indent: string): void {
  more.forEach((line, index) => {
    if (index === 0) lines[lines.length - 1] += line;
    else lines.push(line && indent + line);
  });
}

function toSql(value: SqlValue): Sql {
  if (value instanceof Sql) return value;
  if (typeof value === 'string') {
    // A NUL would end the statement where it stands.
    if (value.includes('\0')) return sql`array_to_string([${value.split('\0')}], chr(0))`;
    return raw(`'${value.replaceAll("'", "''")}'`);
  }
  if (typeof value === 'object' && value !== null) return join(value, ', ');
  // Bare, a negative number after a minus sign would start a comment.
  return raw(String(value).startsWith('-') ? `(${value})` : String(value));
}

/** The engine takes no notice of case in a name, even in quotes. */
export function sameName(a: string | undefined, b: string | undefined): boolean {
  return a?.toLowerCase() === b?.toLowerCase();
}

/** What a header keeps however people retype it: `Order Date` is `order_date`. */
export function headerKey(written: string): string {
  return written
    .trim()
    .normalize()
    .toLowerCase()
    .replace(/[\s_]+/g, '_');
}

export interface TableName {
  readonly database?: string | undefined;
  readonly schema: string;
  readonly table: string;
}

/** With its schema, a table cannot be shadowed by a common table expression of the same name. */
export function qualified({ database, schema, table }: TableName): Sql {
  return identifier(...(database ? [database] : []), schema, table);
}
