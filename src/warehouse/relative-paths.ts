import { isRelative } from './file-readers.js';
import { characterIndex } from './sql-error.js';

/** The parts of the engine's syntax tree that can name a file, in the 1.0 form that our storage version gives it. */
interface SyntaxNode {
  readonly type?: string;
  readonly query_location?: number;
  readonly value?: { readonly value?: unknown };
  readonly table_name?: string;
  readonly schema_name?: string;
  readonly function?: SyntaxNode;
  readonly function_name?: string;
  readonly children?: readonly SyntaxNode[];
}

const FILE_READERS = /^(read_\w+|parquet_\w+|glob|sniff_csv)$/i;
const DATA_FILE = /\.(csv|tsv|json|jsonl|ndjson|parquet)(\.gz|\.zst)?$/i;

/** The index of the opening quote of each relative path that a query reads. */
export function relativePathsIn(tree: unknown, text: string): number[] {
  if (typeof tree !== 'object' || tree === null) return [];
  const own = pathsReadBy(tree).flatMap((node) => {
    const path = String(node.value?.value ?? node.table_name);
    const start = characterIndex(text, node.query_location ?? 0);
    const quote = /^[\s(]*['"]/.exec(text.slice(start));
    return quote && isRelative(path) ? [start + quote[0].length - 1] : [];
  });
  return [...own, ...Object.values(tree).flatMap((child) => relativePathsIn(child, text))];
}

function pathsReadBy(node: SyntaxNode): SyntaxNode[] {
  if (node.type === 'TABLE_FUNCTION' && FILE_READERS.test(node.function?.function_name ?? '')) {
    return pathsIn(node.function?.children?.[0]);
  }
  const isFile = node.type === 'BASE_TABLE' && !node.schema_name;
  return isFile && DATA_FILE.test(node.table_name ?? '') ? [node] : [];
}

/** A path, a list of them, or the start of one that is put together. */
function pathsIn(node: SyntaxNode | undefined): SyntaxNode[] {
  const operands = node?.children ?? [];
  if (node?.function_name === 'list_value') return operands.flatMap(pathsIn);
  if (node?.function_name === '||') return pathsIn(operands[0]);
  return typeof node?.value?.value === 'string' ? [node] : [];
}
