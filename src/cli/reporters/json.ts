import type { MakeReporter } from './reporter.js';

/** JSON leaves these raw, but a terminal obeys them and some readers end a line at them. */
const RAW = /[\u007f-\u009f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]/g;

export function jsonOf(value: unknown): string {
  return JSON.stringify(value).replace(RAW, (raw) => `\\u${raw.charCodeAt(0).toString(16).padStart(4, '0')}`);
}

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
