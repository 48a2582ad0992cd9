import type { ServerResponse } from 'node:http';
import type { ErrorCode } from '../diagnostics/metricube-error.js';

export interface Http {
  readonly status: number;
  readonly headers?: Readonly<Record<string, string>>;
}

const TRY_AGAIN = { status: 503, headers: { 'retry-after': '1' } };
const HTTP: Partial<Record<ErrorCode, Http>> = {
  UNAUTHENTICATED: { status: 401, headers: { 'www-authenticate': 'Bearer' } },
  BUSY: TRY_AGAIN,
  UNAVAILABLE: TRY_AGAIN,
};

/** Undefined for an error that is part of a GraphQL answer like any other. */
export function httpOf(code: ErrorCode): Http | undefined {
  return HTTP[code];
}

export function sendJson(response: ServerResponse, { status, headers }: Http, body: unknown): void {
  response.writeHead(status, { ...headers, 'content-type': 'application/json; charset=utf-8' });
  response.end(JSON.stringify(body));
}

/** In the shape of a GraphQL error, which is what clients can show. */
export function refuse(response: ServerResponse, http: Http, code: string, message: string): void {
  sendJson(response, http, { errors: [{ message, extensions: { code } }] });
}
