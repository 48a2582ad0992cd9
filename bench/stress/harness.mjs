import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, writeFileSync } from 'node:fs';
import { Agent, request } from 'node:http';
import { dirname, join } from 'node:path';
import { text } from 'node:stream/consumers';
import { CLI } from '../measure-build.mjs';

/** An object is written as JSON, which is YAML too. */
export function writeFiles(folder, files) {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), typeof content === 'string' ? content : JSON.stringify(content));
  }
}

const children = new Set();
process.on('exit', () => {
  for (const child of children) child.kill('SIGKILL');
});

export function start(args, nodeOptions = []) {
  const child = spawn(process.execPath, [...nodeOptions, CLI, ...args]);
  children.add(child);
  const ended = once(child, 'close').finally(() => children.delete(child));
  return { child, ended, errors: text(child.stderr) };
}

export async function build(folder, vars = {}) {
  const { ended, errors } = start(['build', '--project', folder, '--vars', JSON.stringify(vars)]);
  if ((await ended)[0] !== 0) throw new Error(await errors);
}

export async function serve(folder, { workers = '1', connections = 8, nodeOptions } = {}) {
  const args = ['serve', '--project', folder, '--port', '0', '--workers', workers, '--log-level', 'warn'];
  const { child, ended, errors } = start(args, nodeOptions);
  const failed = ended.then(async () => Promise.reject(new Error(await errors)));
  const url = new URL(/http:\S+/.exec(await Promise.race([once(child.stdout, 'data'), failed]))[0]);
  const agent = new Agent({ keepAlive: true, maxSockets: connections + 1 });

  /** `write` sends the body. */
  function send(options, write) {
    return new Promise((resolve, reject) => {
      const sending = request(url, { agent, ...options }, (response) =>
        text(response).then((body) => resolve({ status: response.statusCode, body }), reject),
      );
      write(sending.on('error', reject));
    });
  }
  const headersFor = (key) => ({ 'content-type': 'application/json', ...(key && { 'x-api-key': key }) });
  const post = (body, key) => send({ method: 'POST', headers: headersFor(key) }, (it) => it.end(body));
  return {
    send,
    post,
    ask: (query, variables, key) => post(JSON.stringify({ query, variables }), key),
    async figure(name, key) {
      const { body } = await send({ path: '/metrics', headers: headersFor(key) }, (it) => it.end());
      return Number(new RegExp(`^${name} (.*)`, 'm').exec(body)[1]);
    },
    /** Gives its exit code, and all that it has logged as a warning or worse. */
    async stop() {
      agent.destroy();
      child.kill();
      return { code: (await ended)[0], log: await errors };
    },
  };
}
