import { type Sheet, sheetsOf } from '../../io/sheet.js';
import type { ValidateOptions } from '../../options.js';
import type { Finding } from '../../rules/rule.js';
import { findingsOf } from '../../rules/validate.js';
import type { CommonSettings, Job, Outcome } from '../scan.js';
import { byLine, problemsOf } from './problems.js';

export interface Validated extends Outcome {
  findings: Finding[];
}

export function findingsOn(sheet: Sheet, options: ValidateOptions): Finding[] {
  const inConversations = sheet.conversations.flatMap(({ revision }) => findingsOf(revision, options));
  return [...problemsOf(sheet, options), ...inConversations].sort(byLine);
}

export const validateJob: Job<CommonSettings & ValidateOptions, Validated> = {
  name: 'validate',
  run(piece, settings) {
    const outcome: Validated = { conversations: 0, findings: [] };
    for (const sheet of sheetsOf(piece, settings, false)) {
      outcome.conversations += sheet.conversations.length;
      for (const finding of findingsOn(sheet, settings)) outcome.findings.push(finding);
    }
    return outcome;
  },
};
