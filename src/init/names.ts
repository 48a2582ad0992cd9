const LONGEST = 60;

/** Text as the name of a metric or dimension: `Net Amount (€)` is `net_amount`. Empty if it has no Latin letter or digit. */
export function asName(text: string): string {
  return text
    .replace(/([a-z])([A-Z])/g, '$1_$2')
    .replaceAll('ß', 'ss')
    .normalize('NFKD')
    .replace(/\p{M}/gu, '')
    .toLowerCase()
    .replace(/[^a-z0-9]+/g, '_')
    .slice(0, LONGEST)
    .replace(/^_|_$/g, '')
    .replace(/^\d/, 'n$&');
}

/** Hands out names, with a number on any that it gave before. */
export function uniqueNames(): (wanted: string) => string {
  const taken = new Set<string>();
  return (wanted) => {
    let name = wanted;
    for (let repeat = 2; taken.has(name); repeat++) name = `${wanted}_${repeat}`;
    taken.add(name);
    return name;
  };
}
