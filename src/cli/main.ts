#!/usr/bin/env node
import { statSync } from 'node:fs';
import { createRequire } from 'node:module';
import { resolve } from 'node:path';
import { Command, Option } from 'commander';
import {
  type BuildOptions,
  type Claims,
  type InitOptions,
  type Metricube,
  openProject,
  type ProjectOptions,
  type Questions,
} from '../index.js';
import { claimOption, printApiKey } from './access-commands.js';
import { runBuild, runWatch } from './build-command.js';
import { runDebug, runFreshness, runTests } from './check-commands.js';
import { withDecimals } from './format-value.js';
import { printImport } from './import-command.js';
import { collectSetting, runInit } from './init-command.js';
import { FORMATS, type Format, printRows } from './print-rows.js';
import { counted, printFailure } from './progress.js';
import { type QueryOptions, runQuery, withQueryOptions } from './query-command.js';
import { wholeNumber } from './question-options.js';
import type { ServeFlags } from './serve/serve-command.js';

const { version, description } = createRequire(import.meta.url)('../../package.json');
const program = new Command('metricube').description(description).version(version);
const ROWS_IN_A_TABLE = 20;
const LOG_LEVELS = ['debug', 'info', 'warn', 'error', 'silent'];

let opened: Metricube | undefined;

function command(usage: string, summary: string): Command {
  return program.command(usage).description(summary).option('--project <dir>', 'the project folder', '.');
}

/** A command that reads the project's templates. */
function templated(usage: string, summary: string): Command {
  return command(usage, summary)
    .option('-t, --target <name>', 'a target of profiles.yml')
    .option('--profiles-dir <dir>', 'the folder of profiles.yml', (path) => resolve(path))
    .option('--vars <yaml>', 'values for var(), as in "{start: 2024-01-01}"');
}

function selecting(usage: string, summary: string): Command {
  return templated(usage, summary)
    .option('-s, --select <selector...>', 'only these, as in +orders+, tag:daily or models/marts')
    .option('--exclude <selector...>', 'all but these');
}

function asking(usage: string, summary: string): Command {
  return command(usage, summary).addOption(claimOption('answer as "access" would for a caller with these claims'));
}

function askerOf(options: With<AsCaller>): Questions {
  return options.claim ? projectOf(options).as(options.claim) : projectOf(options);
}

/** Every relative path in the project's SQL then starts from its folder, as under dbt. */
function enter(options: { readonly project: string }): Metricube {
  const project = projectOf(options);
  if (statSync(project.directory, { throwIfNoEntry: false })?.isDirectory()) process.chdir(project.directory);
  return project;
}

function projectOf(options: { readonly project: string }): Metricube {
  opened = openProject(options.project);
  return opened;
}

function formatOption(): Option {
  return new Option('--format <format>', 'how to print the rows').choices(FORMATS).default('table');
}

type With<Options> = Options & { readonly project: string };
type AsCaller = { readonly claim?: Claims };

command('init [dir]', 'write a new project, from a template or around a data file of yours')
  .option('--template <name>', 'saas (the default), ecommerce or retail')
  .option('--from <file>', 'a CSV, JSON, Parquet or .xlsx file to make a first fact and metrics from')
  .option('--set <name=value>', 'how to read that file, as in date_order=day_first', collectSetting)
  .action((dir: string | undefined, options: With<InitOptions & { set?: InitOptions['settings'] }>) => {
    const project = dir ?? options.project;
    return runInit(projectOf({ project }), project, { ...options, settings: options.set });
  });

selecting('build', 'load seeds, build and test models and cubes, and publish them')
  .option('--full-refresh', 'build incremental models from nothing, and discard their history')
  .option('--watch', 'build again whenever a file changes')
  .action(async (options: With<BuildOptions & { watch?: boolean }>) => {
    if (options.watch) await runWatch(enter(options), options);
    else console.log(await runBuild(enter(options), options));
  });

selecting('test', 'run the data tests and the tests on metrics, and publish nothing').action(
  (options: With<BuildOptions>) => runTests(enter(options), options),
);

selecting('freshness', 'check the age of sources')
  .addOption(formatOption())
  .action((options: With<BuildOptions & { format: Format }>) => runFreshness(enter(options), options));

templated('debug', 'check the set-up without building').action((options: With<ProjectOptions>) =>
  runDebug(enter(options), options),
);

templated('import', "write dbt's semantic models and metrics as facts and metrics")
  .option('--force', 'replace files that have other content')
  .action(async (options: With<ProjectOptions & { force?: boolean }>) =>
    printImport(await projectOf(options).import(options)),
  );

templated('serve', 'serve GraphQL, building first if there is no build')
  .option('--port <n>', 'the port, or 0 for any free one', wholeNumber(65535), 4000)
  .option('--host <address>', 'where to listen; beyond this machine it needs "access" or --public', '127.0.0.1')
  .option('--public', 'let anyone who can reach the server read everything')
  .option('--workers <n>', 'how many processes answer', wholeNumber(256), 1)
  .option('--rebuild <cron>', 'build on a schedule, as in "0 * * * *"')
  .addOption(new Option('--log-level <level>', 'the least that is logged').choices(LOG_LEVELS).default('info'))
  .action(async (options: With<ServeFlags>) => {
    const { runServe } = await import('./serve/serve-command.js');
    await runServe(enter(options), options);
  });

command('builds', 'list the builds that are kept')
  .addOption(formatOption())
  .action(async (options: With<{ format: Format }>) => {
    const builds = await projectOf(options).builds();
    const columns = ['id', 'built_at', 'target', 'published'].map((name) => ({ name }));
    await printRows(
      options.format,
      columns,
      builds.map((it) => [it.id, it.builtAt, it.target, it.isPublished]),
    );
  });

command('rollback [id]', 'publish a kept build again: by default, the one before')
  .option('--with-history', 'return incremental models and snapshots to that build too')
  .action(async (to: string | undefined, options: With<{ withHistory?: boolean }>) => {
    const { id, builtAt } = await projectOf(options).rollback({ to, withHistory: options.withHistory });
    console.log(`Published ${id}, built at ${builtAt}`);
  });

command('copy', 'publish the build in another folder too, to be served there without the sources')
  .requiredOption('--out <dir>', 'an empty folder, or an earlier copy')
  .action(async (options: With<{ out: string }>) => {
    console.log(`Copied ${(await projectOf(options).copy(options.out)).id} to ${options.out}`);
  });

command('token', 'print a token that the server takes, signed with the secret of "access"')
  .addOption(claimOption('what the token says, as in segments=smb or roles=finance'))
  .option('--expires <time>', 'how long it holds, as in 15m, 8h or 30d', '1h')
  .action(async (options: With<AsCaller & { expires: string }>) => {
    console.log(await projectOf(options).token(options.claim, options));
  });

command('api-key <name>', 'make a key for a BI tool, and print what metricube.yml needs of it')
  .addOption(claimOption("what is known of the key's holder, as in segments=smb"))
  .action((name: string, { claim }: AsCaller) => printApiKey(name, claim));

withQueryOptions(asking('query [metric...]', 'answer one question from the last build'))
  .addOption(formatOption())
  .action((metrics: string[], options: With<QueryOptions & AsCaller>) => runQuery(askerOf(options), metrics, options));

asking('export', 'write the whole cube to a file')
  .requiredOption('--out <file>', 'a .csv or .parquet file')
  .action(async (options: With<AsCaller & { out: string }>) => {
    console.log(`Wrote ${counted(await askerOf(options).export(options.out), 'row')} to ${options.out}`);
  });

templated('compile <name>', 'print the SQL of a metric, a model or a data test').action(
  async (name: string, options: With<ProjectOptions>) => {
    console.log(await enter(options).compile(name, options));
  },
);

templated('show <model>', 'print the rows of a built model, seed or source')
  .option('--limit <n>', `how many rows (default: ${ROWS_IN_A_TABLE} in a table, otherwise all)`, wholeNumber(1e15))
  .addOption(formatOption())
  .action(async (model: string, options: With<ProjectOptions & { limit?: number; format: Format }>) => {
    const limit = options.limit ?? (options.format === 'table' ? ROWS_IN_A_TABLE : undefined);
    const { columns, rows, rowCount } = await enter(options).show(model, { ...options, limit });
    const output = columns.map(({ name, type }) => ({
      name,
      isNumber: type.family === 'exact' || type.family === 'float',
      ...(type.scale > 0 && { show: withDecimals(type.scale) }),
    }));
    await printRows(options.format, output, rows);
    if (rows.length < rowCount) console.error(`Showing ${rows.length} of ${counted(rowCount, 'row')}.`);
  });

// A reader such as `head` may stop early, which is no failure.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') throw error;
  process.exit();
});

try {
  await program.parseAsync();
} catch (error) {
  printFailure(error);
  process.exitCode = 1;
} finally {
  await opened?.close();
}
