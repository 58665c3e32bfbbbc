import { safe } from '../terminal.js';
import type { MakeReporter } from './reporter.js';

/** JSON leaves some control characters raw. A terminal obeys them, and some readers end a line at them. */
export const jsonOf = (value: unknown): string => safe(JSON.stringify(value));

/** Spells the entries of an array one at a time, each on a line. */
export function arrayEntries(): (value: unknown) => string {
  let count = 0;
  return (value) => `${count++ === 0 ? '' : ','}\n${jsonOf(value)}`;
}

export const json: MakeReporter = () => ({
  start: () => '{"findings":[',
  finding: arrayEntries(),
  end: (summary) => `\n],"summary":${jsonOf(summary)}}\n`,
});

export const ndjson: MakeReporter = () => ({ finding: (finding) => `${jsonOf(finding)}\n`, end: () => '' });
