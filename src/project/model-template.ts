import type { Located, SourceFile } from '../diagnostics/place.js';
import type { Problems } from '../diagnostics/problems.js';

/** A stretch of a model that is not SQL: a comment, or a `ref()` or `source()` call. */
export interface Tag {
  readonly start: number;
  readonly end: number;
  /** `name` for a ref, `source.table` for a source. */
  readonly reads?: Located;
}

export interface Template {
  readonly source: Located;
  readonly tags: readonly Tag[];
}

const CLOSERS: Readonly<Record<string, string>> = { '{{': '}}', '{%': '%}', '{#': '#}' };
const TEXT = String.raw`\s*(?:'([^']+)'|"([^"]+)")\s*`;
const CALL = new RegExp(String.raw`^\{\{-?\s*(?:ref\s*\(${TEXT}\)|source\s*\(${TEXT},${TEXT}\))\s*-?\}\}$`);

/** Undefined where the model uses any other Jinja, which is refused rather than run as something else. */
export function parseTemplate(file: SourceFile, problems: Problems): Template | undefined {
  const tags: Tag[] = [];
  const before = problems.count;
  const opener = /\{[{%#]/g;
  for (let open = opener.exec(file.text); open; open = opener.exec(file.text)) {
    const start = open.index;
    const close = file.text.indexOf(CLOSERS[open[0]] ?? '', start + 2);
    if (close === -1) return problems.add({ file, offset: start }, `This "${open[0]}" is never closed.`);
    const end = close + 2;
    opener.lastIndex = end;
    const text = file.text.slice(start, end);
    const names = CALL.exec(text)?.slice(1).filter(Boolean);
    if (open[0] === '{#') tags.push({ start, end });
    else if (names) {
      const offset = start + text.search(/['"]/) + 1;
      tags.push({ start, end, reads: { text: names.join('.'), placeOf: () => ({ file, offset }) } });
    } else {
      const message = `The Jinja "${/[\w.]+/.exec(text)?.[0] ?? text}" is not supported here yet.`;
      problems.add(
        { file, offset: start },
        message,
        "A model can use {{ ref('name') }} and {{ source('name', 'table') }}.",
      );
    }
  }
  if (problems.count > before) return undefined;
  return { source: { text: file.text, placeOf: (offset = 0) => ({ file, offset }) }, tags };
}
