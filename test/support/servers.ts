import { spawn } from 'node:child_process';
import { createHmac } from 'node:crypto';
import { once } from 'node:events';
import supertest from 'supertest';
import { onTestFinished } from 'vitest';
import { CLI } from './projects.js';

export const SECRET = 'correct horse battery staple, twice over';
process.env.TEST_JWT_SECRET = SECRET;
export const JWT = { secret_env: 'TEST_JWT_SECRET' };

/** Made by hand, with none of the code that checks it. */
export function tokenOf(claims, { header = { alg: 'HS256' } as object, sign = hmacWith(SECRET) } = {}) {
  const text = [header, claims].map((part) => Buffer.from(JSON.stringify(part)).toString('base64url')).join('.');
  return `${text}.${sign(text)}`;
}

export const hmacWith = (secret) => (text) => createHmac('sha256', secret).update(text).digest('base64url');

export function clientOf(url) {
  const { origin } = new URL(url);
  const as = (request, token) => (token ? request.auth(token, { type: 'bearer' }) : request);
  return {
    url,
    origin,
    get: (path, token?) => as(supertest(origin).get(path), token),
    post: (query, token?, variables?) => as(supertest(origin).post('/graphql'), token).send({ query, variables }),
  };
}

/** A server in this process, with the lines of its log. */
export async function served(project, options = {}) {
  const log = [];
  const logTo = { write: (line) => log.push(JSON.parse(line)) };
  const server = await project.serve({ port: 0, logLevel: 'info', logTo, ...options });
  return { ...clientOf(server.url), log, close: server.close };
}

/** The serve command in a process of its own, for the length of a test. */
export async function spawned(project, ...args) {
  const child = spawn(process.execPath, [CLI, 'serve', '--port', '0', '--project', project.directory, ...args]);
  const exited = once(child, 'exit');
  onTestFinished(async () => void (child.kill() && (await exited)));
  let stderr = '';
  child.stderr.on('data', (text) => {
    stderr += text;
  });
  const failed = exited.then(() => Promise.reject(new Error(stderr)));
  const [url] = /http:\S+/.exec(await Promise.race([once(child.stdout, 'data'), failed]));
  const log = () =>
    stderr
      .split('\n')
      .slice(0, -1)
      .flatMap((line) => (line.startsWith('{') ? JSON.parse(line) : []));
  return { ...clientOf(url), child, exited, log };
}

export const codeOf = ({ status, body }) => `${status} ${body.errors?.[0].extensions.code ?? 'answered'}`;

export async function figure(server, name, token?) {
  const { text } = await server.get('/metrics', token);
  return text.split('\n').reduce((sum, line) => sum + (line.startsWith(name) ? Number(line.split(' ').at(-1)) : 0), 0);
}

/** The events of a subscription, as they come. */
export async function subscribe({ url }, field, token?) {
  const response = await fetch(url, {
    method: 'POST',
    headers: { accept: 'text/event-stream', 'content-type': 'application/json', authorization: `Bearer ${token}` },
    body: JSON.stringify({ query: `subscription { ${field} }` }),
  });
  const events = [];
  const ended = (async () => {
    for await (const text of response.body.pipeThrough(new TextDecoderStream()))
      for (const [, json] of text.matchAll(/^data: (\{.*)$/gm)) events.push(JSON.parse(json));
  })();
  return { status: response.status, events, ended };
}
