import { grouped } from '../diagnostics/grouped.js';
import { MetricubeError, type ProgressEvent } from '../index.js';

const SPINNER = '⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏';
const CLEAR_LINE = '\r\x1b[K';
const MARKS = { done: '✓', warned: '!', failed: '✗' };

export function counted(count: number, noun: string): string {
  return `${grouped(count)} ${noun}${count === 1 ? '' : 's'}`;
}

export function duration(milliseconds: number): string {
  return milliseconds < 1000 ? `${Math.round(milliseconds)} ms` : `${(milliseconds / 1000).toFixed(1)} s`;
}

/** Prints on stderr a line for each finished step that `isShown`, and on a terminal the oldest running one too. */
export function progressPrinter(isShown: (event: ProgressEvent) => boolean): (event: ProgressEvent) => void {
  const { stderr } = process;
  const isLive = stderr.isTTY && process.env.TERM !== 'dumb';
  const running: { step: string; start: number }[] = [];
  let spinner: NodeJS.Timeout | undefined;

  function spin(): void {
    const [{ step = '', start = 0 } = {}] = running;
    const elapsed = Date.now() - start;
    const others = running.length > 1 ? ` and ${running.length - 1} more` : '';
    const line = `${SPINNER[Math.floor(elapsed / 80) % SPINNER.length]} ${step} ${duration(elapsed).padStart(25)}${others}`;
    stderr.write(CLEAR_LINE + line.slice(0, (stderr.columns || 80) - 1));
  }

  return (event) => {
    const { stage, name, state, rowCount, milliseconds = 0 } = event;
    const step = `${stage.padEnd(8)} ${name.padEnd(28)}`;
    if (state === 'started') {
      running.push({ step, start: Date.now() });
      if (isLive) spinner ??= setInterval(spin, 80);
      return;
    }
    running.splice(
      running.findIndex((it) => it.step === step),
      1,
    );
    if (running.length === 0) spinner = void clearInterval(spinner);
    if (isLive) stderr.write(CLEAR_LINE);
    if (!isShown(event)) return;
    const success =
      stage === 'test' ? 'passed' : stage === 'cube' ? '' : rowCount === undefined ? 'view' : counted(rowCount, 'row');
    stderr.write(
      `${isLive ? `${MARKS[state]} ` : ''}${step} ${(state === 'done' ? success : state).padStart(16)} ${duration(milliseconds).padStart(8)}\n`,
    );
  };
}

export function printNotes(notes: readonly string[]): void {
  for (const note of notes) console.error(`Note: ${note}`);
}

/** Failures of the engine or the file system say enough. Anything else is a bug, and keeps its stack. */
export function printFailure(error: unknown): void {
  const isExplained =
    error instanceof MetricubeError || (error instanceof Error && (error.name === 'SqlError' || 'syscall' in error));
  console.error(isExplained ? error.message : error);
}
