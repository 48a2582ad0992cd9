import type { Finding, ImportReport } from '../index.js';
import { counted } from './progress.js';

const HEADINGS = { 'left out': 'Left out', differs: 'Carried over with a difference' } as const;

/** The files, then the findings under their reasons, since many share one. */
export function printImport({ files, findings, metrics, metricCount }: ImportReport): void {
  const sections = [files.map(({ path, state }) => `${state.padEnd(9)} ${path}`)];
  const counts: string[] = [];
  for (const [outcome, heading] of Object.entries(HEADINGS)) {
    const listed = findings.filter((finding) => finding.outcome === outcome);
    if (listed.length === 0) continue;
    sections.push([`${heading}:`], ...byReason(listed));
    counts.push(
      outcome === 'differs' ? counted(listed.length, 'difference') : `${counted(listed.length, 'thing')} left out`,
    );
  }
  const listed = counts.length > 0 ? ` Listed above: ${counts.join(' and ')}.` : '';
  sections.push([`Imported ${metrics.length} of ${counted(metricCount, 'metric')}.${listed}`]);
  // Names come from files, and must not be able to steer the terminal.
  const blocks = sections.map((lines) => lines.map((line) => line.replace(/\p{Cc}/gu, ' ')).join('\n'));
  process.stdout.write(`${blocks.filter(Boolean).join('\n\n')}\n`);
}

function byReason(findings: readonly Finding[]): string[][] {
  return [...Map.groupBy(findings, ({ why }) => why)].map(([why, group]) => [
    `  ${why}`,
    ...group.map(({ file, line, column, what }) => `    ${file}:${line}:${column}: ${what}`),
  ]);
}
