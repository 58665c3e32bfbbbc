import { github } from './github.js';
import { json, ndjson } from './json.js';
import { junit } from './junit.js';
import type { MakeReporter } from './reporter.js';
import { sarif } from './sarif.js';
import { text } from './text.js';

export const REPORTERS = { text, json, ndjson, github, sarif, junit } satisfies Record<string, MakeReporter>;
export type ReporterName = keyof typeof REPORTERS;

/** The reporter that a file's name asks for. */
export function reporterFor(file: string): ReporterName {
  const ending = /\.(sarif(?:\.json)?|xml|json|ndjson|jsonl)(?:\.gz)?$/.exec(file.toLowerCase())?.[1];
  if (ending === undefined) return 'text';
  if (ending.startsWith('sarif')) return 'sarif';
  return ending === 'xml' ? 'junit' : ending === 'json' ? 'json' : 'ndjson';
}
