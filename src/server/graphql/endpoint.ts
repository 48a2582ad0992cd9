import type { IncomingMessage, ServerResponse } from 'node:http';
import { validate } from 'graphql';
import { createYoga, isAsyncIterable, type Plugin } from 'graphql-yoga';
import { type Limits, overLimit } from '../../policy/limits.js';
import type { Visit } from '../visit.js';
import { executeOnLatest } from './execute.js';
import { parseWithin } from './limit-query.js';
import { forCaller, maskError } from './mask-error.js';
import { schema } from './schema.js';

interface ServerContext {
  readonly req: IncomingMessage;
  readonly res: ServerResponse;
  readonly visit: Visit;
}

/** How many times its limit of tokens a query may be with its fragments written out. */
const FRAGMENT_REUSE = 10;

/** Answers GraphQL for a caller who has been let in. */
export function graphqlEndpoint(
  limits: Limits,
  report: (fault: unknown, visit?: Visit) => void,
): (visit: Visit) => unknown {
  const plugin: Plugin<ServerContext, ServerContext> = {
    // Node holds a body to the length that it declares, so only one that declares none has to be counted.
    onRequestParse({ request, requestParser, setRequestParser, serverContext: { req, res }, fetchAPI }) {
      if (Number(req.headers['content-length']) > limits.body_kb * 1000) throw tooLarge(res, limits);
      if (!requestParser || !req.headers['transfer-encoding']) return;
      const { url, method, headers } = request;
      setRequestParser(async () =>
        requestParser(new fetchAPI.Request(url, { method, headers, body: await readBody(res, limits) })),
      );
    },
    onParse: ({ setParseFn }) => setParseFn((source) => parseWithin(limits, String(source))),
    onValidate: ({ setValidationFn }) =>
      setValidationFn((_, document, rules) =>
        validate(schema, document, rules, { maxFragmentReuseWork: limits.tokens * FRAGMENT_REUSE }),
      ),
    onExecute: ({ setExecuteFn }) => setExecuteFn(executeOnLatest),
    onResultProcess({ result, serverContext: { visit } }) {
      if (!isAsyncIterable(result) && !Array.isArray(result))
        visit.code = result.errors?.[0]?.extensions?.code as string;
    },
    onParams({ params, context: { visit } }) {
      if (typeof params?.operationName === 'string') visit.operation = params.operationName.slice(0, 100);
    },
  };
  const yoga = createYoga<ServerContext>({
    schema,
    plugins: [plugin],
    cors: false,
    graphiql: false,
    landingPage: false,
    multipart: false,
    logging: false,
    requestId: false,
    maxRequestBodySize: false,
    maskedErrors: {
      maskError: (error, _message, _isDev, context) =>
        maskError(error, (fault) => report(fault, (context as Partial<ServerContext> | undefined)?.visit)),
    },
  });
  return (visit) => yoga(visit.request, visit.response, { visit });
}

function tooLarge(response: ServerResponse, limits: Limits): Error {
  // Closing on a client that is still sending would reset the connection before it has read why.
  response.setHeader('connection', 'keep-alive');
  return forCaller(overLimit(limits, 'body_kb'), {}, 413);
}

async function readBody(response: ServerResponse, limits: Limits): Promise<Buffer<ArrayBuffer>> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of response.req.iterator({ destroyOnReturn: false })) {
    bytes += chunk.length;
    if (bytes > limits.body_kb * 1000) throw tooLarge(response, limits);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}
