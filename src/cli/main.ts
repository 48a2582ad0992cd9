#!/usr/bin/env node
import { createRequire } from 'node:module';
import { Command, Option } from 'commander';
import { type Metricube, MetricubeError, openProject } from '../index.js';
import { counted, runBuild } from './build-command.js';
import { withDecimals } from './format-value.js';
import { FORMATS, type Format, printRows } from './print-rows.js';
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

function projectOf(options: { readonly project: string }): Metricube {
  opened = openProject(options.project);
  return opened;
}

function formatOption(): Option {
  return new Option('--format <format>', 'how to print the rows').choices(FORMATS).default('table');
}

type With<Options> = Options & { readonly project: string };

command('build', 'load seeds, build models and cubes, and publish them').action(async (options: With<unknown>) => {
  console.log(await runBuild(projectOf(options)));
});

command('serve', 'serve GraphQL on this machine, building first if there is no build')
  .option('--port <n>', 'the port, or 0 for any free one', wholeNumber(65535), 4000)
  .action((options: With<{ port: number }>) => runServe(projectOf(options), options.port));

withQueryOptions(command('query [metric...]', 'answer one question from the last build'))
  .addOption(formatOption())
  .action((metrics: string[], options: With<QueryOptions>) => runQuery(projectOf(options), metrics, options));

command('export', 'write the whole cube to a file')
  .requiredOption('--out <file>', 'a .csv or .parquet file')
  .action(async (options: With<{ out: string }>) => {
    console.log(`Wrote ${counted(await projectOf(options).export(options.out), 'row')} to ${options.out}`);
  });

command('compile <metric>', "print the SQL that makes a metric's cube").action(
  async (metric: string, options: With<unknown>) => {
    console.log(await projectOf(options).compile(metric));
  },
);

command('show <model>', 'print the rows of a built model, seed or source')
  .option('--limit <n>', `how many rows (default: ${ROWS_IN_A_TABLE} in a table, otherwise all)`, wholeNumber(1e15))
  .addOption(formatOption())
  .action(async (model: string, options: With<{ limit?: number; format: Format }>) => {
    const limit = options.limit ?? (options.format === 'table' ? ROWS_IN_A_TABLE : undefined);
    const { columns, rows, rowCount } = await projectOf(options).show(model, { limit });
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
  // Failures of the engine or the file system say enough. Anything else is a bug, and keeps its stack.
  const isExplained =
    error instanceof MetricubeError || (error instanceof Error && (error.name === 'SqlError' || 'syscall' in error));
  console.error(isExplained ? error.message : error);
  process.exitCode = 1;
} finally {
  await opened?.close();
}
