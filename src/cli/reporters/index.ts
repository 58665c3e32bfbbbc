import type { MakeReporter } from './reporter.js';
import { text } from './text.js';

const json: MakeReporter = () => {
  let opening = '{"findings":[\n';
  return {
    finding(finding) {
      const line = opening + JSON.stringify(finding);
      opening = ',\n';
      return line;
    },
    end: (summary) => `${opening === ',\n' ? '\n' : '{"findings":['}],"summary":${JSON.stringify(summary)}}\n`,
  };
};

const ndjson: MakeReporter = () => ({ finding: (finding) => `${JSON.stringify(finding)}\n`, end: () => '' });

export const REPORTERS = { text, json, ndjson } satisfies Record<string, MakeReporter>;
export type ReporterName = keyof typeof REPORTERS;
