import type { Finding } from '../../rules/rule.js';
import type { Paint } from '../terminal.js';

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
  finding(finding: Finding): string;
  end(summary: Summary): string;
}

export type MakeReporter = (paint: Paint) => Reporter;
