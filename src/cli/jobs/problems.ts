import type { Sheet } from '../../io/sheet.js';
import type { ValidateOptions } from '../../options.js';
import { checklistFor } from '../../rules/checks.js';
import type { Finding } from '../../rules/rule.js';

/** The faults of a file itself, under the severities that the format on it and the user give them. */
export function problemsOf({ file, problems, conversations }: Sheet, options: ValidateOptions): Finding[] {
  if (problems.length === 0) return [];
  const { checks } = checklistFor(conversations[0]?.revision.transcript.format, options);
  return problems.flatMap(({ rule, line, message }) => {
    const check = checks.find((each) => each.rule.name === rule);
    return check
      ? { rule, severity: check.severity, file, line, path: '', message, fixable: check.rule.remedy !== undefined }
      : [];
  });
}

export const byLine = (a: { line?: number }, b: { line?: number }): number => (a.line ?? 0) - (b.line ?? 0);
