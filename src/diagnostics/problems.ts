import { MetricubeError } from './metricube-error.js';
import { describePlace, type Place, type Position, positionOf } from './place.js';

export interface Problem extends Position {
  readonly message: string;
  readonly hint?: string | undefined;
}

/** Every mistake found in a project. */
export class ProjectError extends MetricubeError {
  override readonly name: string = 'ProjectError';
  readonly problems: readonly Problem[];

  constructor(problems: readonly Problem[], notes: readonly string[]) {
    const total = `${problems.length} ${problems.length === 1 ? 'problem' : 'problems'} found.`;
    super(
      'INVALID_PROJECT',
      [...problems.map(formatProblem), ...notes.map((note) => `Note: ${note}`), total].join('\n\n'),
    );
    this.problems = problems;
  }
}

/** Stages add what they find and carry on with the rest, so that one run reports everything. */
export class Problems {
  readonly #found = new Map<string, Problem>();
  readonly #notes = new Set<string>();
  readonly #secrets = new Set<string>();

  get count(): number {
    return this.#found.size;
  }

  get first(): Problem | undefined {
    return this.#found.values().next().value;
  }

  /** Things worth knowing that do not stop a build. */
  get notes(): string[] {
    return [...this.#notes].map((note) => this.redact(note));
  }

  add(at: Place | Position, message: string, hint?: string): undefined {
    const position = 'offset' in at ? positionOf(at) : at;
    // A YAML anchor used many times is still one mistake.
    this.#found.set(`${position.file}:${position.line}:${position.column}:${message}`, { ...position, message, hint });
  }

  note(at: Place | undefined, message: string): undefined {
    this.#notes.add(at ? `${describePlace(at)}: ${message}` : message);
  }

  include(other: Problems): void {
    for (const [key, problem] of other.#found) this.#found.set(key, problem);
    for (const note of other.#notes) this.#notes.add(note);
  }

  /** Keeps a value out of everything that is reported. */
  hide(secret: string): void {
    if (secret.length >= SHORTEST_SECRET) this.#secrets.add(secret);
  }

  redact(text: string): string {
    return [...this.#secrets].reduce((it, secret) => it.replaceAll(secret, '***'), text).replace(PASSWORD, '$1***');
  }

  throwIfAny(): void {
    if (this.count === 0) return;
    const inOrder = (a: Problem, b: Problem): number =>
      a.file.localeCompare(b.file, 'en') || a.line - b.line || a.column - b.column;
    const shown = [...this.#found.values()].sort(inOrder).map(({ message, hint, sourceLine, ...position }) => ({
      ...position,
      sourceLine: this.redact(sourceLine),
      message: this.redact(message),
      hint: hint && this.redact(hint),
    }));
    throw new ProjectError(shown, this.notes);
  }
}

const SHORTEST_SECRET = 4;
/** In a URL or a connection string, unless Jinja supplies it. */
const PASSWORD = /(:\/\/[^\s:/@]{0,200}:(?=[^\s@/{]{1,500}@)|\bpassword=(?!\{))[^\s@"]+/gi;

const EXCERPT_WIDTH = 160;

function formatProblem({ file, line, column, sourceLine, message, hint }: Problem): string {
  const lines = [`${file}:${line}:${column}: ${message}`];
  if (sourceLine) {
    const start = sourceLine.length > EXCERPT_WIDTH ? Math.max(0, column - EXCERPT_WIDTH / 2) : 0;
    const excerpt = sourceLine.slice(start, start + EXCERPT_WIDTH).replace(/\p{Cc}/gu, ' ');
    lines.push(`  ${line} | ${excerpt}`, `  ${' '.repeat(String(line).length)} | ${'^'.padStart(column - start)}`);
  }
  if (hint) lines.push(hint.replace(/^/gm, '  '));
  return lines.join('\n');
}
