#!/usr/bin/env node
import { statSync } from 'node:fs';
import { createRequire } from 'node:module';
import { resolve } from 'node:path';
import { Command, Option } from 'commander';
import { type BuildOptions, type InitOptions, type Metricube, openProject, type ProjectOptions } from '../index.js';
import { runBuild, runWatch } from './build-command.js';
import { runDebug, runFreshness, runTests } from './check-commands.js';
import { withDecimals } from './format-value.js';
import { printImport } from './import-command.js';
import { collectSetting, runInit } from './init-command.js';
import { FORMATS, type Format, printRows } from './print-rows.js';
import { counted, printFailure } from './progress.js';
import { type QueryOptions, runQuery, withQueryOptions } from './query-command.js';
import { wholeNumber } from './question-options.js';
import { runServe } from './serve-command.js';

const { version, description } = createRequire(import.meta.url)('../../package.json');
const program = new Command('metricube').description(description).version(version);
const ROWS_IN_A_TABLE = 20;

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

templated('serve', 'serve GraphQL on this machine, building first if there is no build')
  .option('--port <n>', 'the port, or 0 for any free one', wholeNumber(65535), 4000)
  .action((options: With<ProjectOptions & { port: number }>) => runServe(enter(options), options));

withQueryOptions(command('query [metric...]', 'answer one question from the last build'))
  .addOption(formatOption())
  .action((metrics: string[], options: With<QueryOptions>) => runQuery(projectOf(options), metrics, options));

command('export', 'write the whole cube to a file')
  .requiredOption('--out <file>', 'a .csv or .parquet file')
  .action(async (options: With<{ out: string }>) => {
    console.log(`Wrote ${counted(await projectOf(options).export(options.out), 'row')} to ${options.out}`);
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
