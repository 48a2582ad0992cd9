/** What the engine said of a statement. */
export class SqlError extends Error {
  override readonly name = 'SqlError';
  /** The engine's own class of error, such as Binder, Conversion or IO. */
  readonly kind: string;
  readonly #byteOffset: number | undefined;

  constructor(message: string, kind: string, byteOffset?: number) {
    super(message);
    this.kind = kind;
    this.#byteOffset = byteOffset;
  }

  /** The index of the character at fault in the statement, if the engine named one. */
  indexIn(statement: string): number | undefined {
    return this.#byteOffset === undefined ? undefined : characterIndex(statement, this.#byteOffset);
  }

  /** The first line, and whatever else the engine had to say. */
  get parts(): [summary: string, hint: string | undefined] {
    // The reader of CSV gives the line, the cause and the file far apart.
    const csv = /^CSV Error on Line: (\d+)\n(?:Original Line:.*\n)?(.*)[\s\S]*\n\s*file = (.*)/.exec(this.message);
    if (csv) return [`Line ${csv[1]} of ${csv[3]} cannot be read.`, csv[2]];
    const [summary = '', hint] = this.message.split('\n').map((line) => line.trim());
    return [summary, hint && !hint.endsWith(':') ? hint : undefined];
  }
}

export function characterIndex(text: string, byteOffset: number): number {
  return Buffer.from(text).subarray(0, byteOffset).toString().length;
}

export function toSqlError(error: unknown): unknown {
  if (!(error instanceof Error) || error.name !== 'Error') return error;
  const start = error.message.indexOf('{"exception_type"');
  if (start === -1) {
    const kind = /^([\w ]+) Error: /.exec(error.message)?.[1];
    return kind ? new SqlError(error.message, kind) : error;
  }
  const details: Record<string, string> = JSON.parse(error.message.slice(start));
  const position = details.position === undefined ? undefined : Number(details.position);
  return new SqlError(details.exception_message ?? '', details.exception_type ?? '', position);
}

/** Failures of the machine, such as a full disk, which no line of the project is to blame for. */
const NOT_THE_PROJECTS = ['Out of Memory', 'FATAL', 'INTERNAL'];

/** For `catch`: hands back an error in the user's SQL or data, and throws any other. */
export function asSqlError(error: unknown): SqlError {
  if (error instanceof SqlError && !NOT_THE_PROJECTS.includes(error.kind)) return error;
  throw error;
}
