type Row = readonly string[];

export function filledCount(cells: Row): number {
  return cells.filter((text) => text.trim()).length;
}

const firstFilled = (row: Row): number => row.findIndex((text) => text.trim());
const lastFilled = (row: Row): number => row.findLastIndex((text) => text.trim());
const hasFigure = (row: Row): boolean => row.some((text) => /\d/.test(text) && !/\p{L}{2}/u.test(text));

/** Which of the first rows that are not empty is the header. Those above it are titles. */
export function findHeader(rows: readonly Row[]): number {
  // Lines that start with # are comments, if names follow them.
  const uncommented = rows.findIndex(([text]) => !/^#(\s|-|$)/.test(text ?? ''));
  const isNames =
    uncommented > 0 && !hasFigure(rows[uncommented] ?? []) && rows[uncommented]?.length !== rows[0]?.length;
  return isNames ? uncommented + belowTitles(rows.slice(uncommented)) : belowTitles(rows);
}

function belowTitles(rows: readonly Row[]): number {
  const widths = rows.map((row) => row.length).sort((a, b) => a - b);
  const usualWidth = widths[widths.length >> 1] ?? 0;
  const fullest = Math.min(usualWidth, Math.max(...rows.map(filledCount)));
  const leftEdge = Math.min(...rows.map(firstFilled));
  // A title starts at the left and leaves much of its row empty.
  const first = rows.findIndex((row) => firstFilled(row) > leftEdge || filledCount(row) > fullest / 2);

  // Details such as `Account,123`, and centred titles, end short of a fuller row of names with figures under it.
  const later = rows.findIndex(
    (row, index) =>
      index > first &&
      !hasFigure(row) &&
      hasFigure(rows[index + 1] ?? []) &&
      filledCount(row) >= fullest &&
      rows.slice(0, index).every((above) => lastFilled(above) < lastFilled(row)),
  );
  return later === -1 ? first : later;
}
