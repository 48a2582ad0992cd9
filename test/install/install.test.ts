import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import supertest from 'supertest';
import { expect, onTestFinished, test } from 'vitest';
import { ROOT } from '../support/projects.js';

// npm hands its own settings to the scripts that it runs, and they would steer these installs too.
const env = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !/^npm_(package|lifecycle|config_local)/.test(name)),
);
const run = (cwd, command, ...args) => execFileSync(command, args, { cwd, env, encoding: 'utf8', stdio: 'pipe' });

const SOURCES = {
  'a packed tarball': (folder) =>
    join(folder, run(ROOT, 'npm', 'pack', '--pack-destination', folder).trim().split('\n').at(-1)),
  // This installs the last commit, not the working tree.
  'a git URL': () => `git+${pathToFileURL(ROOT)}`,
};

const PROGRAM = `import { openProject, type TimeSeries } from 'metricube';
const project = openProject();
const answer: TimeSeries = await project.query({ metrics: ['net_rr'], grain: 'month' });
console.log(JSON.stringify(answer.series[0]?.values));
// @ts-expect-error The types reach the user.
const misspelt = () => project.query({ metrics: [], grain: 'mnth' });
await project.close();
`;

test.each(Object.keys(SOURCES))(
  'from %s, the package builds and serves a project elsewhere',
  { timeout: 600_000 },
  async (source) => {
    const folder = mkdtempSync(join(tmpdir(), 'metricube-install-'));
    onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
    cpSync(join(ROOT, 'test/cases/outer-join'), folder, { recursive: true });
    writeFileSync(join(folder, 'package.json'), '{ "private": true, "type": "module" }');
    run(folder, 'npm', 'install', SOURCES[source](folder), '@types/node@26');

    const bin = join(folder, 'node_modules/.bin/metricube');
    expect(run(folder, bin, 'build')).toContain('Built 7 metrics');
    const server = spawn(bin, ['serve', '--port', '0'], { cwd: folder });
    onTestFinished(() => void server.kill());
    const [origin] = /http:\/\/[\d.:]+/.exec(await once(server.stdout, 'data'));
    const { body } = await supertest(origin)
      .post('/graphql')
      .send({ query: '{ timeSeries(metrics: "net_rr") { series { values } } }' });
    expect(body).toEqual({ data: { timeSeries: { series: [{ values: [1090, -225] }] } } });
    expect((await supertest(origin).get('/graphql').accept('text/html')).text).toContain('query OverTime');

    for (const template of ['saas', 'ecommerce', 'retail']) {
      run(folder, bin, 'init', template, '--template', template);
      expect(run(folder, bin, 'debug', '--project', template)).toMatch(/[1-9]\d metrics/);
    }

    writeFileSync(join(folder, 'program.ts'), PROGRAM);
    run(
      folder,
      join(ROOT, 'node_modules/.bin/tsc'),
      '--strict',
      '--module',
      'nodenext',
      '--types',
      'node',
      '--skipLibCheck',
      'program.ts',
    );
    expect(run(folder, process.execPath, 'program.js')).toBe('[1090,-225]\n');
  },
);
