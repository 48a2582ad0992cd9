import type { RequestListener } from 'node:http';
import { createYoga } from 'graphql-yoga';
import type { LatestBuild } from '../query/latest-build.js';
import { exampleQueries } from './example-queries.js';
import { useLatestBuild } from './execute.js';
import { graphiqlPage } from './graphiql-page.js';
import { useFieldLimit } from './limit-fields.js';
import { maskError } from './mask-error.js';
import { schema } from './schema.js';

const MOST_BODY_BYTES = 1_000_000;

/** Answers GraphQL, and shows GraphiQL to a browser, at /graphql. */
export function createHandler(latest: LatestBuild): RequestListener {
  return createYoga({
    schema,
    plugins: [useLatestBuild(latest), useFieldLimit()],
    // Yoga's default would let any web page read the answers.
    cors: false,
    landingPage: false,
    multipart: false,
    logging: false,
    maxRequestBodySize: MOST_BODY_BYTES,
    maskedErrors: { maskError },
    renderGraphiQL: () => latest.use(({ catalog }) => graphiqlPage(exampleQueries(catalog))),
  });
}
