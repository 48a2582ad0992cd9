import { type DestinationStream, destination, type LevelWithSilent, type Logger, pino, stdTimeFunctions } from 'pino';

export interface LogOptions {
  readonly logLevel?: LevelWithSilent | undefined;
  /** Takes one line of JSON at a time. By default, stderr. */
  readonly logTo?: DestinationStream | undefined;
}

/** If nothing reads the log, lines past this are dropped and the server goes on. */
const MOST_UNWRITTEN_BYTES = 4_000_000;

export function createLog({ logLevel = 'warn', logTo }: LogOptions): Logger {
  return pino(
    {
      level: logLevel,
      base: { pid: process.pid },
      timestamp: stdTimeFunctions.isoTime,
      formatters: { level: (level) => ({ level }) },
    },
    logTo ?? destination({ dest: 2, sync: false, maxLength: MOST_UNWRITTEN_BYTES }),
  );
}
