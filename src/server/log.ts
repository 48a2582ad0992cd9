import { type DestinationStream, type LevelWithSilent, type Logger, pino, stdTimeFunctions } from 'pino';

export interface LogOptions {
  readonly logLevel?: LevelWithSilent | undefined;
  /** Takes one line of JSON at a time. By default, stderr. */
  readonly logTo?: DestinationStream | undefined;
}

/** If nothing reads the log, lines past this are dropped and the server goes on. */
const MOST_UNWRITTEN_BYTES = 4_000_000;
/** Up to 4 kB go through a pipe in one piece, so the lines of several workers do not mix. */
const BATCH_CHARACTERS = 3000;

/** pino's own destination waits for a full pipe, and the process then cannot end. */
function batchedStderr(): DestinationStream {
  let batch = '';
  function flush(): void {
    if (batch && process.stderr.writableLength < MOST_UNWRITTEN_BYTES) console.error('%s', batch.trimEnd());
    batch = '';
  }
  return {
    write(line) {
      if (batch.length + line.length > BATCH_CHARACTERS) flush();
      if (!batch) setTimeout(flush, 20);
      batch += line;
    },
  };
}

export function createLog({ logLevel = 'warn', logTo }: LogOptions): Logger {
  return pino(
    {
      level: logLevel,
      base: { pid: process.pid },
      timestamp: stdTimeFunctions.isoTime,
      formatters: { level: (level) => ({ level }) },
    },
    logTo ?? batchedStderr(),
  );
}
