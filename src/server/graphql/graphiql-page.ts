import { readFile } from 'node:fs/promises';

/** Yoga's own page loads from a CDN. This one is 9 MB, so it is read only when a browser asks. */
export async function graphiqlPage(examples: string): Promise<string> {
  const page = await readFile(new URL('../../../dist/graphiql.html', import.meta.url), 'utf8');
  return page.replace('"METRICUBE_EXAMPLES"', () => JSON.stringify(examples).replaceAll('<', '\\u003c'));
}
