// Writes GraphiQL as one page that needs no network. Its renderer does not install beside this version of Yoga,
// so the package ships the page and not the renderer.
import { readFileSync, writeFileSync } from 'node:fs';
import { renderGraphiQL } from '@graphql-yoga/render-graphiql';

const licence = readFileSync(new URL('../LICENSE', import.meta.resolve('@graphql-yoga/render-graphiql')), 'utf8');
const page = renderGraphiQL({
  title: 'Metricube',
  defaultQuery: 'METRICUBE_EXAMPLES',
  subscriptionsProtocol: 'GRAPHQL_SSE',
});
writeFileSync(new URL('../dist/graphiql.html', import.meta.url), `${page}<!--\n${licence}-->\n`);
