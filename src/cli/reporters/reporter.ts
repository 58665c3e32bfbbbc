import type { Finding, Rule } from '../../model/rule.js';
import { RULES } from '../../registry.js';
import type { Paint } from '../terminal.js';
import { safe } from '../terminal.js';

export interface Summary {
  files: number;
  conversations: number;
  errors: number;
  warnings: number;
  /** Files in a folder that hold no conversation. */
  skipped: number;
}

/** Turns findings into text as they come, so that a report of any length needs no memory. */
export interface Reporter {
  start?(): string;
  finding(finding: Finding): string;
  /** Says which findings the report had no room for, if any. */
  omission?(): string | undefined;
  /** Called when a file has been checked to its end. */
  checked?(file: string): string;
  /** `failures` are the reasons, other than findings, for which the run fails. `skipped` names the files with no conversation. */
  end(summary: Summary, failures: readonly string[], skipped: readonly string[]): string;
}

export interface ReporterOptions {
  paint: Paint;
  /** The width of the terminal, if the report goes to one. */
  columns?: number;
  /** Set if warnings fail the run. */
  strict: boolean;
  /** Set to list every finding and every skipped file. */
  showAll: boolean;
  /** What the rules that `explain` does not know mean, by name. */
  summaries: Readonly<Record<string, string>>;
}

export type MakeReporter = (options: ReporterOptions) => Reporter;

export const ruleNamed = (name: string): Rule | undefined => RULES.find((rule) => rule.name === name);

export const firstSentenceOf = (summary: string): string => summary.replace(/(?<=\.) .*/, '');

export const headlineOf = ({ message, path }: Finding): string => safe(path ? `${message} at ${path}` : message);

export function adviceFor({ rule, refusal, severity, fixable }: Finding): string[] {
  if (!ruleNamed(rule)) return [];
  const fix = severity === 'error' ? '`convopack repair` fixes it' : '`convopack repair --strict` fixes it';
  return [
    ...(refusal ? [`the provider ${severity === 'error' ? 'will' : 'may'} answer: ${refusal}`] : []),
    fixable ? fix : `\`convopack repair\` cannot fix it: see \`convopack explain ${rule}\``,
  ];
}

/** Describes a finding in full, for a reader who sees each on its own. */
export const accountOf = (finding: Finding): string => [headlineOf(finding), ...adviceFor(finding)].join('\n');
