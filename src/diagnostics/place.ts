export interface SourceFile {
  /** Relative to the project, with forward slashes. */
  readonly path: string;
  readonly text: string;
}

export interface Place {
  readonly file: SourceFile;
  readonly offset: number;
}

/** A piece of a user's text that knows where each of its characters was written. */
export interface Located {
  readonly text: string;
  placeOf(index?: number): Place;
}

/** Lines and columns count from 1. */
export interface Position {
  readonly file: string;
  readonly line: number;
  readonly column: number;
  readonly sourceLine: string;
}

export function positionOf({ file, offset }: Place): Position {
  const start = offset === 0 ? 0 : file.text.lastIndexOf('\n', offset - 1) + 1;
  const end = file.text.indexOf('\n', start);
  let line = 1;
  for (let at = file.text.indexOf('\n'); at !== -1 && at < start; at = file.text.indexOf('\n', at + 1)) line++;
  const sourceLine = file.text.slice(start, end === -1 ? undefined : end).trimEnd();
  return { file: file.path, line, column: offset - start + 1, sourceLine };
}

/** The place to blame when a whole file is at fault. */
export function startOfFile(path: string): Place {
  return { file: { path, text: '' }, offset: 0 };
}

export function describePlace(place: Place): string {
  const { file, line } = positionOf(place);
  return `${file}:${line}`;
}

/** Text that was made from what stands at one place. */
export function locatedAt(place: Place, text: string): Located {
  return { text, placeOf: () => place };
}

export function whole(file: SourceFile): Located {
  return { text: file.text, placeOf: (offset = 0) => ({ file, offset }) };
}
