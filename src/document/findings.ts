import type { Context } from '../model/context.js';
import type { EditRecord } from '../model/report.js';
import type { Finding } from '../model/rule.js';
import { findingsOf } from '../rules/validate.js';
import { gather } from '../util/collections.js';
import type { Section } from './sections.js';

/** The faults of a file itself, under the severities that the format on it and the user give them. */
export function fileFindingsOf(
  { file, faults, conversations }: Pick<Section, 'file' | 'faults' | 'conversations'>,
  options: Context,
): Finding[] {
  if (faults.length === 0) return [];
  const { checks } = options.rulesFor(conversations[0]?.revision.transcript.format);
  return faults.flatMap(({ rule, line, message }) => {
    const check = checks.find((each) => each.rule.name === rule);
    return check
      ? { rule, severity: check.severity, file, line, path: '', message, fixable: check.rule.remedy !== undefined }
      : [];
  });
}

export function findingsOn(section: Section, options: Context): Finding[] {
  const inConversations = gather(section.conversations, ({ revision }) => findingsOf(revision, options));
  if (inConversations.length + section.faults.length === 0) return [];
  return [...fileFindingsOf(section, options), ...inConversations].sort(byLine);
}

export const byLine = (a: { line?: number }, b: { line?: number }): number => (a.line ?? 0) - (b.line ?? 0);

/** Whether a fault means that its record was passed over, because no conversation could be made of it. */
export const isUnread = ({ rule }: { rule: string }): boolean =>
  rule === 'unclear-format' || rule === 'no-conversation';

export const isTorn = ({ rule }: { rule: string }): boolean => rule === 'unreadable-line';

/** The entry in a report for the mending of a line. */
export function mendingOf({ rule, file, line }: Pick<Finding, 'rule' | 'file' | 'line'>): EditRecord {
  return { op: isTorn({ rule }) ? 'drop' : 'replace', reason: rule, subject: 'line', file, line, path: '' };
}
