import { Document, isMap, isScalar, isSeq, type Node, visit, type YAMLSeq } from 'yaml';

/** An item of `facts` or `metrics`. Keys without a value are not written. */
export interface Item {
  readonly keys: Readonly<Record<string, unknown>>;
  readonly comments: readonly string[];
}

const WIDTH = 120;
const ON_ONE_LINE = ['keys', 'grains', 'snapshot_by'];

export function yamlText(heading: readonly string[], lists: Readonly<Record<string, readonly Item[]>>): string {
  const document = new Document({}, { aliasDuplicateObjects: false });
  document.commentBefore = comment(heading);
  for (const [key, items] of Object.entries(lists).filter(([, { length }]) => length > 0)) {
    const list = document.createNode(
      items.map(({ keys }) => keys),
      { aliasDuplicateObjects: false },
    ) as YAMLSeq<Node>;
    list.items.forEach((node, index) => {
      node.commentBefore = comment(items[index]?.comments ?? []);
      node.spaceBefore = index > 0;
    });
    const name = document.createNode(key);
    name.spaceBefore = isMap(document.contents) && document.contents.items.length > 0;
    document.set(name, list);
  }
  visit(document, {
    // Only slices are lists of lists.
    Seq(_, list) {
      for (const item of list.items) if (isSeq(item)) item.flow = true;
    },
    Pair(_, { key, value }) {
      if (isScalar(key) && ON_ONE_LINE.includes(String(key.value))) Object.assign(value as Node, { flow: true });
    },
  });
  return document.toString({ lineWidth: WIDTH, flowCollectionPadding: false });
}

function comment(paragraphs: readonly string[]): string | null {
  const line = new RegExp(String.raw`\S.{0,${WIDTH - 6}}(?=\s|$)|\S+`, 'g');
  const lines = paragraphs.flatMap((paragraph) => paragraph.replace(/[\s\p{Cc}]+/gu, ' ').match(line) ?? []);
  return lines.map((text) => ` ${text}`).join('\n') || null;
}
